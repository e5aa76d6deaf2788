// RUN: tile-opt %s --mid-assign-state | FileCheck %s

!t = tensor<1x2x8x4xf32>
!h = tensor<1x2x8x4xf16>
mid.global @cache : !t
mid.global @sum : !t
mid.global @exact : !t

// CHECK-LABEL: @narrow
func.func @narrow(%x: tensor<2x1x4xf32>, %y: tensor<1x1x4xf32>, %i: tensor<1x1x1xi32>)
    -> (!h, !h, !t) attributes {mid.narrow} {
  // CHECK: arith.truncf %arg0
  // CHECK: mid.store_at {{.*}} to [@cache] : {{.*}} into tensor<2x8x4xf16>
  mid.store_at %x at %i to [@cache] : tensor<2x1x4xf32>, tensor<1x1x1xi32> into tensor<2x8x4xf32>
  // An update of another shape goes through a value.
  // CHECK: mid.load [@cache] : tensor<2x8x4xf16>
  // CHECK: mid.update {{.*}} into tensor<1x16x4xf16>
  // CHECK: mid.store %{{.*}} to [@cache] : tensor<2x8x4xf16>
  mid.store_at %y at %i to [@cache] : tensor<1x1x4xf32>, tensor<1x1x1xi32> into tensor<1x16x4xf32>
  // CHECK: mid.load [@cache] : tensor<2x8x4xf16>
  %cache = mid.load [@cache] : !t
  %half = arith.truncf %cache : !t to !h
  // One reader needs F32.
  // CHECK: mid.load [@sum] : tensor<16x4xf32>
  %sum = mid.load [@sum] : !t
  %rounded = arith.truncf %sum : !t to !h
  return %half, %rounded, %sum : !h, !h, !t
}

// CHECK-LABEL: @kept
// CHECK: mid.load [@exact] : tensor<16x4xf32>
func.func @kept() -> !h {
  %exact = mid.load [@exact] : !t
  %half = arith.truncf %exact : !t to !h
  return %half : !h
}
