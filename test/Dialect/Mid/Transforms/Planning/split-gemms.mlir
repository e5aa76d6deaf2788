// RUN: tile-opt %s --mid-split-gemms=tiles=64 | FileCheck %s

// CHECK-LABEL: func @large
// CHECK:       mid.view %arg0 <[1280, 1536] to [1280, [[K:[0-9]+]]]
// CHECK:       mid.view %arg1 <[1536, 2048] to {{\[}}[[K]], 2048]
// CHECK:       %[[FIRST:.*]] = mid.gemm
// CHECK:       at (d0, d1) -> (d0, d1 + [[K]])
// CHECK:       at (d0, d1) -> (d0 + [[K]], d1)
// CHECK:       %[[SECOND:.*]] = mid.gemm
// CHECK:       mid.add %[[FIRST]], %[[SECOND]] {finite}
func.func @large(%x: tensor<1280x1536xf16>, %w: tensor<1536x2048xf16> {mid.parameter}) -> tensor<1280x2048xf16> {
  %y = mid.gemm %x, %w : tensor<1280x1536xf16>, tensor<1536x2048xf16> -> tensor<1280x2048xf16>
  return %y : tensor<1280x2048xf16>
}

// CHECK-LABEL: func @wide
// CHECK:       mid.map
// CHECK:         arith.addf
func.func @wide(%x: tensor<768x2048xf32>, %w: tensor<2048x768xf32>) -> tensor<768x768xf32> {
  %y = mid.gemm %x, %w : tensor<768x2048xf32>, tensor<2048x768xf32> -> tensor<768x768xf32>
  return %y : tensor<768x768xf32>
}

// CHECK-LABEL: func @small
// CHECK-NEXT:  mid.gemm %arg0, %arg0
func.func @small(%x: tensor<512x512xf16>) -> tensor<512x512xf16> {
  %y = mid.gemm %x, %x : tensor<512x512xf16>, tensor<512x512xf16> -> tensor<512x512xf16>
  return %y : tensor<512x512xf16>
}

// A copy of the whole table would not fit beside it.
// CHECK-LABEL: func @tied
// CHECK:       mid.gather {{.*}} -> tensor<8x[[K:[0-9]+]]xf16>
// CHECK:       mid.view {{.*}} to [8, 1024]
// CHECK:       mid.gather
// CHECK:       mid.view {{.*}} to [8, 1024] at (d0, d1) -> (d0, d1 - [[K]])
// CHECK:       arith.addf
// CHECK:       mid.gemm
// CHECK:       mid.gemm {{.*}}mid.continues
func.func @tied(%ids: tensor<8x1xi32>, %table: tensor<9216x1024xf16> {mid.parameter}) -> tensor<8x9216xf16> {
  %x = mid.gather %table, %ids : tensor<9216x1024xf16>, tensor<8x1xi32> -> tensor<8x1024xf16>
  %w = mid.view %table <[9216, 1024] to [1024, 9216] at (d0, d1) -> (d1, d0)> : tensor<9216x1024xf16> -> tensor<1024x9216xf16>
  %y = mid.gemm %x, %w : tensor<8x1024xf16>, tensor<1024x9216xf16> -> tensor<8x9216xf16>
  return %y : tensor<8x9216xf16>
}
