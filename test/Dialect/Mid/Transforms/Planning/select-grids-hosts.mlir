// RUN: tile-opt %s --split-input-file --mid-select-grids="tiles=4 finalists=1" | FileCheck %s

// Slices that share no element are packed apart, and others arrive once.
// CHECK-LABEL: func @slices
// CHECK-DAG:   mid.upload %arg0 through <[8, 64] to [4, 64] at (d0, d1) -> (d0, d1)>
// CHECK-DAG:   mid.upload %arg0 through <[8, 64] to [4, 64] at (d0, d1) -> (d0 + 4, d1)>
// CHECK:       mid.upload %arg1 :
// CHECK-NOT:   mid.upload
!half = tensor<4x64xf16>
func.func @slices(%a: tensor<8x64xf16>, %b: tensor<80x64xf16>) -> (!half, !half) {
  %top = mid.view %a <[8, 64] to [4, 64] at (i, j) -> (i, j)> : tensor<8x64xf16> -> !half
  %bottom = mid.view %a <[8, 64] to [4, 64] at (i, j) -> (i + 4, j)> : tensor<8x64xf16> -> !half
  %x = mid.add %top, %bottom : !half, !half -> !half
  %first = mid.view %b <[80, 64] to [4, 64] at (i, j) -> (i, j)> : tensor<80x64xf16> -> !half
  %second = mid.view %b <[80, 64] to [4, 64] at (i, j) -> (i + 3, j)> : tensor<80x64xf16> -> !half
  %y = mid.add %first, %second : !half, !half -> !half
  return %x, %y : !half, !half
}

// -----

// CHECK-LABEL: func @two_loops
// CHECK:       mid.upload %arg1 members 3
// CHECK-NOT:   mid.upload
!v = tensor<2x64xf16>
func.func @two_loops(%x: !v, %all: tensor<3x2x64xf16> {mid.parameter}) -> !v {
  %y = mid.repeat 3 carried(%h = %x : !v) iterated(%w = %all : tensor<3x2x64xf16>) {
    %next = mid.add %h, %w : !v, !v -> !v
    mid.yield %next : !v
  }
  %z = mid.repeat 3 carried(%h = %y : !v) iterated(%w = %all : tensor<3x2x64xf16>) {
    %next = mid.add %w, %h : !v, !v -> !v
    mid.yield %next : !v
  }
  return %z : !v
}

// -----

// The rounding to F16 is kept.
// CHECK-LABEL: func @round
// CHECK:       mid.upload %arg0 : tensor<8xf32> -> tensor<8xf16
// CHECK:       mid.download {{.*}} -> tensor<8xf32>
func.func @round(%x: tensor<8xf32>) -> tensor<8xf32> {
  %half = mid.cast %x : tensor<8xf32> -> tensor<8xf16>
  %y = mid.cast %half : tensor<8xf16> -> tensor<8xf32>
  return %y : tensor<8xf32>
}
