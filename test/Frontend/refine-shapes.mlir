// RUN: tile-opt %s --allow-unregistered-dialect --frontend-refine-shapes | FileCheck %s --implicit-check-not=?

!any = tensor<?xf32>

// CHECK-LABEL: @concat(
// CHECK-SAME: -> tensor<6xf32>
// CHECK-NEXT: tensor.concat dim(0) %arg1, %arg0
func.func @concat(%a: tensor<2xf32>, %b: tensor<4xf32>) -> !any {
  %x = tensor.cast %a : tensor<2xf32> to !any
  %y = tensor.cast %b : tensor<4xf32> to !any
  %joined = tensor.concat dim(0) %y, %x : (!any, !any) -> !any
  return %joined : !any
}

// CHECK-LABEL: @sizes(
// CHECK: math.exp %arg0 : tensor<6xf32>
// CHECK: tensor.reshape {{.*}} -> tensor<3x2xf32>
func.func @sizes(%a: tensor<6xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %x = tensor.cast %a : tensor<6xf32> to !any
  %y = math.exp %x : !any
  %size = tensor.dim %y, %c0 : !any
  %half = arith.divui %size, %c2 : index
  %shape = tensor.from_elements %half, %c2 : tensor<2xindex>
  %z = tensor.reshape %y(%shape) : (!any, tensor<2xindex>) -> tensor<?x?xf32>
  return %z : tensor<?x?xf32>
}

// CHECK-LABEL: @torch(
// CHECK-NEXT: "tm_tensor.sort"(%arg0) : (tensor<4xf32>) -> tensor<4xf32>
func.func @torch(%a: tensor<4xf32>) -> !any {
  %x = tensor.cast %a : tensor<4xf32> to !any
  %y = "tm_tensor.sort"(%x) : (!any) -> !any
  return %y : !any
}
