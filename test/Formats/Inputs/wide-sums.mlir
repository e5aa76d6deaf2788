// One product is rounded to F16 at once, and the other stays F32.
func.func @main(%a: tensor<32x32xf16>, %b: tensor<32x32xf16>) -> tensor<32x32xf32> {
  %zero = arith.constant dense<0.0> : tensor<32x32xf32>
  %wide = linalg.matmul ins(%a, %b : tensor<32x32xf16>, tensor<32x32xf16>)
                        outs(%zero : tensor<32x32xf32>) -> tensor<32x32xf32>
  %h = arith.truncf %wide : tensor<32x32xf32> to tensor<32x32xf16>
  %y = linalg.matmul ins(%a, %h : tensor<32x32xf16>, tensor<32x32xf16>)
                     outs(%zero : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %y : tensor<32x32xf32>
}
