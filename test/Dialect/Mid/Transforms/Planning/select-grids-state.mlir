// RUN: tile-opt %s --split-input-file --verify-diagnostics --mid-select-grids='tiles=4 finalists=1' \
// RUN:   --convert-mid-to-exchange | FileCheck %s

// The cache lies as the GEMM reads it, though that is through a transposition.
// CHECK-LABEL: func @in_place
// CHECK-NOT: from {{.*}} %state
// CHECK:     @update_{{[0-9]+}}(%state size
// CHECK-NOT: from {{.*}} %state
// CHECK:     @gemm_{{.*}} %state
// CHECK-NOT: from {{.*}} %state
mid.global @keys : tensor<2x512x32xf16>
func.func @in_place(%x: tensor<2x1x32xf16>, %at: tensor<1x1x1xi32>) -> tensor<2x1x512xf16> {
  mid.store_at %x at %at to [@keys] : tensor<2x1x32xf16>, tensor<1x1x1xi32> into tensor<2x512x32xf16>
  %keys = mid.load [@keys] : tensor<2x512x32xf16>
  %columns = mid.view %keys <[2, 512, 32] to [2, 32, 512] at (d0, d1, d2) -> (d0, d2, d1)>
      : tensor<2x512x32xf16> -> tensor<2x32x512xf16>
  %scores = mid.gemm %x, %columns : tensor<2x1x32xf16>, tensor<2x32x512xf16> -> tensor<2x1x512xf16>
  return %scores : tensor<2x1x512xf16>
}

// -----

mid.global @a : tensor<8xf32>
func.func @two_types(%x: tensor<2x4xf32>) -> tensor<1x8xf32> {
  // expected-note @+1 {{it is held otherwise here}}
  %old = mid.load [@a] : tensor<1x8xf32>
  // expected-error @+1 {{must hold @a in one type, and in one list of globals}}
  mid.store %x to [@a] : tensor<2x4xf32>
  return %old : tensor<1x8xf32>
}

// -----

mid.global @a : tensor<1x8xf32>
func.func @twice(%x: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %y = mid.repeat 2 carried(%h = %x : tensor<1x8xf32>) {
    // expected-error @+1 {{names a global twice}}
    %old = mid.load [@a, @a] : tensor<1x8xf32>
    mid.yield %old : tensor<1x8xf32>
  }
  return %y : tensor<1x8xf32>
}
