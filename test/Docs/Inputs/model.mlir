// The `model.mlir` of the manual's commands.
func.func @main(%x: tensor<32x32xf32> {mid.name = "x"},
                %w: tensor<32x32xf32> {mid.name = "w", mid.parameter}) -> tensor<32x32xf32> {
  %zero = arith.constant dense<0.0> : tensor<32x32xf32>
  %y = linalg.matmul ins(%x, %w : tensor<32x32xf32>, tensor<32x32xf32>)
                     outs(%zero : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %y : tensor<32x32xf32>
}
