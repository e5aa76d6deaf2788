// Ops that upstream first decomposes compile, and can be checked.

// RUN: tile-compile %s --tiles 4 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance 1e-5

// What tile-compile emits is not a model.
// RUN: tile-compile %s --tiles 4 --emit=exchange -o %t.mlir
// RUN: not tile-compile %t.mlir -o %t.ipuexe 2>&1 | FileCheck %s
// RUN: tile-compile %s --tiles 4 --emit=c600 -o %t.mlir
// RUN: not tile-compile %t.mlir -o %t.ipuexe 2>&1 | FileCheck %s
// CHECK: error: this is not a model, but a program already lowered to {{exchange|c600}}

!image = tensor<1x4x4x4xf32>
!filters = tensor<6x2x2x4xf32>
!larger = tensor<1x8x8x6xf32>
!packed = tensor<3x3x4x4xf32>

func.func @main(%x: !image, %w: !filters, %bias: tensor<6xf32>, %matrix: tensor<10x12xf32>)
    -> (!larger, !packed, tensor<10x12xf32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %larger = tosa.transpose_conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (!image, !filters, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> !larger
  %empty = tensor.empty() : !packed
  %two = arith.constant 2.0 : f32
  %packed = linalg.pack %matrix padding_value(%two : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 4]
      into %empty : tensor<10x12xf32> -> !packed
  %mixed = linalg.unpack %packed inner_dims_pos = [1, 0] inner_tiles = [4, 4]
      into %matrix : !packed -> tensor<10x12xf32>
  return %larger, %packed, %mixed : !larger, !packed, tensor<10x12xf32>
}
