// RUN: tile-opt %s --split-input-file --mid-assign-shapes | FileCheck %s

// The map's one dimension is split as the GEMM's are, and so is its index.
// CHECK-LABEL: @follows_producer
// CHECK-NEXT: %[[H:.*]] = mid.gemm
// CHECK-NEXT: mid.map %[[H]] : tensor<2x4x8xf32> -> tensor<2x4x8xi64>
// CHECK-NEXT: ^bb0
// CHECK-NEXT: mid.index 0
// CHECK-NEXT: arith.constant 32
// CHECK: mid.index 1
// CHECK-NEXT: arith.constant 8
// CHECK: mid.index 2
// CHECK: mid.view %{{.*}} <[2, 4, 8] to [1, 64]>
func.func @follows_producer(%a: tensor<2x4x3xf32>, %b: tensor<2x3x8xf32>) -> tensor<1x64xi64> {
  %h = mid.gemm %a, %b : tensor<2x4x3xf32>, tensor<2x3x8xf32> -> tensor<2x4x8xf32>
  %flat = mid.view %h <[2, 4, 8] to [1, 64]> : tensor<2x4x8xf32> -> tensor<1x64xf32>
  %y = mid.map %flat : tensor<1x64xf32> -> tensor<1x64xi64> {
  ^bb0(%x: f32):
    %i = mid.index 1
    mid.yield %i : i64
  }
  return %y : tensor<1x64xi64>
}

// -----

// CHECK-LABEL: @bias
// CHECK-NEXT: %[[H:.*]] = mid.gemm
// CHECK-NEXT: %[[ROW:.*]] = mid.view %arg2 <[8] to [1, 8]>
// CHECK-NEXT: mid.gelu %[[H]], %[[ROW]] : tensor<4x8xf16>, tensor<1x8xf16>
func.func @bias(%x: tensor<4x3xf16>, %w: tensor<3x8xf16>, %row: tensor<8xf16>) -> tensor<32xf16> {
  %h = mid.gemm %x, %w : tensor<4x3xf16>, tensor<3x8xf16> -> tensor<4x8xf16>
  %flat = mid.view %h <[4, 8] to [32]> : tensor<4x8xf16> -> tensor<32xf16>
  %rows = mid.view %row <[8] to [4, 8] at (d0, d1) -> (d1) to [32]> : tensor<8xf16> -> tensor<32xf16>
  %sum = mid.add %flat, %rows : tensor<32xf16>, tensor<32xf16> -> tensor<32xf16>
  %y = mid.gelu %sum : tensor<32xf16> -> tensor<32xf16>
  return %y : tensor<32xf16>
}

// -----

// CHECK-LABEL: @rows
// CHECK-NEXT: %[[ONES:.*]] = mid.constant "splat0" = dense<1.000000e+00> : tensor<1x1x8xf16>
// CHECK-NEXT: %[[H:.*]] = mid.gemm
// CHECK-NEXT: mid.layernorm %[[H]], %[[ONES]], %[[ONES]]
func.func @rows(%a: tensor<2x4x3xf16>, %b: tensor<2x3x8xf16>) -> tensor<8x8xf16> {
  %ones = arith.constant dense<1.0> : tensor<1x8xf16>
  %h = mid.gemm %a, %b : tensor<2x4x3xf16>, tensor<2x3x8xf16> -> tensor<2x4x8xf16>
  %rows = mid.view %h <[2, 4, 8] to [8, 8]> : tensor<2x4x8xf16> -> tensor<8x8xf16>
  %y = mid.layernorm %rows, %ones, %ones epsilon 1.0e-6
      : tensor<8x8xf16>, tensor<1x8xf16>, tensor<1x8xf16> -> tensor<8x8xf16>
  return %y : tensor<8x8xf16>
}

// -----

// CHECK-LABEL: @carried
// CHECK: mid.repeat 3 carried(%[[H:.*]] = %{{.*}} : tensor<8x8xf16>)
// CHECK-NEXT: %[[NEXT:.*]] = mid.gelu %[[H]] : tensor<8x8xf16>
// CHECK-NEXT: mid.yield %[[NEXT]]
func.func @carried(%x: tensor<2x4x8xf16>) -> tensor<2x4x8xf16> {
  %y = mid.repeat 3 carried(%h = %x : tensor<2x4x8xf16>) {
    %next = mid.gelu %h : tensor<2x4x8xf16> -> tensor<2x4x8xf16>
    mid.yield %next : tensor<2x4x8xf16>
  }
  return %y : tensor<2x4x8xf16>
}
