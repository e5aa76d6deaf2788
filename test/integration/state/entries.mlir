// Entry points share state, also where their layers roll, and inside a loop.

// RUN: tile-compile %s --entry fill,step,read --tiles 6 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --entry step --random-inputs --calls 3 --check %s
// RUN: tile-run %t.ipuexe --entry fill --random-inputs --calls 2 --check %s
// RUN: tile-run %t.ipuexe --entry read --random-inputs --check %s
// RUN: tile-compile %s --entry fill,step --tiles 6 --emit=exchange -o - | FileCheck %s

// CHECK:     exchange.buffer state members 3
// CHECK-NOT: exchange.buffer state
// CHECK:     exchange.case 0
// CHECK:       exchange.repeat 4
// CHECK:         exchange.repeat 3
// CHECK:     exchange.case 1
// CHECK:       exchange.repeat 3

!x = tensor<1x32xf32>
!w = tensor<32x32xf32>

ml_program.global private mutable @a(dense<0.5> : !x) : !x
ml_program.global private mutable @b(dense<0.25> : !x) : !x
ml_program.global private mutable @c(dense<-1.0> : !x) : !x

func.func private @layer(%x: !x, %w: !w, %old: !x) -> !x {
  %sum = linalg.matmul ins(%x, %w : !x, !w) outs(%old : !x) -> !x
  %y = math.tanh %sum : !x
  return %y : !x
}

func.func @step(%x: !x) -> !x {
  %u = arith.constant dense_resource<u> : !w
  %v = arith.constant dense_resource<v> : !w
  %w = arith.constant dense_resource<w> : !w
  %a = ml_program.global_load @a : !x
  %b = ml_program.global_load @b : !x
  %c = ml_program.global_load @c : !x
  %0 = call @layer(%x, %u, %a) : (!x, !w, !x) -> !x
  %1 = call @layer(%0, %v, %b) : (!x, !w, !x) -> !x
  %2 = call @layer(%1, %w, %c) : (!x, !w, !x) -> !x
  ml_program.global_store @a = %0 : !x
  ml_program.global_store @b = %1 : !x
  ml_program.global_store @c = %2 : !x
  return %2 : !x
}

func.func @fill(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %y = scf.for %i = %c0 to %c4 step %c1 iter_args(%h = %x) -> !x {
    %next = func.call @step(%h) : (!x) -> !x
    scf.yield %next : !x
  }
  return %y : !x
}

func.func @read() -> !x {
  %b = ml_program.global_load @b : !x
  return %b : !x
}
