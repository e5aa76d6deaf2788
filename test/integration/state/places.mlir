// Loads and stores give upstream's answer wherever they stand, over several calls.

// RUN: tile-compile %s --tiles 4 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance 1e-6
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance 1e-6 --calls 5

// A rehearsal for --dump-calls must not advance the state.
// RUN: rm -rf %t.calls
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance 1e-6 --calls 2 \
// RUN:   --dump-calls %t.calls --profile %t.html

// RUN: tile-run %t.ipuexe --describe | FileCheck %s
// CHECK-DAG: elided constant 'given': f32[6, 10]
// CHECK-DAG: elided constant 'frozen': f32[6, 10]
// CHECK-DAG: state 'calls': i32[]
// CHECK-DAG: state 'given': f32[6, 10]
// CHECK-DAG: state 'sum': f32[6, 10]

// RUN: not tile-compile %s --tiles 4 --batch-passes 2 -o %t.ipuexe 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PASSES
// PASSES: error: a model with state cannot run in passes

!x = tensor<6x10xf32>
ml_program.global private mutable @calls(0 : i32) : i32
ml_program.global private mutable @sum : !x
ml_program.global private mutable @left(dense<1.0> : !x) : !x
ml_program.global private mutable @given(dense_resource<__elided__> : !x) : !x
ml_program.global private mutable @odd(dense<2.0> : !x) : !x
ml_program.global private mutable @looped(dense<0.5> : !x) : !x
ml_program.global private mutable @trips(3 : index) : index
ml_program.global private @frozen(#ml_program.extern<!x>) : !x
ml_program.global private @half(dense<0.5> : !x) : !x

func.func private @accumulate(%x: !x) -> !x {
  %old = ml_program.global_load @sum : !x
  %new = arith.addf %old, %x : !x
  ml_program.global_store @sum = %new : !x
  return %old : !x
}

func.func @main(%x: !x) -> (!x, !x, !x, !x, !x, !x, !x, tensor<i64>) {
  %one = arith.constant 1 : i32
  %calls = ml_program.global_load @calls : i32
  %next = arith.addi %calls, %one : i32
  ml_program.global_store @calls = %next : i32

  %first = call @accumulate(%x) : (!x) -> !x
  %frozen = ml_program.global_load_const @frozen : !x
  %second = call @accumulate(%frozen) : (!x) -> !x

  // Two globals change places, and both old values are read afterwards.
  %left = ml_program.global_load @left : !x
  %given = ml_program.global_load @given : !x
  ml_program.global_store @left = %given : !x
  ml_program.global_store @given = %left : !x
  %difference = arith.subf %left, %given : !x

  %isOdd = arith.trunci %calls : i32 to i1
  scf.if %isOdd {
    %old = ml_program.global_load @odd : !x
    %new = arith.mulf %old, %x : !x
    ml_program.global_store @odd = %new : !x
  } else {
    %unused = func.call @accumulate(%x) : (!x) -> !x
  }
  %odd = ml_program.global_load @odd : !x

  // A value from before a loop outlives the stores in it.
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %before = ml_program.global_load @looped : !x
  scf.for %i = %c0 to %c7 step %c1 {
    %old = ml_program.global_load @looped : !x
    %half = ml_program.global_load @half : !x
    %scaled = arith.mulf %old, %half : !x
    %added = arith.addf %scaled, %before : !x
    %new = math.sin %added : !x
    ml_program.global_store @looped = %new : !x
  }
  %looped = ml_program.global_load @looped : !x

  // The condition reads and writes state.
  scf.while : () -> () {
    %old = ml_program.global_load @trips : index
    %new = arith.addi %old, %c1 : index
    ml_program.global_store @trips = %new : index
    %rest = arith.remui %new, %c7 : index
    %goesOn = arith.cmpi ne, %rest, %c0 : index
    scf.condition(%goesOn)
  } do {
    %unused = func.call @accumulate(%x) : (!x) -> !x
    scf.yield
  }
  %trips = ml_program.global_load @trips : index
  %wide = arith.index_cast %trips : index to i64
  %count = tensor.from_elements %wide : tensor<i64>
  return %first, %second, %difference, %left, %odd, %before, %looped, %count
      : !x, !x, !x, !x, !x, !x, !x, tensor<i64>
}
