// An inlined op that has no line of source gets that of its call.
// RUN: not tile-opt %s --mid-import 2>&1 | FileCheck %s

// CHECK: model.py:7:2: error: unsupported op 'stablehlo.cholesky'
func.func @main(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = call @library(%x) : (tensor<4x4xf32>) -> tensor<4x4xf32> loc("model.py":7:2)
  return %y : tensor<4x4xf32>
}

func.func private @library(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = "stablehlo.cholesky"(%x) : (tensor<4x4xf32>) -> tensor<4x4xf32> loc("cholesky")
  return %y : tensor<4x4xf32>
}
