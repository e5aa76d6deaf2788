// Resources without a key skip the names that other tensors of the file have, and --check numbers
// them alike.

// RUN: tile-compile %s --entry first,second --tiles 2 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --describe | FileCheck %s
// RUN: tile-run %t.ipuexe --entry first --random-inputs --check %s
// RUN: tile-run %t.ipuexe --entry second --random-inputs --calls 2 --check %s

// CHECK:     parameter 1 'const1'
// CHECK-DAG: elided constant 'const0'
// CHECK-DAG: elided constant 'const2'
// CHECK-DAG: elided constant 'const4'
// CHECK-DAG: elided constant 'const5'
// CHECK-DAG: state 'const3'

!t = tensor<4xf32>
ml_program.global private @const0(dense_resource<__elided__> : !t) : !t
ml_program.global private mutable @const3(dense_resource<__elided__> : !t) : !t
ml_program.global private @held(dense_resource<bytes> : !t) : !t

func.func @first(%x: !t) -> !t {
  %global = ml_program.global_load_const @const0 : !t
  %keyed = arith.constant dense_resource<const2> : !t
  %elided = arith.constant dense_resource<__elided__> : !t
  %product = arith.mulf %x, %global : !t
  %sum = arith.addf %product, %keyed : !t
  %y = arith.mulf %sum, %elided : !t
  return %y : !t
}

func.func @second(%x: !t, %w: !t {mid.name = "const1", mid.parameter}) -> !t {
  %state = ml_program.global_load @const3 : !t
  %held = ml_program.global_load_const @held : !t
  %elided = arith.constant dense_resource<__elided__> : !t
  %product = arith.mulf %x, %w : !t
  %sum = arith.addf %product, %state : !t
  %scaled = arith.mulf %sum, %elided : !t
  %y = arith.subf %scaled, %held : !t
  ml_program.global_store @const3 = %y : !t
  return %y : !t
}

{-# dialect_resources: {builtin: {bytes: "0x040000000000803F000000400000404000008040"}} #-}
