// RUN: tile-opt %s --allow-unregistered-dialect --frontend-drop-empty-tensors | FileCheck %s

!none = tensor<0x4xf32>
!x = tensor<4x4xf32>

// CHECK-LABEL: @product
// CHECK-NEXT: return %arg2
func.func @product(%a: tensor<4x0xf32>, %b: !none, %start: !x) -> !x {
  %c = math.exp %b : !none
  %y = linalg.matmul ins(%a, %c : tensor<4x0xf32>, !none) outs(%start : !x) -> !x
  return %y : !x
}

// CHECK-LABEL: @writes
// CHECK-NEXT: return %arg1
func.func @writes(%none: !none, %x: !x, %at: tensor<0x1xi32>) -> !x {
  %a = tensor.concat dim(0) %none, %x : (!none, !x) -> !x
  %b = tensor.insert_slice %none into %a[2, 0] [0, 4] [1, 1] : !none into !x
  %c = "tm_tensor.scatter"(%none, %at, %b) : (!none, tensor<0x1xi32>, !x) -> !x
  %d = "stablehlo.scatter"(%c, %at, %none) : (!x, tensor<0x1xi32>, !none) -> !x
  return %d : !x
}

// CHECK-LABEL: @pad
// CHECK-NEXT: tensor.generate
func.func @pad(%none: !none, %value: f32) -> !x {
  %y = tensor.pad %none low[1, 0] high[3, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : f32
  } : !none to !x
  return %y : !x
}

// CHECK-LABEL: @result
// CHECK-SAME: -> (tensor<i32> {tile.empty = tensor<0x4xf32>})
// CHECK-NEXT: arith.constant
// CHECK-NEXT: return
func.func @result(%x: !x) -> !none {
  %y = tensor.extract_slice %x[1, 0] [0, 4] [1, 1] : !x to !none
  %z = "stablehlo.sort"(%y) : (!none) -> !none
  return %z : !none
}
