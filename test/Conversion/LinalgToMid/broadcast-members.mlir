// RUN: tile-opt %s --convert-linalg-to-mid | FileCheck %s
// RUN: tile-compile %s --tiles 2 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s

// Weights broadcast over the layers are invariant, and a bias broadcast over
// the rows is iterated as it was given.
// CHECK: %[[BIASES:.*]] = mid.view %arg2 <[3, 8] to [3, 1, 8]>
// CHECK: mid.repeat 3 carried(%[[H:.*]] = %arg0 : {{.*}}) iterated(%[[BIAS:[a-z0-9]*]] = %[[BIASES]] : tensor<3x1x8xf16>) {
// CHECK-NEXT: %[[Y:.*]] = mid.gemm %[[H]], %arg1
// CHECK-NEXT: mid.add %[[Y]], %[[BIAS]]

!x = tensor<8x8xf16>
!stack = tensor<3x8x8xf16>

func.func @main(%x: !x, %w: !x {mid.parameter}, %b: tensor<3x8xf16> {mid.parameter}) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %empty = tensor.empty() : !stack
  %ws = linalg.broadcast ins(%w : !x) outs(%empty : !stack) dimensions = [0]
  %bs = linalg.broadcast ins(%b : tensor<3x8xf16>) outs(%empty : !stack) dimensions = [1]
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> !x {
    %weights = tensor.extract_slice %ws[%i, 0, 0] [1, 8, 8] [1, 1, 1] : !stack to !x
    %bias = tensor.extract_slice %bs[%i, 0, 0] [1, 8, 8] [1, 1, 1] : !stack to !x
    %next = linalg.matmul ins(%h, %weights : !x, !x) outs(%bias : !x) -> !x
    scf.yield %next : !x
  }
  return %y : !x
}
