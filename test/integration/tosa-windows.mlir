// TOSA's convolutions and poolings reach their own kernels, and agree with upstream MLIR.
// RUN: tile-compile %s --tiles=8 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance=1e-5 --report %t.json
// RUN: FileCheck %s < %t.json
// CHECK-DAG: "conv_f32"
// CHECK-DAG: "conv_depthwise
// CHECK-DAG: "pool_max
// CHECK-DAG: "pool_sum

!zero = tensor<1xf32>
!bias = tensor<8xf32>

func.func @main(%x: tensor<2x9x9x4xf32>, %dense: tensor<8x3x3x4xf32>, %depthwise: tensor<3x3x8x1xf32>,
                %transposed: tensor<8x4x4x8xf32>, %bias: !bias) -> tensor<2x3x3x8xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : !zero} : () -> !zero
  %0 = tosa.conv2d %x, %dense, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
      : (tensor<2x9x9x4xf32>, tensor<8x3x3x4xf32>, !bias, !zero, !zero) -> tensor<2x5x5x8xf32>
  %1 = tosa.depthwise_conv2d %0, %depthwise, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 2, 2, 2, 2>, stride = array<i64: 1, 1>, dilation = array<i64: 2, 2>}
      : (tensor<2x5x5x8xf32>, tensor<3x3x8x1xf32>, !bias, !zero, !zero) -> tensor<2x5x5x8xf32>
  %2 = tosa.transpose_conv2d %1, %transposed, %bias, %zero, %zero
      {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<2x5x5x8xf32>, tensor<8x4x4x8xf32>, !bias, !zero, !zero) -> tensor<2x12x12x8xf32>
  %3 = tosa.max_pool2d %2 {kernel = array<i64: 3, 3>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 2, 2>}
      : (tensor<2x12x12x8xf32>) -> tensor<2x6x6x8xf32>
  %4 = tosa.avg_pool2d %3, %zero, %zero
      {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>}
      : (tensor<2x6x6x8xf32>, !zero, !zero) -> tensor<2x3x3x8xf32>
  return %4 : tensor<2x3x3x8xf32>
}
