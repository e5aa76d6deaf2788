// RUN: tile-opt %s --canonicalize | FileCheck %s

oph.field @f on seams : i8
oph.field @g on seams : i8

// CHECK-LABEL: oph.layer @constant_conditions
// CHECK-NEXT: %[[NO:.*]] = arith.constant false
// CHECK-NEXT: oph.write @f{{.*}} : i8{{$}}
// CHECK-NEXT: oph.tally "always" += %{{.*}} : i8{{$}}
// CHECK-NEXT: oph.tally "never" += %{{.*}} : i8 if %[[NO]]
// CHECK-NEXT: oph.emit "row"(coin = %{{.*}} : i8){{$}}
// CHECK-NEXT: }
oph.layer @constant_conditions(%seam: !oph.site, %coin: i8) {
  %yes = arith.constant true
  %no = arith.constant false
  oph.write @f[%seam] = %coin : i8 if %yes
  oph.write @g[%seam] = %coin : i8 if %no
  oph.tally "always" += %coin : i8 if %yes
  oph.tally "never" += %coin : i8 if %no
  oph.emit "row"(coin = %coin : i8) if %yes
  oph.require %yes, "holds"
}

// CHECK-LABEL: oph.layer @lookups
// CHECK-DAG: %[[LAST:.*]] = arith.constant 9 : i32
// CHECK-DAG: %[[ONLY:.*]] = arith.constant 4 : i32
// CHECK: oph.emit "entries"(last = %[[LAST]] : i32, only = %[[ONLY]] : i32)
oph.layer @lookups(%seam: !oph.site, %coin: i8) {
  %far = arith.constant -1 : i8
  %last = oph.lookup %far in [7, 8, 9] : i8 -> i32
  %only = oph.lookup %coin in [4, 4] : i8 -> i32
  oph.emit "entries"(last = %last : i32, only = %only : i32)
}
