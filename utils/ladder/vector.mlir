!row = tensor<4096xf32>
func.func @main(%x: !row, %y: !row) -> !row {
  %product = arith.mulf %x, %y : !row
  %sum = arith.addf %product, %x : !row
  return %sum : !row
}
