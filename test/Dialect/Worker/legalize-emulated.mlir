// The cheap forms of f64, bf16 and FP8 ops. test/integration/arithmetic checks the numbers.

// RUN: tile-opt %s --worker-legalize-arithmetic | FileCheck %s

// CHECK-LABEL: @widen_bf16
// CHECK: %[[BITS:.*]] = arith.shli
// CHECK-NEXT: arith.bitcast %[[BITS]] : i32 to f32
// CHECK-NEXT: return
func.func @widen_bf16(%word: i32) -> f32 {
  %bits = arith.trunci %word : i32 to i16
  %x = arith.bitcast %bits : i16 to bf16
  %y = arith.extf %x : bf16 to f32
  return %y : f32
}

// A sign is in the high word.
// CHECK-LABEL: @negate
// CHECK-NOT: f64
// CHECK: arith.xori %arg0
// CHECK-NOT: f64
// CHECK: return
func.func @negate(%high: i32) -> i32 {
  %c32 = arith.constant 32 : i64
  %wide = arith.extui %high : i32 to i64
  %bits = arith.shli %wide, %c32 : i64
  %x = arith.bitcast %bits : i64 to f64
  %y = arith.negf %x : f64
  %result = arith.bitcast %y : f64 to i64
  %front = arith.shrui %result, %c32 : i64
  %word = arith.trunci %front : i64 to i32
  return %word : i32
}

// CHECK-LABEL: @add_bytes
// CHECK-NOT: f8E5M2
// CHECK: arith.addf {{.*}} : vector<2xf32>
// CHECK-NOT: f8E5M2
// CHECK: return
func.func @add_bytes(%x: vector<2xf32>) -> vector<2xf32> {
  %one = arith.constant dense<1.0> : vector<2xf8E5M2>
  %narrow = arith.truncf %x : vector<2xf32> to vector<2xf8E5M2>
  %sum = arith.addf %narrow, %one : vector<2xf8E5M2>
  %y = arith.extf %sum : vector<2xf8E5M2> to vector<2xf32>
  return %y : vector<2xf32>
}
