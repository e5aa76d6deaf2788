// One loop over an input, and one over a parameter.
!x = tensor<4x8xf32>
!w = tensor<8x8xf32>
!stack = tensor<3x8x8xf32>

func.func @main(%x: !x, %given: !stack, %kept: !stack {mid.parameter}) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = arith.constant dense<0.0> : !x
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> !x {
    %w = tensor.extract_slice %given[%i, 0, 0] [1, 8, 8] [1, 1, 1] : !stack to !w
    %next = linalg.matmul ins(%h, %w : !x, !w) outs(%zeros : !x) -> !x
    scf.yield %next : !x
  }
  %z = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %y) -> !x {
    %w = tensor.extract_slice %kept[%i, 0, 0] [1, 8, 8] [1, 1, 1] : !stack to !w
    %next = linalg.matmul ins(%h, %w : !x, !w) outs(%zeros : !x) -> !x
    scf.yield %next : !x
  }
  return %z : !x
}
