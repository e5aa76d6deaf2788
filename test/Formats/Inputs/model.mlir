// The source of the stored package and plan. It has one of each thing that a
// package describes: indices, a loop over weights, a constant and a generic kernel.
func.func @main(%tokens: tensor<8xi32> {mid.name = "tokens"},
                %table: tensor<10x32xf32> {mid.parameter, mid.name = "table"},
                %layers: tensor<3x32x32xf32> {mid.parameter, mid.name = "layers"})
    -> tensor<8x32xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant dense<0.0> : tensor<8x32xf32>
  %gains = arith.constant dense<[1.0, 0.5, -1.0, 2.0, 0.25, 1.5, -0.5, 0.75]> : tensor<8xf32>
  %embedded = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>,
                       affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%tokens, %gains : tensor<8xi32>, tensor<8xf32>) outs(%zero : tensor<8x32xf32>) {
  ^bb0(%token: i32, %gain: f32, %out: f32):
    %row = arith.index_cast %token : i32 to index
    %column = linalg.index 1 : index
    %entry = tensor.extract %table[%row, %column] : tensor<10x32xf32>
    %scaled = arith.mulf %entry, %gain : f32
    linalg.yield %scaled : f32
  } -> tensor<8x32xf32>
  %result = scf.for %layer = %c0 to %c3 step %c1 iter_args(%x = %embedded) -> tensor<8x32xf32> {
    %w = tensor.extract_slice %layers[%layer, 0, 0] [1, 32, 32] [1, 1, 1]
        : tensor<3x32x32xf32> to tensor<32x32xf32>
    %product = linalg.matmul ins(%x, %w : tensor<8x32xf32>, tensor<32x32xf32>)
                             outs(%zero : tensor<8x32xf32>) -> tensor<8x32xf32>
    %y = linalg.tanh ins(%product : tensor<8x32xf32>)
                     outs(%zero : tensor<8x32xf32>) -> tensor<8x32xf32>
    scf.yield %y : tensor<8x32xf32>
  }
  return %result : tensor<8x32xf32>
}
