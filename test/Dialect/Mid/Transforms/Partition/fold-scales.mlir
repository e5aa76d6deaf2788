// RUN: tile-opt %s --mid-fold-scales --mid-simplify | FileCheck %s
// RUN: tile-opt %s --mid-fold-scales=beyond-norms=false --mid-simplify | FileCheck %s --check-prefix=NORMS

!m = tensor<8x8xf32>
!row = tensor<8xf32>
!all = tensor<64xf32>

// CHECK-LABEL: @gemm
// CHECK: %[[W:.*]] = arith.mulf
// CHECK: %[[MATRIX:.*]] = mid.view %[[W]]
// CHECK: mid.gemm %arg0, %[[MATRIX]]
// CHECK-NOT: arith.mulf
func.func @gemm(%x: !m, %w: !m {mid.parameter}, %variance: !row {mid.parameter}) -> !all {
  %epsilon = arith.constant dense<1.0e-5> : !row
  %safe = arith.addf %variance, %epsilon : !row
  %scale = math.rsqrt %safe : !row
  %scales = mid.view %scale <[8] to [8, 8] at (i, j) -> (j) to [64]> : !row -> !all
  %sums = mid.gemm %x, %w : !m, !m -> !m
  %flat = mid.view %sums <[8, 8] to [64]> : !m -> !all
  %y = arith.mulf %flat, %scales : !all
  return %y : !all
}

// The norm has its channels first, and the convolution last.
// CHECK-LABEL: @convolution
// CHECK: arith.mulf {{.*}} : tensor<48xf32>
// CHECK: mid.conv
// CHECK-NOT: arith.divf
// CHECK-NOT: arith.mulf
func.func @convolution(%x: tensor<2x6x2xf32>, %w: tensor<3x2x8xf32> {mid.parameter}, %variance: !row {mid.parameter}) -> !all {
  %epsilon = arith.constant dense<1.0e-5> : !row
  %safe = arith.addf %variance, %epsilon : !row
  %root = math.sqrt %safe : !row
  %roots = mid.view %root <[8] to [2, 8, 4] at (n, c, p) -> (c) to [64]> : !row -> !all
  %sums = mid.conv %x, %w outputs [4] strides [1] dilations [1] padding [0] : tensor<2x6x2xf32>, tensor<3x2x8xf32> -> !m
  %first = mid.view %sums <[8, 8] to [2, 8, 4] at (n, c, p) -> (n * 4 + p, c) to [64]> : !m -> !all
  %y = arith.divf %first, %roots : !all
  return %y : !all
}

// Without an epsilon, a dead channel could overflow the weights.
// CHECK-LABEL: @no_epsilon
// CHECK: mid.gemm %arg0, %arg1
func.func @no_epsilon(%x: !m, %w: !m {mid.parameter}, %variance: !row {mid.parameter}) -> !all {
  %scale = math.rsqrt %variance : !row
  %scales = mid.view %scale <[8] to [8, 8] at (i, j) -> (j) to [64]> : !row -> !all
  %sums = mid.gemm %x, %w : !m, !m -> !m
  %flat = mid.view %sums <[8, 8] to [64]> : !m -> !all
  %y = arith.mulf %flat, %scales : !all
  return %y : !all
}

// CHECK-LABEL: @residual
// CHECK: arith.mulf
// CHECK: mid.gemm
// CHECK-NOT: arith.mulf
// NORMS-LABEL: @residual
// NORMS: mid.gemm %arg0, %arg1
func.func @residual(%x: !m, %w: !m {mid.parameter}, %scale: !row {mid.parameter}, %skip: !all) -> !all {
  %scales = mid.view %scale <[8] to [8, 8] at (i, j) -> (j) to [64]> : !row -> !all
  %sums = mid.gemm %x, %w : !m, !m -> !m
  %flat = mid.view %sums <[8, 8] to [64]> : !m -> !all
  %branch = arith.mulf %flat, %scales : !all
  %y = arith.addf %branch, %skip : !all
  return %y : !all
}

// CHECK-LABEL: @by_rows
// CHECK: mid.gemm %arg0, %arg1
func.func @by_rows(%x: !m, %w: !m {mid.parameter}, %scale: !row {mid.parameter}, %skip: !all) -> !all {
  %scales = mid.view %scale <[8] to [8, 8] at (i, j) -> (i) to [64]> : !row -> !all
  %sums = mid.gemm %x, %w : !m, !m -> !m
  %flat = mid.view %sums <[8, 8] to [64]> : !m -> !all
  %branch = arith.mulf %flat, %scales : !all
  %y = arith.addf %branch, %skip : !all
  return %y : !all
}

