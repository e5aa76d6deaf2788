// RUN: tile-opt %s --mid-promote-types --verify-diagnostics
// RUN: not tile-opt %s --mid-promote-types=demote-f64 2>&1 | FileCheck %s

func.func @functions(%x: tensor<4xf64>) -> tensor<4xf64> {
  // CHECK: :[[@LINE+1]]:{{.*}} error: 1.000000e+300 : f64 overflows F32, in which it is computed
  %huge = arith.constant dense<1.0e300> : tensor<4xf64>
  // expected-error @below {{'math.exp' is not implemented in f64; --precision=f32 computes f64 in F32}}
  %a = math.exp %x : tensor<4xf64>
  // expected-error @below {{'math.powf' is not implemented in f64}}
  %b = math.powf %a, %huge : tensor<4xf64>
  // expected-note @below {{also here}}
  %c = math.exp %b : tensor<4xf64>
  return %c : tensor<4xf64>
}
