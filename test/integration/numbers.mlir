// Unsigned and complex tensors come and go as such, and agree with NumPy.

// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/number_kinds.py %s

!bytes = tensor<3x5xi8>
!words = tensor<3x5xi32>

func.func @unsigned(%x: tensor<3x5xui8>, %y: tensor<3x5xui32>) -> (tensor<3x5xui8>, tensor<3x5xui32>) {
  %a = builtin.unrealized_conversion_cast %x : tensor<3x5xui8> to !bytes
  %b = builtin.unrealized_conversion_cast %y : tensor<3x5xui32> to !words
  %least = arith.constant dense<130> : !bytes
  %raised = arith.maxui %a, %least : !bytes
  %divisor = arith.extui %raised : !bytes to !words
  %rest = arith.remui %b, %divisor : !words
  %multiple = arith.subi %b, %rest : !words
  %first = builtin.unrealized_conversion_cast %raised : !bytes to tensor<3x5xui8>
  %second = builtin.unrealized_conversion_cast %multiple : !words to tensor<3x5xui32>
  return %first, %second : tensor<3x5xui8>, tensor<3x5xui32>
}

func.func @signless(%x: !bytes) -> tensor<3x5xf32> {
  %y = arith.uitofp %x : !bytes to tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}

!x = tensor<3x5xcomplex<f32>>
!w = tensor<5x5xcomplex<f32>>

// exp(x w) / x, and |x|
func.func @complex(%x: !x) -> (!x, tensor<3x5xf32>) {
  %w = arith.constant dense_resource<w> : !w
  %zero = arith.constant dense<(0.0, 0.0)> : !x
  %product = linalg.matmul ins(%x, %w : !x, !w) outs(%zero : !x) -> !x
  %power = linalg.map { complex.exp } ins(%product : !x) outs(%zero : !x)
  %quotient = linalg.map { complex.div } ins(%power, %x : !x, !x) outs(%zero : !x)
  %empty = tensor.empty() : tensor<3x5xf32>
  %size = linalg.map { complex.abs } ins(%x : !x) outs(%empty : tensor<3x5xf32>)
  return %quotient, %size : !x, tensor<3x5xf32>
}
