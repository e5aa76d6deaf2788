// RUN: tile-opt %s --split-input-file --mid-raise --mid-simplify | FileCheck %s
// RUN: tile-opt %s --split-input-file --mid-raise --remarks-filter-missed=mid-raise -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHY --implicit-check-not=remark:

// CHECK-LABEL: @contraction
// CHECK-NEXT: %[[Y:.*]] = mid.gemm %arg0, %arg1 : {{.*}} -> tensor<5x4xf16>
// CHECK-NEXT: mid.view %[[Y]] <[5, 4] to [20]>
func.func @contraction(%x: tensor<5x8xf16>, %w: tensor<8x4xf16>) -> tensor<20xf16> {
  %xs = mid.view %x <[5, 8] to [5, 4, 8] at (i, j, k) -> (i, k) to [20, 8]> : tensor<5x8xf16> -> tensor<20x8xf16>
  %ws = mid.view %w <[8, 4] to [5, 4, 8] at (i, j, k) -> (k, j) to [20, 8]> : tensor<8x4xf16> -> tensor<20x8xf16>
  // In this order, both operands and the result would be transposed.
  %y = mid.contract %ws, %xs : tensor<20x8xf16>, tensor<20x8xf16> -> tensor<20xf16>
  return %y : tensor<20xf16>
}

// -----

// CHECK-LABEL: @sum_of_products
// CHECK-NEXT: mid.gemm %arg0, %arg1 : {{.*}} -> tensor<5x4xf32>
// CHECK-NOT: mid.reduce
func.func @sum_of_products(%x: tensor<5x8xf32>, %w: tensor<8x4xf32>) -> tensor<20x1xf32> {
  %xs = mid.view %x <[5, 8] to [5, 4, 8] at (i, j, k) -> (i, k) to [20, 8]> : tensor<5x8xf32> -> tensor<20x8xf32>
  %ws = mid.view %w <[8, 4] to [5, 4, 8] at (i, j, k) -> (k, j) to [20, 8]> : tensor<8x4xf32> -> tensor<20x8xf32>
  %products = arith.mulf %xs, %ws : tensor<20x8xf32>
  %y = mid.reduce [8] from [0.0 : f32] %products : tensor<20x8xf32> -> tensor<20x1xf32> {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    mid.yield %next : f32
  }
  return %y : tensor<20x1xf32>
}

// -----

// Weights that are copied across the batch stay one matrix.
// CHECK-LABEL: @copied_weights
// CHECK-NEXT: %[[X:.*]] = mid.view %arg0 <[2, 5, 8] to [10, 8]>
// CHECK-NEXT: mid.gemm %[[X]], %arg1 : {{.*}} -> tensor<10x4xf16>
func.func @copied_weights(%x: tensor<2x5x8xf16>, %w: tensor<8x4xf16>) -> tensor<2x5x4xf16> {
  %copies = mid.view %w <[8, 4] to [2, 8, 4] at (b, k, j) -> (k, j)> : tensor<8x4xf16> -> tensor<2x8x4xf16>
  %y = mid.gemm %x, %copies : tensor<2x5x8xf16>, tensor<2x8x4xf16> -> tensor<2x5x4xf16>
  return %y : tensor<2x5x4xf16>
}

// -----

// CHECK-LABEL: @weights_of_one_number
// CHECK: mid.gemm {{.*}} : tensor<10x8xf16>, tensor<8x4xf16> -> tensor<10x4xf16>
func.func @weights_of_one_number(%x: tensor<2x5x8xf16>) -> tensor<2x5x4xf16> {
  %w = arith.constant dense<0.5> : tensor<2x8x4xf16>
  %y = mid.gemm %x, %w : tensor<2x5x8xf16>, tensor<2x8x4xf16> -> tensor<2x5x4xf16>
  return %y : tensor<2x5x4xf16>
}

// -----

// CHECK-LABEL: @wide_accumulator
// CHECK-NEXT: mid.gemm %arg0, %arg1 : tensor<5x8xf16>, tensor<8x4xf16> -> tensor<5x4xf32>
func.func @wide_accumulator(%x: tensor<5x8xf16>, %w: tensor<8x4xf16>) -> tensor<5x4xf32> {
  %a = arith.extf %x : tensor<5x8xf16> to tensor<5x8xf32>
  %b = arith.extf %w : tensor<8x4xf16> to tensor<8x4xf32>
  %y = mid.gemm %a, %b : tensor<5x8xf32>, tensor<8x4xf32> -> tensor<5x4xf32>
  return %y : tensor<5x4xf32>
}

// -----

// The batch joins the columns, and the bias is added before the result moves.
// CHECK-LABEL: @bias_before_transpose
// CHECK: mid.gemm %arg0, {{.*}} -> tensor<5x8xf32>
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK-NEXT: %[[Y:.*]] = mid.view %[[SUM]]
// CHECK-NEXT: return %[[Y]]
func.func @bias_before_transpose(%w: tensor<5x3xf32>, %x: tensor<2x3x4xf32>, %b: tensor<5xf32>) -> tensor<2x5x4xf32> {
  %copies = mid.view %w <[5, 3] to [2, 5, 3] at (b, i, k) -> (i, k)> : tensor<5x3xf32> -> tensor<2x5x3xf32>
  %bias = mid.view %b <[5] to [2, 5, 4] at (b, i, j) -> (i)> : tensor<5xf32> -> tensor<2x5x4xf32>
  %product = mid.gemm %copies, %x : tensor<2x5x3xf32>, tensor<2x3x4xf32> -> tensor<2x5x4xf32>
  %y = arith.addf %product, %bias : tensor<2x5x4xf32>
  return %y : tensor<2x5x4xf32>
}

// -----

// CHECK-LABEL: @dot_products
// CHECK: arith.mulf {{.*}} : tensor<40xf32>
// CHECK: mid.reduce [8] from [0.000000e+00 : f32]
func.func @dot_products(%x: tensor<5x8xf16>, %y: tensor<5x8xf16>) -> tensor<5xf16> {
  // WHY: :[[@LINE+1]]:{{.*}} remark: [Missed] gemm {{.*}}it is a dot product
  %dots = mid.contract %x, %y : tensor<5x8xf16>, tensor<5x8xf16> -> tensor<5xf16>
  return %dots : tensor<5xf16>
}

// -----

// CHECK-LABEL: @depthwise
// CHECK-NOT: mid.gemm
// CHECK: mid.reduce [3]
func.func @depthwise(%x: tensor<2x8xf32>, %w: tensor<2x3xf32>) -> tensor<12xf32> {
  %windows = mid.view %x <[2, 8] to [2, 6, 3] at (c, i, k) -> (c, i + k) to [12, 3]> : tensor<2x8xf32> -> tensor<12x3xf32>
  %taps = mid.view %w <[2, 3] to [2, 6, 3] at (c, i, k) -> (c, k) to [12, 3]> : tensor<2x3xf32> -> tensor<12x3xf32>
  // WHY: :[[@LINE+1]]:{{.*}} remark: [Missed] gemm {{.*}} with sums of 3, and a GEMM pays from 32
  %y = mid.contract %windows, %taps : tensor<12x3xf32>, tensor<12x3xf32> -> tensor<12xf32>
  return %y : tensor<12xf32>
}
