// RUN: tile-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @views
// CHECK-NEXT: %[[ROW:.*]] = mid.view %arg0 <[4, 8] to [4] at (d0) -> (d0, 2)>
// CHECK-NEXT: return %arg0, %[[ROW]]
func.func @views(%x: tensor<4x8xf16>) -> (tensor<4x8xf16>, tensor<4xf16>) {
  %t = mid.view %x <[4, 8] to [8, 4] at (i, j) -> (j, i)> : tensor<4x8xf16> -> tensor<8x4xf16>
  %back = mid.view %t <[8, 4] to [4, 8] at (i, j) -> (j, i)> : tensor<8x4xf16> -> tensor<4x8xf16>
  %row = mid.view %t <[8, 4] to [4] at (i) -> (2, i)> : tensor<8x4xf16> -> tensor<4xf16>
  return %back, %row : tensor<4x8xf16>, tensor<4xf16>
}

// Widening and narrowing again changes nothing, but the reverse rounds.
// CHECK-LABEL: @casts
// CHECK-NEXT: %[[HALF:.*]] = mid.cast %arg1
// CHECK-NEXT: %[[ROUNDED:.*]] = mid.cast %[[HALF]]
// CHECK-NEXT: return %arg0, %[[ROUNDED]]
func.func @casts(%x: tensor<4xf16>, %y: tensor<4xf32>) -> (tensor<4xf16>, tensor<4xf32>) {
  %wide = mid.cast %x : tensor<4xf16> -> tensor<4xf32>
  %same = mid.cast %wide : tensor<4xf32> -> tensor<4xf16>
  %half = mid.cast %y : tensor<4xf32> -> tensor<4xf16>
  %rounded = mid.cast %half : tensor<4xf16> -> tensor<4xf32>
  return %same, %rounded : tensor<4xf16>, tensor<4xf32>
}

// CHECK-LABEL: @elided
// CHECK-NEXT: mid.constant "const0"
// CHECK-NEXT: mid.constant "const1"
func.func @elided() -> (tensor<4xf16>, tensor<4xf16>) {
  %a = mid.constant "const0" : tensor<4xf16>
  %b = mid.constant "const1" : tensor<4xf16>
  return %a, %b : tensor<4xf16>, tensor<4xf16>
}