// CHECK-LABEL: @shared_weights
// CHECK: mid.gemm %arg0, %arg1
func.func @shared_weights(%x: !m, %w: !m {mid.parameter}, %scale: !row {mid.parameter}, %skip: !all) -> (!all, !m) {
  %scales = mid.view %scale <[8] to [8, 8] at (i, j) -> (j) to [64]> : !row -> !all
  %sums = mid.gemm %x, %w : !m, !m -> !m
  %flat = mid.view %sums <[8, 8] to [64]> : !m -> !all
  %branch = arith.mulf %flat, %scales : !all
  %y = arith.addf %branch, %skip : !all
  return %y, %w : !all, !m
}

// CHECK-LABEL: @sums_from_bias
// CHECK: mid.gemm %arg0, %arg1, %arg2
func.func @sums_from_bias(%x: tensor<1x8xf16>, %w: tensor<8x8xf16> {mid.parameter}, %bias: tensor<1x8xf16> {mid.parameter},
                          %scale: tensor<8xf16> {mid.parameter}, %skip: tensor<8xf16>) -> tensor<8xf16> {
  %sums = mid.gemm %x, %w, %bias : tensor<1x8xf16>, tensor<8x8xf16>, tensor<1x8xf16> -> tensor<1x8xf16>
  %flat = mid.view %sums <[1, 8] to [8]> : tensor<1x8xf16> -> tensor<8xf16>
  %branch = arith.mulf %flat, %scale : tensor<8xf16>
  %y = arith.addf %branch, %skip : tensor<8xf16>
  return %y : tensor<8xf16>
}

// The queries' scale follows their bias, and the split into heads.
// CHECK-LABEL: @queries
// CHECK: arith.mulf %arg2
// CHECK: %[[W:.*]] = arith.mulf
// CHECK: %[[MATRIX:.*]] = mid.view %[[W]]
// CHECK: mid.gemm %arg0, %[[MATRIX]]
// CHECK-NOT: arith.mulf
// NORMS-LABEL: @queries
// NORMS: mid.gemm %arg0, %arg1
func.func @queries(%x: !m, %w: !m {mid.parameter}, %bias: !row {mid.parameter}) -> !all {
  %scale = arith.constant dense<0.125> : !all
  %biases = mid.view %bias <[8] to [8, 8] at (i, j) -> (j) to [64]> : !row -> !all
  %sums = mid.gemm %x, %w : !m, !m -> !m
  %flat = mid.view %sums <[8, 8] to [64]> : !m -> !all
  %biased = arith.addf %flat, %biases : !all
  %heads = mid.view %biased <[64] to [2, 8, 4] at (h, i, j) -> (i * 8 + h * 4 + j) to [64]> : !all -> !all
  %y = arith.mulf %heads, %scale : !all
  return %y : !all
}

// CHECK-LABEL: @divided
// CHECK: %[[W:.*]] = arith.mulf
// CHECK: %[[MATRIX:.*]] = mid.view %[[W]]
// CHECK: mid.gemm %arg0, %[[MATRIX]]
// CHECK-NOT: arith.divf
func.func @divided(%x: !m, %w: !m {mid.parameter}) -> !all {
  %root = arith.constant dense<12.0> : !all
  %sums = mid.gemm %x, %w : !m, !m -> !m
  %flat = mid.view %sums <[8, 8] to [64]> : !m -> !all
  %y = arith.divf %flat, %root : !all
  return %y : !all
}

// Larger weights could overflow.
// CHECK-LABEL: @growing
// CHECK: mid.gemm %arg0, %arg1
func.func @growing(%x: !m, %w: !m {mid.parameter}) -> !all {
  %scale = arith.constant dense<3.0> : !all
  %sums = mid.gemm %x, %w : !m, !m -> !m
  %flat = mid.view %sums <[8, 8] to [64]> : !m -> !all
  %y = arith.mulf %flat, %scale : !all
  return %y : !all
}

// Far smaller ones would lose digits.
// CHECK-LABEL: @tiny
// CHECK: mid.gemm %arg0, %arg1
func.func @tiny(%x: !m, %w: !m {mid.parameter}) -> !all {
  %scale = arith.constant dense<0.1> : !all
  %sums = mid.gemm %x, %w : !m, !m -> !m
  %flat = mid.view %sums <[8, 8] to [64]> : !m -> !all
  %once = arith.mulf %flat, %scale : !all
  %y = arith.mulf %once, %scale : !all
  return %y : !all
}
