// State that the card cannot hold is refused when compiling.

// RUN: not tile-compile %s --entry narrowed --tiles 2 --precision=f16 -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RANGE
// RANGE: error: state 'large': the value 1000000 {{.*}} does not fit f16

// RUN: not tile-compile %s --entry huge -o %t 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: error: the model does not fit
// SIZE-SAME: its parameters and state take 3,600,000,000 bytes

!t = tensor<16x16xf32>
ml_program.global private mutable @large(dense<1.0e6> : !t) : !t
func.func @narrowed(%x: !t) -> !t {
  %large = ml_program.global_load @large : !t
  %zeros = arith.constant dense<0.0> : !t
  %y = linalg.matmul ins(%x, %large : !t, !t) outs(%zeros : !t) -> !t
  return %y : !t
}

!huge = tensor<30000x30000xf32>
ml_program.global private mutable @table : !huge
func.func @huge(%x: tensor<4xf32>) {
  %old = ml_program.global_load @table : !huge
  %new = tensor.insert_slice %x into %old[5, 5] [1, 4] [1, 1] : tensor<4xf32> into !huge
  ml_program.global_store @table = %new : !huge
  return
}
