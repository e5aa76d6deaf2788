// A running sum stays F32 under --precision=f16. In F16, these would never leave 8,192.

// DEFINE: %{run} = tile-run %t.ipuexe --random-inputs --calls 5 --check %s --entry
// RUN: tile-compile %s --entry whole,row,looped --tiles 4 --precision=f16 -o %t.ipuexe
// RUN: %{run} whole
// RUN: %{run} row
// RUN: %{run} looped

!t = tensor<4x16xf32>
!row = tensor<1x16xf32>
ml_program.global private mutable @sum(dense<8192.0> : !t) : !t
ml_program.global private mutable @rows(dense<8192.0> : !t) : !t
ml_program.global private mutable @at(0 : index) : index

func.func private @gain(%sum: !t) -> !t {
  %start = arith.constant dense<8192.0> : !t
  %gain = arith.subf %sum, %start : !t
  return %gain : !t
}

func.func @whole(%x: !t) -> !t {
  %old = ml_program.global_load @sum : !t
  %new = arith.addf %old, %x : !t
  ml_program.global_store @sum = %new : !t
  %gain = call @gain(%new) : (!t) -> !t
  return %gain : !t
}

func.func @row(%x: !row) -> !t {
  %c1 = arith.constant 1 : index
  %at = ml_program.global_load @at : index
  %next = arith.xori %at, %c1 : index
  ml_program.global_store @at = %next : index
  %old = ml_program.global_load @rows : !t
  %row = tensor.extract_slice %old[%at, 0] [1, 16] [1, 1] : !t to !row
  %sum = arith.addf %row, %x : !row
  %new = tensor.insert_slice %sum into %old[%at, 0] [1, 16] [1, 1] : !row into !t
  ml_program.global_store @rows = %new : !t
  %gain = call @gain(%new) : (!t) -> !t
  return %gain : !t
}

func.func @looped(%x: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %old = ml_program.global_load @sum : !t
  %new = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %old) -> !t {
    %next = arith.addf %sum, %x : !t
    scf.yield %next : !t
  }
  ml_program.global_store @sum = %new : !t
  %gain = call @gain(%new) : (!t) -> !t
  return %gain : !t
}
