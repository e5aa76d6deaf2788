// RUN: tile-opt %s --frontend-lower-tosa | FileCheck %s

// CHECK-LABEL: @add
// CHECK: linalg.generic
// CHECK: arith.addf
// CHECK-NOT: tosa.
func.func @add(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = tosa.add %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @stays
// CHECK: tosa.custom
func.func @stays(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = tosa.custom %x {operator_name = "f", domain_name = "d", implementation_attrs = ""} : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
