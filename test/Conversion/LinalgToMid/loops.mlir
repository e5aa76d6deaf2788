// RUN: tile-opt %s --convert-linalg-to-mid='narrow parameters=1' | FileCheck %s

// What does not change is computed before the loop.
// CHECK: %[[INVARIANT:.*]] = mid.gemm
// CHECK: mid.repeat 3 carried(%[[H:.*]] = %{{.*}} : tensor<8x8xf16>) iterated(%[[MEMBER:.*]] = %arg1 :
// CHECK-NEXT: %[[W:.*]] = mid.cast %[[MEMBER]]
// CHECK-NEXT: %[[Y:.*]] = mid.gemm %[[H]], %[[W]]
// CHECK-NEXT: mid.add %[[Y]], %[[INVARIANT]]

!x = tensor<8x8xf32>

func.func @main(%x: !x, %stack: tensor<3x8x8xf32>) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> !x {
    %w = tensor.extract_slice %stack[%i, 0, 0] [1, 8, 8] [1, 1, 1] : tensor<3x8x8xf32> to !x
    %square = linalg.matmul ins(%x, %x : !x, !x) outs(%zero : !x) -> !x
    %next = linalg.matmul ins(%h, %w : !x, !x) outs(%square : !x) -> !x
    scf.yield %next : !x
  }
  return %y : !x
}
