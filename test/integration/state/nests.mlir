// Stores in a loop within a loop, and in a loop within a branch, happen as often as written.
// In the fourth call the branch is skipped, and so overflows nothing.

// RUN: tile-compile %s --tiles 3 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance 0 --calls 4

!log = tensor<64xi32>
ml_program.global private mutable @calls : i32
ml_program.global private mutable @length : index
ml_program.global private mutable @log : !log
ml_program.global private mutable @power(dense<1.0> : tensor<4xf16>) : tensor<4xf16>

func.func private @append(%number: i32) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %length = ml_program.global_load @length : index
  %longer = arith.addi %length, %c1 : index
  ml_program.global_store @length = %longer : index
  %at = arith.remui %length, %c64 : index
  %old = ml_program.global_load @log : !log
  %new = tensor.insert %number into %old[%at] : !log
  ml_program.global_store @log = %new : !log
  return
}

func.func @main() -> (!log, tensor<4xf16>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %calls = ml_program.global_load @calls : i32
  %next = arith.addi %calls, %one : i32
  ml_program.global_store @calls = %next : i32

  scf.for %i = %zero to %next step %one : i32 {
    func.call @append(%calls) : (i32) -> ()
    scf.for %j = %zero to %i step %one : i32 {
      %product = arith.muli %i, %j : i32
      func.call @append(%product) : (i32) -> ()
    }
  }

  %isEarly = arith.cmpi slt, %calls, %three : i32
  scf.if %isEarly {
    scf.for %i = %zero to %next step %one : i32 {
      func.call @append(%three) : (i32) -> ()
    }
    %old = ml_program.global_load @power : tensor<4xf16>
    %factor = arith.constant dense<32.0> : tensor<4xf16>
    %new = arith.mulf %old, %factor : tensor<4xf16>
    ml_program.global_store @power = %new : tensor<4xf16>
  }
  %log = ml_program.global_load @log : !log
  %power = ml_program.global_load @power : tensor<4xf16>
  return %log, %power : !log, tensor<4xf16>
}
