// Loops that carry, swap and iterate several values give upstream's answer.

// RUN: tile-compile %s --tiles 4 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance 1e-4
// RUN: tile-compile %s --tiles 4 --precision=f16 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s

!x = tensor<6x8xf32>
func.func @main(%x: !x, %y: !x, %w: tensor<5x8x8xbf16> {mid.parameter}, %b: tensor<4x8xf32> {mid.parameter}) -> (!x, !x, !x, !x, !x) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %z = arith.constant dense<0.0> : !x
  %r:4 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %p = %y, %acc = %z, %old = %x) -> (!x, !x, !x, !x) {
    %m = tensor.extract_slice %w[%i, 0, 0] [1, 8, 8] [1, 1, 1] : tensor<5x8x8xbf16> to tensor<8x8xbf16>
    %v = tensor.extract_slice %b[%i, 0] [1, 8] [1, 1] : tensor<4x8xf32> to tensor<8xf32>
    %bb = linalg.broadcast ins(%v : tensor<8xf32>) outs(%z : !x) dimensions = [0]
    %n = linalg.matmul ins(%a, %m : !x, tensor<8x8xbf16>) outs(%bb : !x) -> !x
    %in = scf.for %j = %c0 to %c2 step %c1 iter_args(%h = %n) -> !x {
      %t = math.tanh %h : !x
      scf.yield %t : !x
    }
    %s = arith.addf %acc, %in : !x
    scf.yield %p, %in, %s, %a : !x, !x, !x, !x
  }
  %q:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %r#0, %k = %y) -> (!x, !x) {
    %t = arith.mulf %a, %k : !x
    scf.yield %t, %x : !x, !x
  }
  return %r#0, %r#1, %r#2, %r#3, %q#0 : !x, !x, !x, !x, !x
}
