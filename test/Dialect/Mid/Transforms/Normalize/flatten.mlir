// RUN: tile-opt %s --mid-flatten --canonicalize | FileCheck %s

// CHECK-LABEL: @map
// CHECK-DAG: %[[X:.*]] = mid.view %arg0 <[4, 8] to [32]>
// CHECK-DAG: %[[ROW:.*]] = mid.view %arg1 <[1, 8] to [4, 8] at (d0, d1) -> (0, d1) to [32]>
// CHECK-DAG: %[[INDEX:.*]] = mid.iota 0 + [4, 8] by [1, 0] : tensor<32xi64>
// CHECK-DAG: %[[PRODUCT:.*]] = arith.muli %[[X]], %[[ROW]] : tensor<32xi64>
// CHECK: %[[SUM:.*]] = arith.addi %[[PRODUCT]], %[[INDEX]] : tensor<32xi64>
// CHECK: mid.view %[[SUM]] <[32] to [4, 8]>
func.func @map(%x: tensor<4x8xi64>, %row: tensor<1x8xi64>) -> tensor<4x8xi64> {
  %y = mid.map %x, %row : tensor<4x8xi64>, tensor<1x8xi64> -> tensor<4x8xi64> {
  ^bb0(%a: i64, %b: i64):
    %i = mid.index 0
    %product = arith.muli %a, %b : i64
    %sum = arith.addi %product, %i : i64
    mid.yield %sum : i64
  }
  return %y : tensor<4x8xi64>
}

// The terms leave the body, the sum is F32, and its start comes last.
// CHECK-LABEL: @sum
// CHECK: math.exp %{{.*}} : tensor<32xf16>
// CHECK: mid.reduce [16] from [0.000000e+00 : f32] %{{.*}} : tensor<2x16xf32> -> tensor<2x1xf32>
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.addf
// CHECK-NEXT: mid.yield
// CHECK: arith.addf %{{.*}} : tensor<2xf32>
// CHECK: arith.truncf %{{.*}} fastmath<contract> : tensor<2xf32> to tensor<2xf16>
func.func @sum(%x: tensor<2x4x4xf16>) -> tensor<2x1x1xf16> {
  %y = mid.reduce [4, 4] from [1.0 : f16] %x : tensor<2x4x4xf16> -> tensor<2x1x1xf16> {
  ^bb0(%a: f16, %total: f16):
    %term = math.exp %a : f16
    %next = arith.addf %total, %term : f16
    mid.yield %next : f16
  }
  return %y : tensor<2x1x1xf16>
}

// Steps on the state stay, but not the accumulator that the result ignores.
// CHECK-LABEL: @recurrence
// CHECK: math.exp %{{.*}} : tensor<32xf32>
// CHECK: mid.reduce [8] from [1.000000e+00 : f32]
// CHECK-NEXT: ^bb0
// CHECK-NEXT: math.sin
// CHECK-NEXT: arith.addf
// CHECK-NEXT: mid.yield
func.func @recurrence(%x: tensor<4x8xf32>) -> tensor<4x1xf32> {
  %y = mid.reduce [8] from [1.0 : f32, 0.0 : f32] %x : tensor<4x8xf32> -> tensor<4x1xf32> {
  ^bb0(%a: f32, %state: f32, %unused: f32):
    %term = math.exp %a : f32
    %bent = math.sin %state : f32
    %next = arith.addf %bent, %term : f32
    mid.yield %next, %term : f32, f32
  }
  return %y : tensor<4x1xf32>
}

// CHECK-LABEL: @cast
// CHECK-NEXT: arith.truncf %arg0 : tensor<4x8xf32> to tensor<4x8xf16>
func.func @cast(%x: tensor<4x8xf32>) -> tensor<4x8xf16> {
  %y = mid.cast %x : tensor<4x8xf32> -> tensor<4x8xf16>
  return %y : tensor<4x8xf16>
}

// CHECK-LABEL: func @bias
// CHECK:         %[[PRODUCT:.*]] = mid.gemm %arg0, %arg0 :
// CHECK:         mid.add %[[PRODUCT]], %arg1 {finite}
func.func @bias(%a: tensor<8x8xf16>, %b: tensor<1x8xf16>) -> tensor<8x8xf16> {
  %0 = mid.gemm %a, %a, %b : tensor<8x8xf16>, tensor<8x8xf16>, tensor<1x8xf16> -> tensor<8x8xf16>
  return %0 : tensor<8x8xf16>
}
