// x + a + 10 b
!t = tensor<4xf32>
func.func @main(%x: !t {mid.name = "x"}, %a: !t {mid.parameter, mid.name = "a"},
                %b: !t {mid.parameter, mid.name = "b"}) -> !t {
  %ten = arith.constant dense<10.0> : !t
  %scaled = arith.mulf %b, %ten : !t
  %sum = arith.addf %a, %scaled : !t
  %y = arith.addf %x, %sum : !t
  return %y : !t
}
