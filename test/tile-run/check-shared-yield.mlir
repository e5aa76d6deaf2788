// A loop yields one tensor three times, once as a view. Writing into one of the
// results must leave the others as they are, in the reference as on the card.

// RUN: tile-compile %s --tiles=2 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance=0

func.func @main(%x: tensor<4xf32>, %y: tensor<4xf32>, %z: tensor<2x2xf32>, %part: tensor<2xf32>)
    -> (tensor<4xf32>, tensor<4xf32>, tensor<2x2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r:3 = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %x, %b = %y, %c = %z)
      -> (tensor<4xf32>, tensor<4xf32>, tensor<2x2xf32>) {
    %empty = tensor.empty() : tensor<4xf32>
    %sum = linalg.add ins(%a, %b : tensor<4xf32>, tensor<4xf32>)
                      outs(%empty : tensor<4xf32>) -> tensor<4xf32>
    %square = tensor.expand_shape %sum [[0, 1]] output_shape [2, 2]
        : tensor<4xf32> into tensor<2x2xf32>
    scf.yield %sum, %sum, %square : tensor<4xf32>, tensor<4xf32>, tensor<2x2xf32>
  }
  %written = tensor.insert_slice %part into %r#0[0] [2] [1] : tensor<2xf32> into tensor<4xf32>
  return %written, %r#1, %r#2 : tensor<4xf32>, tensor<4xf32>, tensor<2x2xf32>
}
