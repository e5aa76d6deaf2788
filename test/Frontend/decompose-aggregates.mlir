// RUN: tile-opt %s --frontend-decompose-aggregates | FileCheck %s

// CHECK-LABEL: @softmax
// CHECK-NOT: linalg.softmax
// CHECK: math.exp
// CHECK: arith.divf
func.func @softmax(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<2x4xf32>) outs(%x : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

// CHECK-LABEL: @pack
// CHECK: tensor.expand_shape
// CHECK: linalg.transpose
func.func @pack(%x: tensor<4x6xf32>, %to: tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32> {
  %y = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [2, 3] into %to : tensor<4x6xf32> -> tensor<2x2x2x3xf32>
  return %y : tensor<2x2x2x3xf32>
}

// CHECK-LABEL: @dynamic
// CHECK: linalg.softmax
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.softmax dimension(0) ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
