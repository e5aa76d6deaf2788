// A looped MLP is emitted once, and needs no patch. Its two carried values swap
// places, and it reads a value from outside the loop.
// RUN: tile-compile %s -o %t.ipuexe --tiles 24
// RUN: tile-run %t.ipuexe --random-inputs --check %s --calls 2 --report %t.json
// RUN: FileCheck %s < %t.json

// CHECK: "executions": 3
// CHECK: "repeat_patch_words": 0

!x = tensor<40x64xf16>
!h = tensor<40x96xf16>
func.func @main(%x: !x, %y: !x, %ups: tensor<3x64x96xf16> {mid.parameter},
                %downs: tensor<3x96x64xf16> {mid.parameter}) -> (!x, !x) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %no_h = arith.constant dense<0.0> : !h
  %no_x = arith.constant dense<0.0> : !x
  %outside = linalg.add ins(%x, %y : !x, !x) outs(%no_x : !x) -> !x
  %results:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %y) -> (!x, !x) {
    %up = tensor.extract_slice %ups[%i, 0, 0] [1, 64, 96] [1, 1, 1] : tensor<3x64x96xf16> to tensor<64x96xf16>
    %down = tensor.extract_slice %downs[%i, 0, 0] [1, 96, 64] [1, 1, 1] : tensor<3x96x64xf16> to tensor<96x64xf16>
    %h = linalg.matmul ins(%a, %up : !x, tensor<64x96xf16>) outs(%no_h : !h) -> !h
    %z = linalg.matmul ins(%h, %down : !h, tensor<96x64xf16>) outs(%b : !x) -> !x
    %next = linalg.add ins(%z, %outside : !x, !x) outs(%no_x : !x) -> !x
    scf.yield %next, %a : !x, !x
  }
  return %results#0, %results#1 : !x, !x
}
