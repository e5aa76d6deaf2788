// RUN: tile-opt %s --oph-guard | FileCheck %s

oph.field @any on seams : i8
oph.field @class on seams : i8 below 6

// CHECK-LABEL: oph.layer @safe
// CHECK-NOT: oph.require
// CHECK-NOT: overflow
// CHECK-NOT: exact
oph.layer @safe(%seam: !oph.site, %coin: i8) {
  %x = oph.read @any[%seam] : i8
  %six = arith.constant 6 : i8
  %sum = arith.addi %x, %coin overflow<nsw> : i8
  %shifted = arith.shrsi %sum, %coin exact : i8
  %class = arith.remui %shifted, %six : i8
  oph.write @class[%seam] = %class : i8
}

// CHECK-LABEL: oph.layer @division
// CHECK: %[[X:.*]] = oph.read
// CHECK: oph.require %[[NONZERO:.*]], "a divisor is zero"
// CHECK: %[[DIVISOR:.*]] = arith.select %[[NONZERO]], %[[X]], %c1_i8
// CHECK: oph.require %[[FITS:.*]], "a division overflows"
// CHECK: %[[DIVIDEND:.*]] = arith.select %[[FITS]], %[[X]], %c0_i8
// CHECK: arith.divsi %[[DIVIDEND]], %[[DIVISOR]]
oph.layer @division(%seam: !oph.site, %coin: i8) {
  %x = oph.read @any[%seam] : i8
  %y = arith.divsi %x, %x : i8
}

// CHECK-LABEL: oph.layer @shift
// CHECK: %[[SHORT:.*]] = arith.cmpi ult, %{{.*}}, %c8_i8
// CHECK: oph.require %[[SHORT]], "a shift is negative or as long as its type"
oph.layer @shift(%seam: !oph.site, %coin: i8) {
  %x = oph.read @any[%seam] : i8
  %y = arith.shli %coin, %x : i8
}

// A write that does not happen cannot break the bound.
// CHECK-LABEL: oph.layer @bound
// CHECK: %[[GLUE:.*]] = oph.on_screen
// CHECK: %[[BELOW:.*]] = arith.cmpi ult, %{{.*}}, %c6_i8
// CHECK: %[[SKIPPED:.*]] = arith.cmpi eq, %[[GLUE]], %false
// CHECK: %[[HOLDS:.*]] = arith.ori %[[BELOW]], %[[SKIPPED]]
// CHECK: oph.require %[[HOLDS]], "a value of @class is not in 0..5"
oph.layer @bound(%seam: !oph.site, %coin: i8) {
  %glue = oph.on_screen %seam
  %class = oph.read @class[%seam] : i8
  %next = arith.addi %class, %coin : i8
  oph.write @class[%seam] = %next : i8 if %glue
}
