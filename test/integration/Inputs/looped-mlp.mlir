// Three layers of x + tanh(x * up) * down, over stacked weights.
func.func @main(%x: tensor<20x48xf16>, %ups: tensor<3x48x80xf16> {mid.parameter},
                %downs: tensor<3x80x48xf16> {mid.parameter}) -> tensor<20x48xf16> {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %layers = arith.constant 3 : index
  %zeros = arith.constant dense<0.0> : tensor<20x80xf16>
  %y = scf.for %i = %first to %layers step %step iter_args(%h = %x) -> tensor<20x48xf16> {
    %up = tensor.extract_slice %ups[%i, 0, 0] [1, 48, 80] [1, 1, 1] : tensor<3x48x80xf16> to tensor<48x80xf16>
    %down = tensor.extract_slice %downs[%i, 0, 0] [1, 80, 48] [1, 1, 1] : tensor<3x80x48xf16> to tensor<80x48xf16>
    %wide = linalg.matmul ins(%h, %up : tensor<20x48xf16>, tensor<48x80xf16>)
                          outs(%zeros : tensor<20x80xf16>) -> tensor<20x80xf16>
    %bent = linalg.tanh ins(%wide : tensor<20x80xf16>) outs(%zeros : tensor<20x80xf16>) -> tensor<20x80xf16>
    %next = linalg.matmul ins(%bent, %down : tensor<20x80xf16>, tensor<80x48xf16>)
                          outs(%h : tensor<20x48xf16>) -> tensor<20x48xf16>
    scf.yield %next : tensor<20x48xf16>
  }
  return %y : tensor<20x48xf16>
}
