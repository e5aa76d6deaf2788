// RUN: tile-opt %s --split-input-file --mid-prune-assertions --verify-diagnostics | FileCheck %s

!x = tensor<8xi64>
!half = tensor<4xi64>

// The bound then proves the other assertion too.
// CHECK-LABEL: @argument
// CHECK-SAME:  tensor<8xi32> {mid.index_bound = 100 : i64}
// CHECK-NOT:   mid.assert
// CHECK:       return
func.func @argument(%ids: tensor<8xi32>) {
  %zero = arith.constant dense<0> : !x
  %rows = arith.constant dense<100> : !x
  %wide = arith.extsi %ids : tensor<8xi32> to !x
  %positive = arith.cmpi sge, %wide, %zero : !x
  mid.assert %positive, "negative" : tensor<8xi1>
  %inside = arith.cmpi ult, %wide, %rows : !x
  mid.assert %inside, "outside" : tensor<8xi1>
  return
}

// CHECK-LABEL: @parts
// CHECK-SAME:  %arg0: tensor<8xi64> {mid.index_bound = 5 : i64}, %arg1: tensor<8xi64>,
// CHECK-SAME:  %arg2: tensor<8xi64> {mid.index_bound = 5 : i64}
// CHECK-NOT:   mid.assert
// CHECK:       mid.assert {{.*}} "half of y"
func.func @parts(%x: !x, %y: !x, %z: !x) -> !x {
  %rows = arith.constant dense<5> : !half
  %even = mid.view %x <[8] to [4] at (i) -> (2 * i)> : !x -> !half
  %odd = mid.view %x <[8] to [4] at (i) -> (2 * i + 1)> : !x -> !half
  %front = mid.view %y <[8] to [4] at (i) -> (i)> : !x -> !half
  %0 = arith.cmpi ult, %even, %rows : !half
  %1 = arith.cmpi ult, %odd, %rows : !half
  %2 = arith.cmpi ult, %front, %rows : !half
  mid.assert %0, "even" : tensor<4xi1>
  mid.assert %1, "odd" : tensor<4xi1>
  mid.assert %2, "half of y" : tensor<4xi1>
  // Nothing reads the other half.
  %read = mid.view %z <[8] to [4] at (i) -> (i)> : !x -> !half
  %3 = arith.cmpi ult, %read, %rows : !half
  mid.assert %3, "half of z" : tensor<4xi1>
  return %y : !x
}

// CHECK-LABEL: @ranges
// CHECK-SAME:  %arg0: tensor<8xi64>)
// CHECK:       mid.constant "elided" {mid.index_bound = 10 : i64}
// CHECK-NOT:   mid.assert
// CHECK:       mid.assert {{.*}} "padded"
// CHECK-NEXT:  return
func.func @ranges(%x: !x) {
  %zero = arith.constant dense<0> : !x
  %two = arith.constant dense<2> : !x
  %rows = arith.constant dense<10> : !x
  %elided = mid.constant "elided" : !x
  %known = mid.constant "known" = dense<[1, 2, 1, 2]> : !half
  %positions = mid.iota 0 + [8] by [1] : !x
  %above = arith.maxsi %x, %zero : !x
  %clamped = arith.minsi %above, %two : !x
  %moved = arith.addi %clamped, %positions : !x
  %repeated = mid.view %known <[4] to [2, 4] at (i, j) -> (j) to [8]> : !half -> !x
  %padded = mid.view %known <[4] to [8] at (i) -> (i)> : !half -> !x
  %0 = arith.cmpi ult, %elided, %rows : !x
  %1 = arith.cmpi ult, %moved, %rows : !x
  %2 = arith.cmpi sgt, %repeated, %zero : !x
  %3 = arith.cmpi sgt, %padded, %zero : !x
  mid.assert %0, "elided" : tensor<8xi1>
  mid.assert %1, "clamped" : tensor<8xi1>
  mid.assert %2, "repeated" : tensor<8xi1>
  mid.assert %3, "padded" : tensor<8xi1>
  return
}

// -----

func.func @false() {
  %never = arith.constant dense<false> : tensor<2xi1>
  // expected-error @+1 {{this fails in every call: never}}
  mid.assert %never, "never" : tensor<2xi1>
  return
}

// -----

func.func @last_position() {
  %rows = arith.constant dense<8> : tensor<8xi64>
  %positions = mid.iota 1 + [8] by [1] : tensor<8xi64>
  %inside = arith.cmpi ult, %positions, %rows : tensor<8xi64>
  // expected-error @+1 {{this fails in every call: outside}}
  mid.assert %inside, "outside" : tensor<8xi1>
  return
}

// -----

// CHECK-LABEL: @repeated
// CHECK-NEXT:  mid.assert %arg0, "same"
// CHECK-NEXT:  return
func.func @repeated(%holds: tensor<8xi1>) {
  mid.assert %holds, "same" : tensor<8xi1>
  mid.assert %holds, "same" : tensor<8xi1>
  return
}
