// RUN: tile-opt %s --split-input-file --mid-import --mid-flatten --mid-simplify | FileCheck %s

!x = tensor<3x8xf32>
!half = tensor<3x4xf32>

// The halves swap in one view, and the table takes the sign.
// CHECK-LABEL: func @rotated
// CHECK-NOT:     arith.negf
// CHECK:         mid.view %arg0 <[3, 8] to [3, 2, 4] at (d0, d1, d2) -> (d0, d1 * -4 + d2 + 4)
// CHECK-NOT:     arith.negf
func.func @rotated(%x: !x, %sines: !x) -> !x {
  %low = tensor.extract_slice %x[0, 0] [3, 4] [1, 1] : !x to !half
  %high = tensor.extract_slice %x[0, 4] [3, 4] [1, 1] : !x to !half
  %negated = arith.negf %high : !half
  %turned = tensor.concat dim(1) %negated, %low : (!half, !half) -> !x
  %y = arith.mulf %turned, %sines : !x
  return %y : !x
}

// -----

!x = tensor<3x8xf32>
!half = tensor<3x4xf32>

// CHECK-LABEL: func @two_sources
// CHECK:         arith.negf
func.func @two_sources(%low: !half, %high: !half, %sines: !x) -> !x {
  %negated = arith.negf %high : !half
  %turned = tensor.concat dim(1) %negated, %low : (!half, !half) -> !x
  %y = arith.mulf %turned, %sines : !x
  return %y : !x
}
