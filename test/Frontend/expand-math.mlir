// RUN: tile-opt %s --frontend-expand-math | FileCheck %s

// CHECK-LABEL: @fma
// CHECK-COUNT-3: arith.extf
// CHECK-NEXT: arith.mulf {{.*}} : f32
// CHECK-NEXT: arith.addf
// CHECK-NEXT: arith.truncf
func.func @fma(%x: f16) -> f16 {
  %y = math.fma %x, %x, %x : f16
  return %y : f16
}

// CHECK-LABEL: @clamp
// CHECK-NEXT: %[[BELOW:.*]] = arith.minimumf %arg0, %arg2
// CHECK-NEXT: arith.maximumf %[[BELOW]], %arg1
func.func @clamp(%x: f32, %low: f32, %high: f32) -> f32 {
  %y = math.clampf %x to [%low, %high] : f32
  return %y : f32
}

// CHECK-LABEL: @powers
// CHECK: %[[THREE:.*]] = arith.constant 3.0
// CHECK-NEXT: math.powf %arg0, %[[THREE]]
// CHECK: math.copysign
// CHECK-NEXT: arith.select
func.func @powers(%x: f32, %n: i32) -> (f32, f32) {
  %three = arith.constant 3 : i32
  %known = math.fpowi %x, %three : f32, i32
  %unknown = math.fpowi %x, %n : f32, i32
  return %known, %unknown : f32, f32
}

// CHECK-LABEL: @classes
// CHECK: arith.cmpf olt
// CHECK: arith.cmpf oeq
// CHECK: arith.cmpf uno
func.func @classes(%x: tensor<4xf32>) -> (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) {
  %finite = math.isfinite %x : tensor<4xf32>
  %infinite = math.isinf %x : tensor<4xf32>
  %nan = math.isnan %x : tensor<4xf32>
  return %finite, %infinite, %nan : tensor<4xi1>, tensor<4xi1>, tensor<4xi1>
}

// CHECK-LABEL: @apply
// CHECK: arith.floordivsi
// CHECK: arith.muli
// CHECK: arith.subi
func.func @apply(%i: index) -> index {
  %j = affine.apply affine_map<(i) -> (i mod 3)>(%i)
  return %j : index
}

// CHECK-LABEL: @dividing_map
// CHECK: %[[HALF:.*]] = arith.floordivsi
// CHECK-NEXT: %[[ELEMENT:.*]] = tensor.extract %arg0[%[[HALF]]]
// CHECK-NEXT: linalg.yield %[[ELEMENT]]
func.func @dividing_map(%x: tensor<4xf32>, %into: tensor<8xf32>) -> tensor<8xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%into : tensor<8xf32>) {
  ^bb0(%a: f32, %unused: f32):
    linalg.yield %a : f32
  } -> tensor<8xf32>
  return %y : tensor<8xf32>
}
