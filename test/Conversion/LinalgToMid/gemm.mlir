// RUN: tile-opt %s --split-input-file --convert-linalg-to-mid | FileCheck %s
// RUN: tile-opt %root/docs/examples/siglip_mlp.mlir --convert-linalg-to-mid \
// RUN:   | FileCheck %s --check-prefix=MLP

// MLP: func.func @mlp(%arg0: tensor<729x1152xf16> {mid.name = "arg0"},
// MLP-NEXT: %0 = mid.gemm %arg0, %arg1
// MLP-NEXT: %1 = mid.gelu %0
// MLP-NEXT: %2 = mid.gemm %1, %arg2
// MLP-NEXT: return %2

// Weights that are transposed and copied across the batch stay one matrix, and
// the bias is added in the product's shape.
// CHECK-LABEL: @linear
// CHECK-NEXT: %[[X:.*]] = mid.view %arg0 <[2, 5, 8] to [10, 8]>
// CHECK-NEXT: %[[W:.*]] = mid.view %arg1 <[4, 8] to [8, 4] at (d0, d1) -> (d1, d0)>
// CHECK-NEXT: %[[Y:.*]] = mid.gemm %[[X]], %[[W]]
// CHECK-NEXT: %[[B:.*]] = mid.view %arg2 <[4] to [1, 4]>
// CHECK-NEXT: %[[SUM:.*]] = mid.add %[[Y]], %[[B]]
// CHECK-NEXT: mid.view %[[SUM]] <[10, 4] to [2, 5, 4]>
func.func @linear(%x: tensor<2x5x8xf16>, %w: tensor<4x8xf16>, %b: tensor<4xf16>) -> tensor<2x5x4xf16> {
  %0 = tensor.empty() : tensor<8x4xf16>
  %t = linalg.transpose ins(%w : tensor<4x8xf16>) outs(%0 : tensor<8x4xf16>) permutation = [1, 0]
  %1 = tensor.empty() : tensor<2x8x4xf16>
  %copies = linalg.broadcast ins(%t : tensor<8x4xf16>) outs(%1 : tensor<2x8x4xf16>) dimensions = [0]
  %2 = tensor.empty() : tensor<2x5x4xf16>
  %bias = linalg.broadcast ins(%b : tensor<4xf16>) outs(%2 : tensor<2x5x4xf16>) dimensions = [0, 1]
  %y = linalg.batch_matmul ins(%x, %copies : tensor<2x5x8xf16>, tensor<2x8x4xf16>)
                           outs(%bias : tensor<2x5x4xf16>) -> tensor<2x5x4xf16>
  return %y : tensor<2x5x4xf16>
}

// -----

// CHECK-LABEL: @convolution
// CHECK: %[[WINDOWS:.*]] = mid.view %arg0 <[1, 6, 2] to [1, 3, 3, 2] at (d0, d1, d2, d3) -> (0, d1 * 2 + d2 - 1, d3) to [3, 6]>
// CHECK: mid.gemm %[[WINDOWS]], {{.*}} -> tensor<3x4xf16>
func.func @convolution(%x: tensor<1x6x2xf16>, %w: tensor<3x2x4xf16>) -> tensor<1x3x4xf16> {
  %nothing = arith.constant 0.0 : f16
  %padded = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %i: index, %c: index):
    tensor.yield %nothing : f16
  } : tensor<1x6x2xf16> to tensor<1x8x2xf16>
  %zero = arith.constant dense<0.0> : tensor<1x3x4xf16>
  %y = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>}
      ins(%padded, %w : tensor<1x8x2xf16>, tensor<3x2x4xf16>) outs(%zero : tensor<1x3x4xf16>) -> tensor<1x3x4xf16>
  return %y : tensor<1x3x4xf16>
}

// -----

// CHECK-LABEL: @integers
// CHECK-NOT: mid.gemm
// CHECK: mid.reduce [8] from [0 : i32] %{{.*}} : tensor<5x1x8xi32>, tensor<1x4x8xi32> -> tensor<5x4x1xi32>
func.func @integers(%x: tensor<5x8xi8>, %w: tensor<8x4xi8>) -> tensor<5x4xi32> {
  %zero = arith.constant dense<0> : tensor<5x4xi32>
  %y = linalg.matmul ins(%x, %w : tensor<5x8xi8>, tensor<8x4xi8>) outs(%zero : tensor<5x4xi32>) -> tensor<5x4xi32>
  return %y : tensor<5x4xi32>
}
