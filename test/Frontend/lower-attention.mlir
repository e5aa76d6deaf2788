// RUN: tile-opt %s --allow-unregistered-dialect --frontend-lower-attention | FileCheck %s

!q = tensor<2x3x16xf16>
!k = tensor<2x5x16xf16>

// CHECK-LABEL: @plain
// CHECK: arith.constant 2.500000e-01 : f16
// CHECK: linalg.batch_matmul {{.*}} -> tensor<2x3x5xf16>
// CHECK: %[[WEIGHTS:.*]] = linalg.softmax dimension(2)
// CHECK: linalg.batch_matmul ins(%[[WEIGHTS]], %arg2
func.func @plain(%q: !q, %k: !k, %v: !k) -> !q {
  %y = "tm_tensor.attention"(%q, %k, %v, %q) : (!q, !k, !k, !q) -> !q
  return %y : !q
}

// CHECK-LABEL: @masked
// CHECK: arith.select
// CHECK: arith.addf
// CHECK: arith.cmpf oeq
// CHECK: linalg.softmax
// CHECK: arith.select
// CHECK: linalg.batch_matmul
func.func @masked(%q: !q, %k: !k, %v: !k, %mask: tensor<2x1x5xi1>) -> !q {
  %y = "tm_tensor.attention"(%q, %k, %v, %mask, %q) : (!q, !k, !k, tensor<2x1x5xi1>, !q) -> !q
  return %y : !q
}

// CHECK-LABEL: @rounds_once
// CHECK: linalg.softmax {{.*}} -> tensor<1x2x4xf32>
// CHECK: arith.truncf
func.func @rounds_once(%x: tensor<1x2x4xbf16>, %k: tensor<1x4x4xbf16>) -> tensor<1x2x4xbf16> {
  %y = "tm_tensor.attention"(%x, %k, %k, %x) : (tensor<1x2x4xbf16>, tensor<1x4x4xbf16>, tensor<1x4x4xbf16>, tensor<1x2x4xbf16>) -> tensor<1x2x4xbf16>
  return %y : tensor<1x2x4xbf16>
}

// CHECK-LABEL: @shapes_disagree
// CHECK-NEXT: tm_tensor.attention
func.func @shapes_disagree(%q: !q, %k: !k) -> !q {
  %y = "tm_tensor.attention"(%q, %k, %q, %q) : (!q, !k, !q, !q) -> !q
  return %y : !q
}
