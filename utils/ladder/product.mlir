// Each rung that uses this defines the three types.
func.func @main(%x: !x, %w: !w {mid.parameter}) -> !y {
  %zero = arith.constant dense<0.0> : !y
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zero : !y) -> !y
  return %y : !y
}
