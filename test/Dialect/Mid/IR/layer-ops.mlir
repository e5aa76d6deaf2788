// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

!x = tensor<8x32xf16>
!w = tensor<32x32xf16>
!row = tensor<1x32xf16>

// CHECK-LABEL: @each
// CHECK: mid.rms_norm %arg0, %arg2 epsilon 2.500000e-01 : tensor<8x32xf16>, tensor<1x32xf16>
// CHECK: mid.squares %arg0 : tensor<8x32xf16> -> tensor<2x8x1xf32>
// CHECK: mid.rms_norm %arg0, %arg2, %{{.*}} epsilon 0.000000e+00 : {{.*}}, tensor<2x8x1xf32>
// CHECK: mid.joint_gemm %arg0, [%arg1, %arg1] : tensor<8x32xf16>, [{{.*}}] -> tensor<8x32xf32>, tensor<8x32xf32>
// CHECK: mid.joint_gemm %arg0, [%arg1, %arg1] biases(%arg2, %arg2 : {{.*}}) fp8_scale -4 :
func.func @each(%x: !x, %w: !w, %row: !row) {
  %0 = mid.rms_norm %x, %row epsilon 0.25 : !x, !row
  %1 = mid.squares %x : !x -> tensor<2x8x1xf32>
  %2 = mid.rms_norm %x, %row, %1 epsilon 0.0 : !x, !row, tensor<2x8x1xf32>
  %3:2 = mid.joint_gemm %x, [%w, %w] : !x, [!w, !w] -> tensor<8x32xf32>, tensor<8x32xf32>
  %4:2 = mid.joint_gemm %x, [%w, %w] biases(%row, %row : !row, !row) fp8_scale -4
      : !x, [!w, !w] -> !x, !x
  return
}

// -----

func.func @scale(%x: tensor<4x4xf16>) {
  // expected-error @+1 {{needs a row as its scale}}
  %0 = mid.rms_norm %x, %x epsilon 1.0 : tensor<4x4xf16>, tensor<4x4xf16>
  return
}

// -----

func.func @width(%x: tensor<1x6xf16>) {
  // expected-error @+1 {{needs rows whose width is a multiple of 4}}
  %0 = mid.rms_norm %x, %x epsilon 1.0 : tensor<1x6xf16>, tensor<1x6xf16>
  return
}

// -----

func.func @alone(%x: tensor<4x4xf16>) {
  // expected-error @+1 {{needs weights for each of two or more results, and a bias for each or for none}}
  %0 = mid.joint_gemm %x, [%x] : tensor<4x4xf16>, [tensor<4x4xf16>] -> tensor<4x4xf16>
  return
}

// -----

func.func @types(%x: tensor<4x4xf16>) {
  // expected-error @+1 {{must take [M, K] and [K, N] of one type to [M, N] of one type}}
  %0:2 = mid.joint_gemm %x, [%x, %x] : tensor<4x4xf16>, [tensor<4x4xf16>, tensor<4x4xf16>]
      -> tensor<4x4xf16>, tensor<4x4xf32>
  return
}

// -----

func.func @sums(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs F16 operands for F16 sums, and such sums for biases or an fp8_scale}}
  %0:2 = mid.joint_gemm %x, [%x, %x] : tensor<4x4xf32>, [tensor<4x4xf32>, tensor<4x4xf32>]
      -> tensor<4x4xf16>, tensor<4x4xf16>
  return
}

// -----

func.func @biases(%x: tensor<4x4xf16>) {
  // expected-error @+1 {{needs rows as its biases}}
  %0:2 = mid.joint_gemm %x, [%x, %x] biases(%x, %x : tensor<4x4xf16>, tensor<4x4xf16>)
      : tensor<4x4xf16>, [tensor<4x4xf16>, tensor<4x4xf16>] -> tensor<4x4xf16>, tensor<4x4xf16>
  return
}

// -----

func.func @fp8_scale(%x: tensor<4x4xf16>) {
  // expected-error @+1 {{needs an fp8_scale from -16 to 15}}
  %0:2 = mid.joint_gemm %x, [%x, %x] fp8_scale 16
      : tensor<4x4xf16>, [tensor<4x4xf16>, tensor<4x4xf16>] -> tensor<4x4xf16>, tensor<4x4xf16>
  return
}
