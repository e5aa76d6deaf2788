// A plan that names a convolution as the GEMM of its unfolded windows still builds.
// RUN: tile-compile %s --tiles=4 --plan %S/Inputs/plan-1-unfolded.json -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance=1e-5 | FileCheck %s
// CHECK: gemm_f32

func.func @main(%x: tensor<1x8x10x10xf32>, %w: tensor<16x8x3x3xf32> {mid.parameter}) -> tensor<1x16x8x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x16x8x8xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x8x10x10xf32>, tensor<16x8x3x3xf32>)
      outs(%zero : tensor<1x16x8x8xf32>) -> tensor<1x16x8x8xf32>
  return %y : tensor<1x16x8x8xf32>
}
