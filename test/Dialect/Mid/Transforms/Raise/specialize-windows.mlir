// RUN: tile-opt %s --mid-specialize-windows=tiles=1 | FileCheck %s
// RUN: tile-opt %s --mid-specialize-windows | FileCheck %s --check-prefix=TINY

// TINY-NOT: mid.conv

!images = tensor<1x6x4xf32>

// CHECK-LABEL: @depthwise
// CHECK: mid.pool %arg0, %{{.*}} taps [3] strides [1] dilations [1] padding [1] : tensor<1x6x4xf32>, tensor<3x4xf32>
func.func @depthwise(%x: !images, %w: tensor<3x1x4xf32>) -> tensor<6x4xf32> {
  %y = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [1] : !images, tensor<3x1x4xf32> -> tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// CHECK-LABEL: @patches
// CHECK: mid.gemm {{.*}} : tensor<3x8xf32>, tensor<8x5xf32> -> tensor<3x5xf32>
func.func @patches(%x: !images, %w: tensor<2x4x5xf32>) -> tensor<3x5xf32> {
  %y = mid.conv %x, %w outputs [3] strides [2] dilations [1] padding [0] : !images, tensor<2x4x5xf32> -> tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}

// CHECK-LABEL: @widened
// CHECK: mid.conv {{.*}} : tensor<1x32x4xf16>, tensor<3x4x5xf16> -> tensor<30x5xf32>
func.func @widened(%x: tensor<1x32x4xf16>, %w: tensor<3x4x5xf16>) -> tensor<30x5xf32> {
  %a = arith.extf %x : tensor<1x32x4xf16> to tensor<1x32x4xf32>
  %b = arith.extf %w : tensor<3x4x5xf16> to tensor<3x4x5xf32>
  %y = mid.conv %a, %b outputs [30] strides [1] dilations [1] padding [0] : tensor<1x32x4xf32>, tensor<3x4x5xf32> -> tensor<30x5xf32>
  return %y : tensor<30x5xf32>
}

// CHECK-LABEL: @sum_of_pixels
// CHECK: mid.pool {{.*}} taps [50] strides [50] {{.*}} : tensor<1x100x5xf32> -> tensor<1x2x5xf32>
// CHECK: mid.pool {{.*}} taps [2] strides [2] {{.*}} -> tensor<1x1x5xf32>
func.func @sum_of_pixels(%x: tensor<1x102x4xf32>, %w: tensor<3x4x5xf32>) -> tensor<5x1xf32> {
  %y = mid.conv %x, %w outputs [100] strides [1] dilations [1] padding [0] : tensor<1x102x4xf32>, tensor<3x4x5xf32> -> tensor<100x5xf32>
  %first = mid.view %y <[100, 5] to [5, 100] at (d0, d1) -> (d1, d0)> : tensor<100x5xf32> -> tensor<5x100xf32>
  %sums = mid.reduce [100] from [0.0 : f32] %first : tensor<5x100xf32> -> tensor<5x1xf32> {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    mid.yield %next : f32
  }
  return %sums : tensor<5x1xf32>
}
