// RUN: tile-opt %s --split-input-file --mid-hoist-parameters=tiles=1 | FileCheck %s

// CHECK:      mid.recipe {
// CHECK-NEXT:   %[[P:.*]] = mid.argument 1 "table"
// CHECK-NEXT:   %[[E:.*]] = math.exp %[[P]]
// CHECK-NEXT:   mid.provide "computed0 from table" = %[[E]]
// CHECK-LABEL: @arithmetic
// CHECK-NEXT: %[[C:.*]] = mid.constant "computed0 from table" : tensor<8xf32>
// CHECK-NEXT: arith.addf %arg0, %[[C]]
!v = tensor<8xf32>
func.func @arithmetic(%x: !v, %p: !v {mid.parameter, mid.name = "table"}) -> !v {
  %e = math.exp %p : !v
  %y = arith.addf %x, %e : !v
  return %y : !v
}

// -----

// CHECK:      mid.recipe {
// CHECK:        mid.contract {{.*}} : tensor<64x2xf32>, tensor<64x2xf32> -> tensor<64xf32>
// CHECK-LABEL: @product
// CHECK-NEXT: %[[C:.*]] = mid.constant
// CHECK-NEXT: mid.gemm %arg0, %[[C]]
!m = tensor<8x8xf32>
func.func @product(%x: !m, %a: tensor<8x2xf32> {mid.parameter}, %b: tensor<2x8xf32> {mid.parameter}) -> !m {
  %w = mid.gemm %a, %b : tensor<8x2xf32>, tensor<2x8xf32> -> !m
  %y = mid.gemm %x, %w : !m, !m -> !m
  return %y : !m
}

// -----

// This product would take too much more memory than its factors.
// CHECK-NOT: mid.recipe
// CHECK-LABEL: @too_large
// CHECK-NEXT: mid.gemm %arg1, %arg2
!m = tensor<128x128xf32>
func.func @too_large(%x: !m, %a: tensor<128x2xf32> {mid.parameter}, %b: tensor<2x128xf32> {mid.parameter}) -> !m {
  %w = mid.gemm %a, %b : tensor<128x2xf32>, tensor<2x128xf32> -> !m
  %y = mid.gemm %x, %w : !m, !m -> !m
  return %y : !m
}

// -----

// CHECK-NOT: mid.recipe
// CHECK-LABEL: @indices
// CHECK: arith.sitofp
!v = tensor<8xf32>
func.func @indices(%x: !v) -> !v {
  %i = mid.iota 0 + [8] by [1] : tensor<8xi32>
  %f = arith.sitofp %i : tensor<8xi32> to !v
  %y = arith.addf %x, %f : !v
  return %y : !v
}

// -----

// CHECK:      mid.recipe {
// CHECK:        math.exp {{.*}} : tensor<24xf32>
// CHECK-LABEL: @members
// CHECK:      mid.constant "computed0 from arg1" : tensor<3x8xf32>
// CHECK-NOT:  math.exp
!v = tensor<8xf32>
func.func @members(%x: !v, %all: tensor<3x8xf32> {mid.parameter}) -> !v {
  %y = mid.repeat 3 carried(%h = %x : !v) iterated(%p = %all : tensor<3x8xf32>) {
    %e = math.exp %p : !v
    %next = arith.addf %h, %e : !v
    mid.yield %next : !v
  }
  return %y : !v
}

// -----

// CHECK:      mid.recipe {
// CHECK:        mid.assert %{{.*}}, "{{.*}}hoist-parameters.mlir{{.*}}: not allowed"
// CHECK-LABEL: @assertion
// CHECK-NEXT: return
func.func @assertion(%allowed: tensor<8xi1> {mid.parameter}) {
  mid.assert %allowed, "not allowed" : tensor<8xi1>
  return
}
