// RUN: tile-opt %s --split-input-file --mid-import --mid-simplify | FileCheck %s

// CHECK-LABEL: @elementwise
// CHECK-DAG: %[[X:.*]] = mid.view %arg0 <[8, 4] to [4, 8] at (d0, d1) -> (d1, d0) to [32]>
// CHECK-DAG: %[[ROW:.*]] = mid.view %arg1 <[8] to [4, 8] at (d0, d1) -> (d1) to [32]>
// CHECK: arith.mulf %[[X]], %[[ROW]] : tensor<32xf64>
func.func @elementwise(%x: tensor<8x4xf64>, %row: tensor<8xf64>) -> tensor<4x8xf64> {
  %into = tensor.empty() : tensor<4x8xf64>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x, %row : tensor<8x4xf64>, tensor<8xf64>) outs(%into : tensor<4x8xf64>) {
  ^bb0(%a: f64, %b: f64, %unused: f64):
    %product = arith.mulf %a, %b : f64
    linalg.yield %product : f64
  } -> tensor<4x8xf64>
  return %y : tensor<4x8xf64>
}

// -----

// The result's type is the accumulator's. Equal weights stay a tensor.
// CHECK-LABEL: @matmul
// CHECK-NEXT: %[[W:.*]] = mid.constant "const0" = dense<2.000000e+00> : tensor<8x3xf16>
// CHECK-NEXT: %[[Y:.*]] = mid.gemm %arg0, %[[W]] : tensor<4x8xf16>, tensor<8x3xf16> -> tensor<4x3xf32>
// CHECK-NEXT: return %[[Y]]
func.func @matmul(%x: tensor<4x8xf16>) -> tensor<4x3xf32> {
  %w = arith.constant dense<2.0> : tensor<8x3xf16>
  %zero = arith.constant dense<0.0> : tensor<4x3xf32>
  %y = linalg.matmul ins(%x, %w : tensor<4x8xf16>, tensor<8x3xf16>) outs(%zero : tensor<4x3xf32>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}

// -----

// CHECK-LABEL: @convolution
// CHECK: %[[CONV:.*]] = mid.conv %{{.*}} : tensor<1x10x1xf32>, tensor<3x1x1xf32> -> tensor<8x1xf32>
// CHECK: %[[SUMS:.*]] = mid.view %[[CONV]] <[8, 1] to [8]>
// CHECK: arith.addf %[[SUMS]], %arg2
func.func @convolution(%x: tensor<10xf32>, %taps: tensor<3xf32>, %start: tensor<8xf32>) -> tensor<8xf32> {
  %y = linalg.conv_1d ins(%x, %taps : tensor<10xf32>, tensor<3xf32>) outs(%start : tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// Scalars outside a body are tensors of one element, and indices are i64.
// CHECK-LABEL: @scalars
// CHECK: arith.extsi %{{.*}} : tensor<1xi32> to tensor<1xi64>
// CHECK: mid.extract %arg0[%{{.*}}] : tensor<8xf32> -> tensor<1xf32>
// CHECK: math.exp %{{.*}} : tensor<1xf32>
func.func @scalars(%x: tensor<8xf32>, %at: tensor<i32>) -> tensor<4xf32> {
  %number = tensor.extract %at[] : tensor<i32>
  %index = arith.index_cast %number : i32 to index
  %element = tensor.extract %x[%index] : tensor<8xf32>
  %power = math.exp %element : f32
  %y = tensor.splat %power : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: @zero_padding
// CHECK-NEXT: mid.view %arg0 <[4] to [7] at (d0) -> (d0 - 1)>
// CHECK-NEXT: return
func.func @zero_padding(%x: tensor<4xf32>) -> tensor<7xf32> {
  %zero = arith.constant 0.0 : f32
  %y = tensor.pad %x low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<4xf32> to tensor<7xf32>
  return %y : tensor<7xf32>
}
