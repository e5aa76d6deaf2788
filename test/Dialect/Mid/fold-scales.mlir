// RUN: tile-opt %s --mid-fold-scales --mid-simplify | FileCheck %s
// RUN: tile-opt %s --mid-fold-scales=residuals=false --mid-simplify | FileCheck %s --check-prefix=NORMS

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
