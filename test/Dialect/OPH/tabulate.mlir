// RUN: tile-opt %s --oph-tabulate --canonicalize | FileCheck %s
// RUN: tile-opt %s --oph-tabulate=max-entries=2 | FileCheck %s --check-prefix=SMALL

// SMALL-NOT: oph.lookup
oph.field @class on seams : i8 below 3
oph.field @wide on seams : i32

// CHECK-LABEL: oph.layer @two_inputs
// CHECK-NOT: arith.remui
// CHECK: oph.lookup %{{.*}} in [0, 1, 1, 1, 1, 0] : i64 -> i8
oph.layer @two_inputs(%seam: !oph.site, %coin: i8) {
  %class = oph.read @class[%seam] : i8
  %three = arith.constant 3 : i8
  %sum = arith.addi %class, %coin : i8
  %square = arith.muli %sum, %sum : i8
  %rest = arith.remui %square, %three : i8
  oph.tally "sum" += %rest : i8
}

// A wide value enters through the narrow one made from it, here from -2 to 2.
// CHECK-LABEL: oph.layer @signed_input
// CHECK: arith.remsi
// CHECK-NOT: arith.divsi
// CHECK: oph.lookup %{{.*}} in [-2, 0, 0, 0, 2] : i64 -> i32
oph.layer @signed_input(%seam: !oph.site, %coin: i8) {
  %x = oph.read @wide[%seam] : i32
  %three = arith.constant 3 : i32
  %small = arith.remsi %x, %three : i32
  %square = arith.muli %small, %small : i32
  %cube = arith.muli %square, %small : i32
  %third = arith.divsi %cube, %three : i32
  oph.tally "sum" += %third : i32
}

// CHECK-LABEL: oph.layer @cheaper_than_a_table
// CHECK-NOT: oph.lookup
oph.layer @cheaper_than_a_table(%seam: !oph.site, %coin: i8) {
  %class = oph.read @class[%seam] : i8
  %sum = arith.addi %class, %coin : i8
  oph.tally "sum" += %sum : i8
}

// CHECK-LABEL: oph.layer @undefined_somewhere
// CHECK-NOT: oph.lookup
oph.layer @undefined_somewhere(%seam: !oph.site, %coin: i8) {
  %class = oph.read @class[%seam] : i8
  %six = arith.constant 6 : i8
  %share = arith.divui %six, %class : i8
  oph.tally "sum" += %share : i8
}
