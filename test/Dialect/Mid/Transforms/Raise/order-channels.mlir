// RUN: tile-opt %s --mid-order-channels --mid-simplify | FileCheck %s

!rows = tensor<6x4xf32>
!flat = tensor<24xf32>

// CHECK-LABEL: @between
// CHECK:      %[[CONV:.*]] = mid.conv
// CHECK-NEXT: %[[FLAT:.*]] = mid.view %[[CONV]] <[6, 4] to [24]>
// CHECK-NEXT: %[[TANH:.*]] = math.tanh %[[FLAT]]
// CHECK-NEXT: %[[IMAGES:.*]] = mid.view %[[TANH]] <[24] to [1, 6, 4]>
// CHECK-NEXT: mid.conv %[[IMAGES]]
func.func @between(%x: tensor<1x6x4xf32>, %w: tensor<3x4x4xf32>) -> !rows {
  %0 = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [1] : tensor<1x6x4xf32>, tensor<3x4x4xf32> -> !rows
  %1 = mid.view %0 <[6, 4] to [4, 6] at (d0, d1) -> (d1, d0) to [24]> : !rows -> !flat
  %2 = math.tanh %1 : !flat
  %3 = mid.view %2 <[24] to [1, 6, 4] at (d0, d1, d2) -> (d2 * 6 + d1)> : !flat -> tensor<1x6x4xf32>
  %4 = mid.conv %3, %w outputs [6] strides [1] dilations [1] padding [1] : tensor<1x6x4xf32>, tensor<3x4x4xf32> -> !rows
  return %4 : !rows
}

// CHECK-LABEL: @before
// CHECK:      %[[LAST:.*]] = mid.view %arg0 <[24] to [6, 4] at
// CHECK-NEXT: math.tanh %[[LAST]]
func.func @before(%x: !flat, %w: tensor<3x4x4xf32>) -> !rows {
  %0 = math.tanh %x : !flat
  %1 = mid.view %0 <[24] to [1, 6, 4] at (d0, d1, d2) -> (d2 * 6 + d1)> : !flat -> tensor<1x6x4xf32>
  %2 = mid.conv %1, %w outputs [6] strides [1] dilations [1] padding [1] : tensor<1x6x4xf32>, tensor<3x4x4xf32> -> !rows
  return %2 : !rows
}

// CHECK-LABEL: @after_a_gemm
// CHECK:      %[[GEMM:.*]] = mid.gemm
// CHECK-NEXT: %[[FLAT:.*]] = mid.view %[[GEMM]] <[6, 4] to [24]>
// CHECK-NEXT: math.tanh %[[FLAT]]
func.func @after_a_gemm(%x: tensor<1x6x4xf32>, %w: tensor<3x4x4xf32>, %v: tensor<4x4xf32>) -> !flat {
  %0 = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [1] : tensor<1x6x4xf32>, tensor<3x4x4xf32> -> !rows
  %1 = mid.gemm %0, %v : !rows, tensor<4x4xf32> -> !rows
  %2 = mid.view %1 <[6, 4] to [4, 6] at (d0, d1) -> (d1, d0) to [24]> : !rows -> !flat
  %3 = math.tanh %2 : !flat
  return %3 : !flat
}

// CHECK-LABEL: @no_window
// CHECK:      %[[FIRST:.*]] = mid.view %{{.*}} <[6, 4] to [4, 6] at
// CHECK-NEXT: math.tanh %[[FIRST]]
func.func @no_window(%x: !rows, %v: tensor<4x4xf32>) -> !flat {
  %0 = mid.gemm %x, %v : !rows, tensor<4x4xf32> -> !rows
  %1 = mid.view %0 <[6, 4] to [4, 6] at (d0, d1) -> (d1, d0) to [24]> : !rows -> !flat
  %2 = math.tanh %1 : !flat
  return %2 : !flat
}

// CHECK-LABEL: @classifier
// CHECK-DAG: %[[ROW:.*]] = mid.view %{{.*}} <[6, 4] to [1, 24]>
// CHECK-DAG: %[[TERMS:.*]] = mid.view %arg2 <[24, 5] to [6, 4, 5] at
// CHECK:     mid.gemm %[[ROW]], %[[TERMS]]
func.func @classifier(%x: tensor<1x6x4xf32>, %w: tensor<3x4x4xf32>, %v: tensor<24x5xf32> {mid.parameter}) -> tensor<1x5xf32> {
  %0 = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [1] : tensor<1x6x4xf32>, tensor<3x4x4xf32> -> !rows
  %1 = mid.view %0 <[6, 4] to [4, 6] at (d0, d1) -> (d1, d0) to [1, 24]> : !rows -> tensor<1x24xf32>
  %2 = mid.gemm %1, %v : tensor<1x24xf32>, tensor<24x5xf32> -> tensor<1x5xf32>
  return %2 : tensor<1x5xf32>
}

// Each row of the table has 4 channels of 3 pixels.
// CHECK-LABEL: @lines
// CHECK: %[[TABLE:.*]] = mid.view %{{.*}} <[6, 4] to [2, 12]>
// CHECK: %[[LINES:.*]] = mid.gather %[[TABLE]]
// CHECK: mid.view %[[LINES]] <[5, 12] to [5, 4, 3] at (d0, d1, d2) -> (d0, d1 + d2 * 4) to [5, 12]>
func.func @lines(%x: tensor<1x6x4xf32>, %w: tensor<3x4x4xf32>, %picks: tensor<5x1xi32>) -> tensor<5x12xf32> {
  %0 = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [1] : tensor<1x6x4xf32>, tensor<3x4x4xf32> -> !rows
  %1 = mid.view %0 <[6, 4] to [2, 4, 3] at (d0, d1, d2) -> (d0 * 3 + d2, d1) to [2, 12]> : !rows -> tensor<2x12xf32>
  %2 = mid.gather %1, %picks : tensor<2x12xf32>, tensor<5x1xi32> -> tensor<5x12xf32>
  return %2 : tensor<5x12xf32>
}
