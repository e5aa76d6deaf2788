// RUN: tile-opt %s --mid-peel-rows | FileCheck %s

!x = tensor<16x8xf16>
!w = tensor<8x8xf16>
!few = tensor<2x8xf16>

// The first GEMM mixes the rows, and the others shrink.
// CHECK-LABEL: func @classifier
// CHECK:         %[[STACK:.*]] = mid.stack %arg2, %arg3 :
// CHECK:         %[[X:.*]] = mid.repeat 2 {{.*}} iterated(%{{.*}} = %[[STACK]]
// CHECK:         %[[MIXED:.*]] = mid.gemm %arg1, %[[X]] {{.*}} -> tensor<16x8xf16>
// CHECK:         %[[ROWS:.*]] = mid.view %[[MIXED]] <[16, 8] to [2, 8] at (d0, d1) -> (d0 * 8 + 7, d1)>
// CHECK:         mid.gemm %[[ROWS]], %arg4 {{.*}} -> tensor<2x8xf16>
// CHECK:         mid.add {{.*}} -> tensor<2x8xf16>
func.func @classifier(%x: !x, %mixing: tensor<16x16xf16>, %a: !w {mid.parameter},
                      %b: !w {mid.parameter}, %c: !w {mid.parameter}) -> !few {
  %stack = mid.stack %a, %b, %c : !w -> tensor<3x8x8xf16>
  %y = mid.repeat 3 carried(%h = %x : !x) iterated(%w = %stack : tensor<3x8x8xf16>) {
    %mixed = mid.gemm %mixing, %h : tensor<16x16xf16>, !x -> !x
    %turned = mid.view %mixed <[16, 8] to [16, 8] at (i, j) -> (i, 7 - j)> : !x -> !x
    %product = mid.gemm %mixed, %w : !x, !w -> !x
    %next = mid.add %product, %turned : !x, !x -> !x
    mid.yield %next : !x
  }
  %last = mid.view %y <[16, 8] to [2, 8] at (i, j) -> (i * 8 + 7, j)> : !x -> !few
  return %last : !few
}

// CHECK-LABEL: func @two_readers
// CHECK:         mid.repeat 3
func.func @two_readers(%x: !x, %stack: tensor<3x8x8xf16> {mid.parameter}) -> (!few, !few) {
  %y = mid.repeat 3 carried(%h = %x : !x) iterated(%w = %stack : tensor<3x8x8xf16>) {
    %next = mid.gemm %h, %w : !x, !w -> !x
    mid.yield %next : !x
  }
  %first = mid.view %y <[16, 8] to [2, 8] at (i, j) -> (i, j)> : !x -> !few
  %last = mid.view %y <[16, 8] to [2, 8] at (i, j) -> (i + 14, j)> : !x -> !few
  return %first, %last : !few, !few
}

// CHECK-LABEL: func @shared_weights
// CHECK:         mid.repeat 3
func.func @shared_weights(%x: !x, %w: !w {mid.parameter}) -> !few {
  %y = mid.repeat 3 carried(%h = %x : !x) {
    %next = mid.gemm %h, %w : !x, !w -> !x
    mid.yield %next : !x
  }
  %first = mid.view %y <[16, 8] to [2, 8] at (i, j) -> (i, j)> : !x -> !few
  return %first : !few
}
