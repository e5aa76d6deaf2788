// Views of rank 3 cut across the shards of a GEMM's result, and across words.
// RUN: tile-compile %s -o %t.ipuexe --tiles 12 --grid 2x3x2/2x1
// RUN: tile-run %t.ipuexe --random-inputs --check %s

func.func @main(%x: tensor<10x40xf16>, %w: tensor<40x63xf16> {mid.parameter},
                %y: tensor<7x9x10xf16>) -> (tensor<7x9x10xf16>, tensor<14x45xf16>) {
  %zero = arith.constant dense<0.0> : tensor<10x63xf16>
  %h = linalg.matmul ins(%x, %w : tensor<10x40xf16>, tensor<40x63xf16>) outs(%zero : tensor<10x63xf16>) -> tensor<10x63xf16>
  %heads = tensor.expand_shape %h [[0], [1, 2]] output_shape [10, 7, 9] : tensor<10x63xf16> into tensor<10x7x9xf16>
  %empty = tensor.empty() : tensor<7x9x10xf16>
  %turned = linalg.transpose ins(%heads : tensor<10x7x9xf16>) outs(%empty : tensor<7x9x10xf16>) permutation = [1, 2, 0]
  %sum = linalg.add ins(%turned, %y : tensor<7x9x10xf16>, tensor<7x9x10xf16>) outs(%empty : tensor<7x9x10xf16>) -> tensor<7x9x10xf16>
  %flat = tensor.collapse_shape %turned [[0, 1, 2]] : tensor<7x9x10xf16> into tensor<630xf16>
  %matrix = tensor.expand_shape %flat [[0, 1]] output_shape [14, 45] : tensor<630xf16> into tensor<14x45xf16>
  return %sum, %matrix : tensor<7x9x10xf16>, tensor<14x45xf16>
}
