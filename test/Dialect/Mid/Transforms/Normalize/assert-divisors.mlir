// RUN: tile-opt %s --mid-assert-divisors --mid-simplify | FileCheck %s

!x = tensor<8xi32>
!flags = tensor<8xi1>

// CHECK-LABEL: @unknown
// CHECK:       %[[NONZERO:.*]] = arith.cmpi ne, %arg1
// CHECK-NEXT:  mid.assert %[[NONZERO]], "an integer is divided by zero"
func.func @unknown(%x: !x, %y: !x) -> !x {
  %z = arith.floordivsi %x, %y : !x
  return %z : !x
}

// CHECK-LABEL: @never_zero
// CHECK-NOT:   mid.assert
// CHECK:       return
func.func @never_zero(%x: !x, %y: !x, %other: !flags) -> (!x, !x) {
  %zero = arith.constant dense<0> : !x
  %seven = arith.constant dense<7> : !x
  %by_number = arith.remsi %x, %seven : !x
  %is_zero = arith.cmpi eq, %y, %zero : !x
  %is_undefined = arith.ori %other, %is_zero : !flags
  %safe = arith.select %is_undefined, %seven, %y : !flags, !x
  %guarded = arith.divsi %x, %safe : !x
  return %by_number, %guarded : !x, !x
}

// CHECK-LABEL: @discarded
// CHECK:       %[[NONZERO:.*]] = arith.cmpi ne, %arg1
// CHECK:       %[[FINE:.*]] = arith.ori %[[NONZERO]], %arg2
// CHECK-NEXT:  mid.assert %[[FINE]]
func.func @discarded(%x: !x, %y: !x, %skip: !flags) -> !x {
  %quotient = arith.divui %x, %y : !x
  %z = arith.select %skip, %x, %quotient : !flags, !x
  return %z : !x
}

// CHECK-LABEL: @in_reduction
// CHECK:       mid.assert {{.*}} : tensor<8xi1>
// CHECK:       mid.reduce
func.func @in_reduction(%x: !x) -> tensor<1xi32> {
  %y = mid.reduce [8] from [1000000 : i32] %x : !x -> tensor<1xi32> {
  ^bb0(%divisor: i32, %left: i32):
    %next = arith.divsi %left, %divisor : i32
    mid.yield %next : i32
  }
  return %y : tensor<1xi32>
}
