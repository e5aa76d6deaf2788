// With state, one tile sends the call's number to the others, and they gather their faults.
!row = tensor<4096xf16>
ml_program.global private mutable @total(dense<3.0> : !row) : !row
func.func @main(%x: !row) -> !row {
  %before = ml_program.global_load @total : !row
  %after = arith.addf %before, %x : !row
  ml_program.global_store @total = %after : !row
  return %after : !row
}
