// RUN: tile-opt %s --oph-specialize="kappa=8 cost=0,1,2 register=false unused=tape,events" \
// RUN:   | FileCheck %s --implicit-check-not=@events --implicit-check-not=@helper --implicit-check-not=@watch
// RUN: tile-opt %s --oph-specialize | FileCheck %s --check-prefix=DEFAULT
// RUN: not tile-opt %s --oph-specialize=cost=5000000000 2>&1 | FileCheck %s --check-prefix=WIDE

oph.field @events on carriers : i8

// CHECK-LABEL: oph.layer @options
// CHECK: arith.constant 8 : i64
// CHECK: arith.constant false
// CHECK: oph.lookup %{{.*}} in [0, 1, 2] : i8 -> i32
// DEFAULT: arith.constant 5 : i64
// DEFAULT: arith.constant true
// DEFAULT: in [0, 5, 8, 10, 8, 5]
// WIDE: each cost must fit i32
oph.layer @options(%seam: !oph.site, %coin: i8) {
  %kappa = oph.option kappa : i64
  %register = oph.option register : i1
  %cost = oph.cost %coin
  oph.tally "kappa" += %kappa : i64 if %register
  oph.tally "cost" += %cost : i32
}

// Only the layer below reads this one, so both go with the event and counter.
// DEFAULT: oph.layer @helper
oph.layer @helper(%seam: !oph.site, %coin: i8) {
  oph.export "coin" = %coin : i8
}

// DEFAULT: oph.emit "tape"
oph.layer @watch(%seam: !oph.site, %coin: i8) {
  %x = oph.use "coin" from @helper : i8
  oph.emit "tape"(x = %x : i8)
  oph.add @events += %x : i8
}
