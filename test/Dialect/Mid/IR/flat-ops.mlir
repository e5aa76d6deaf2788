// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @round_trip
// CHECK-NEXT: mid.iota -1 + [4, 8] by [1, 0] : tensor<32xi64>
// CHECK-NEXT: mid.extract %arg0[%0, %0] : tensor<4x8xf16> -> tensor<32xf16>
// CHECK-NEXT: mid.contract %arg0, %arg0 : tensor<4x8xf16>, tensor<4x8xf16> -> tensor<4xf32>
// CHECK-NEXT: mid.softmax %arg0 scale 5.000000e-01 guarded : tensor<4x8xf16>
// CHECK-NEXT: mid.assert %arg1, "bad" : tensor<4xi1>
func.func @round_trip(%x: tensor<4x8xf16>, %holds: tensor<4xi1>) {
  %i = mid.iota -1 + [4, 8] by [1, 0] : tensor<32xi64>
  %picked = mid.extract %x[%i, %i] : tensor<4x8xf16> -> tensor<32xf16>
  %sums = mid.contract %x, %x : tensor<4x8xf16>, tensor<4x8xf16> -> tensor<4xf32>
  %weights = mid.softmax %x scale 0.5 guarded : tensor<4x8xf16>
  mid.assert %holds, "bad" : tensor<4xi1>
  return
}

// -----

// expected-error @+1 {{needs a stride for each extent, and extents that multiply to its size}}
%i = mid.iota 0 + [4, 8] by [1, 0] : tensor<30xi64>

// -----

// expected-error @+1 {{'mid.iota' op}}
%i = mid.iota 0 + [4] by [4611686018427387904] : tensor<4xi64>

// -----

func.func @f(%x: tensor<4x8xf16>, %i: tensor<2xi64>) {
  // expected-error @+1 {{needs indices of its result's shape for each dimension of its source}}
  %y = mid.extract %x[%i] : tensor<4x8xf16> -> tensor<2xf16>
  return
}

// -----

func.func @f(%x: tensor<4x8xf16>) {
  // expected-error @+1 {{must take two of [N, K] to [N]}}
  %y = mid.contract %x, %x : tensor<4x8xf16>, tensor<4x8xf16> -> tensor<8xf16>
  return
}

// -----

func.func @f(%x: tensor<8xf16>) {
  // expected-error @+1 {{needs an input of rank 2 or more}}
  %y = mid.softmax %x scale 1.0 : tensor<8xf16>
  return
}

// -----

func.func @f(%x: tensor<4x8xf16>) {
  // expected-error @+1 {{needs a finite, positive scale}}
  %y = mid.softmax %x scale -1.0 : tensor<4x8xf16>
  return
}
