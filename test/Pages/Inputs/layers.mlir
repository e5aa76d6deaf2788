// Four layers, whose names and locations look like markup.

!x = tensor<96x128xf16>
!w = tensor<128x128xf16>

func.func @main(%x: !x {mid.name = "<img src=x>"},
                %stack: tensor<4x128x128xf16> {mid.name = "</script><b>w</b>", mid.parameter}) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %y = scf.for %i = %c0 to %c4 step %c1 iter_args(%h = %x) -> !x {
    %w = tensor.extract_slice %stack[%i, 0, 0] [1, 128, 128] [1, 1, 1] : tensor<4x128x128xf16> to !w
    %product = linalg.matmul ins(%h, %w : !x, !w) outs(%zero : !x) -> !x loc(callsite("site/nn/layers.py":7:1 at "app/<b>net.py":3:1))
    %empty = tensor.empty() : !x
    %next = linalg.add ins(%product, %product : !x, !x) outs(%empty : !x) -> !x loc(callsite("site/nn/layers.py":7:1 at callsite("app/layers.py":8:1 at "app/<b>net.py":4:1)))
    scf.yield %next : !x
  }
  return %y : !x
}
