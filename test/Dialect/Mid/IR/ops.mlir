// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s

!x = tensor<8x32xf16>
!row = tensor<1x32xf16>

// CHECK-LABEL: @sources
func.func @sources() -> (tensor<2x32xf16>, tensor<4xf16>) {
  // CHECK: mid.constant "w" : tensor<32xf16>
  %w = mid.constant "w" : tensor<32xf16>
  // CHECK: mid.constant "b" = dense<5.000000e-01> : tensor<32xf16>
  %b = mid.constant "b" = dense<0.5> : tensor<32xf16>
  // CHECK: mid.stack %0, %1 : tensor<32xf16> -> tensor<2x32xf16>
  %stack = mid.stack %w, %b : tensor<32xf16> -> tensor<2x32xf16>
  // CHECK: mid.view %0 <[32] to [4] at (d0) -> (d0 * 2 + 1)> : tensor<32xf16> -> tensor<4xf16>
  %odd = mid.view %w <[32] to [4] at (i) -> (2 * i + 1)> : tensor<32xf16> -> tensor<4xf16>
  return %stack, %odd : tensor<2x32xf16>, tensor<4xf16>
}

// CHECK-LABEL: @kernels
func.func @kernels(%x: !x, %w: tensor<32x32xf16>, %row: !row) -> tensor<8x32xbf16> {
  // CHECK: mid.gemm %arg0, %arg1 fp8_scale -4 : tensor<8x32xf16>, tensor<32x32xf16> -> tensor<8x32xf16>
  %0 = mid.gemm %x, %w fp8_scale -4 : !x, tensor<32x32xf16> -> !x
  // CHECK: mid.add %0, %arg2 :
  %1 = mid.add %0, %row : !x, !row -> !x
  // CHECK: mid.gelu %1, %arg2 : tensor<8x32xf16>, tensor<1x32xf16> -> tensor<8x32xf16>
  %2 = mid.gelu %1, %row : !x, !row -> !x
  // CHECK: mid.gelu %2 fp8_scale 3 : tensor<8x32xf16> -> tensor<8x32xf8E4M3FNUZ>
  %narrow = mid.gelu %2 fp8_scale 3 : !x -> tensor<8x32xf8E4M3FNUZ>
  // CHECK: mid.layernorm %2, %arg2, %arg2 epsilon 2.500000e-01 :
  %3 = mid.layernorm %2, %row, %row epsilon 0.25 : !x, !row, !row -> !x
  // CHECK: %values, %statistics = mid.softmax_exp %4 scale 1.250000e-01 :
  %4, %sums = mid.softmax_exp %3 scale 0.125 : !x -> !x, tensor<8x2xf32>
  // CHECK: mid.softmax_divide %values, %statistics :
  %5 = mid.softmax_divide %4, %sums : !x, tensor<8x2xf32> -> !x
  // CHECK: mid.cast %5 : tensor<8x32xf16> -> tensor<8x32xbf16>
  %6 = mid.cast %5 : !x -> tensor<8x32xbf16>
  return %6 : tensor<8x32xbf16>
}

// CHECK-LABEL: @general
func.func @general(%x: !x) -> tensor<4x1xf16> {
  // CHECK: mid.map -> tensor<4x1xi32> {
  // CHECK-NEXT: mid.index 0
  %rows = mid.map -> tensor<4x1xi32> {
    %i = mid.index 0
    %short = arith.trunci %i : i64 to i32
    mid.yield %short : i32
  }
  // CHECK: mid.gather %arg0, %0 : tensor<8x32xf16>, tensor<4x1xi32> -> tensor<4x32xf16>
  %picked = mid.gather %x, %rows : !x, tensor<4x1xi32> -> tensor<4x32xf16>
  // CHECK: mid.reduce [32] from [1.000000e+00 : f16] %1 : tensor<4x32xf16> -> tensor<4x1xf16> {
  %product = mid.reduce [32] from [1.0 : f16] %picked : tensor<4x32xf16> -> tensor<4x1xf16> {
  ^bb0(%element: f16, %total: f16):
    %next = arith.mulf %total, %element : f16
    mid.yield %next : f16
  }
  return %product : tensor<4x1xf16>
}

// CHECK-LABEL: @repeat
func.func @repeat(%x: !x, %stack: tensor<3x1x32xf16> {mid.parameter}) -> !x {
  // CHECK: mid.repeat 3 carried(%[[H:.*]] = %arg0 : tensor<8x32xf16>) iterated(%[[B:.*]] = %arg1 : tensor<3x1x32xf16>) {
  // CHECK-NEXT: mid.add %[[H]], %[[B]]
  %0 = mid.repeat 3 carried(%h = %x : !x) iterated(%bias = %stack : tensor<3x1x32xf16>) {
    %next = mid.add %h, %bias : !x, !row -> !x
    mid.yield %next : !x
  }
  // CHECK: mid.repeat 2 carried(%{{.*}} = %0 : tensor<8x32xf16>) {
  %1 = mid.repeat 2 carried(%h = %0 : !x) {
    %next = mid.add %h, %x : !x, !x -> !x
    mid.yield %next : !x
  }
  return %1 : !x
}
