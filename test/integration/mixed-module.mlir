// A model may mix mid with linalg, and share its module with other functions.
// RUN: tile-opt %s --convert-linalg-to-mid=narrow | FileCheck %s --implicit-check-not=@activate
// RUN: tile-compile %s --tiles 4 -o %t.ipuexe
// RUN: %python -c "import numpy as np; x = np.arange(32, dtype='f4').reshape(4, 8) / 32; np.save('%t.x.npy', x)"
// RUN: tile-run %t.ipuexe --input %t.x.npy --output %t.y.npy
// RUN: %python -c "import numpy as np; x = np.load('%t.x.npy'); \
// RUN:   np.testing.assert_allclose(np.load('%t.y.npy'), -np.tanh(x @ x.T) ** 2, rtol=1e-5)"

// CHECK: module attributes {mid.entry = @main}
// CHECK-LABEL: func.func @unrelated(%arg0: tensor<4xf32>, %arg1: f32)
// CHECK-NEXT: arith.constant dense<1.000000e+00>
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: return
func.func @unrelated(%x: tensor<4xf32>, %number: f32) -> tensor<4xf32> {
  %one = arith.constant dense<1.0> : tensor<4xf32>
  %same = arith.mulf %x, %one : tensor<4xf32>
  %filled = linalg.fill ins(%number : f32) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %y = linalg.exp ins(%same : tensor<4xf32>) outs(%filled : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

!square = tensor<4x4xf32>
func.func private @activate(%x: !square) -> !square {
  %y = linalg.tanh ins(%x : !square) outs(%x : !square) -> !square
  return %y : !square
}

// The callee's step, the map's and linalg's fuse into one body.
// CHECK-LABEL: func.func @main
// CHECK: mid.gemm
// CHECK-NEXT: mid.map
// CHECK: math.tanh
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.negf
// CHECK-NEXT: mid.yield
func.func @main(%x: tensor<4x8xf32>) -> !square {
  %into = tensor.empty() : tensor<8x4xf32>
  %turned = linalg.transpose ins(%x : tensor<4x8xf32>) outs(%into : tensor<8x4xf32>) permutation = [1, 0]
  %product = mid.gemm %x, %turned : tensor<4x8xf32>, tensor<8x4xf32> -> !square
  %bent = func.call @activate(%product) : (!square) -> !square
  %squared = mid.map %bent : !square -> !square {
  ^bb0(%a: f32):
    %b = arith.mulf %a, %a : f32
    mid.yield %b : f32
  }
  %y = linalg.negf ins(%squared : !square) outs(%squared : !square) -> !square
  return %y : !square
}
