// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

!q = tensor<2x8x4xf16>
!k = tensor<2x4x6xf16>
!v = tensor<2x6x3xf16>
!y = tensor<2x8x3xf16>
!parts = tensor<1x2x8x3xf16>
!stats = tensor<1x2x2x8xf32>

// CHECK-LABEL: @each
// CHECK: mid.attention %arg0, %arg1, %arg2 scale 5.000000e-01 fp8_scale -4 causal [2, 4] strided<[0, 1], offset: 2> {guarded}
// CHECK: mid.attention %arg0, %arg1, %arg2 masks(%arg3 : tensor<2x1x6xf32>) scale 1.000000e+00 : {{.*}} {
// CHECK: mid.partial_attention %arg0, %arg1, %arg2 scale 1.000000e+00 : {{.*}} -> tensor<1x2x8x3xf16>, tensor<1x2x2x8xf32>
// CHECK: mid.join_attention {{.*}} divided
// CHECK: mid.merge_attention {{.*}} divided {guarded}
func.func @each(%q: !q, %k: !k, %v: !v, %mask: tensor<2x1x6xf32>) -> (!y, !y, !y) {
  %0 = mid.attention %q, %k, %v scale 0.5 fp8_scale -4 causal [2, 4] strided<[0, 1], offset: 2> {guarded}
      : !q, !k, !v -> !y
  %1 = mid.attention %q, %k, %v masks(%mask : tensor<2x1x6xf32>) scale 1.0 : !q, !k, !v -> !y {
  ^bb0(%score: f32, %m: f32):
    %sum = arith.addf %score, %m : f32
    mid.yield %sum : f32
  }
  %p, %s = mid.partial_attention %q, %k, %v scale 1.0 : !q, !k, !v -> !parts, !stats
  %both:2 = mid.join_attention %p, %s, %p, %s divided : !parts, !stats
  %2 = mid.merge_attention %both#0, %both#1 divided {guarded} : !parts, !stats -> !y
  return %0, %1, %2 : !y, !y, !y
}

// -----

func.func @binary_without_mask(%x: tensor<1x4x4xf16>) {
  // expected-error @+1 {{can be binary only with a mask and no body}}
  %0 = mid.attention %x, %x, %x scale 1.0 {binary}
      : tensor<1x4x4xf16>, tensor<1x4x4xf16>, tensor<1x4x4xf16> -> tensor<1x4x4xf16>
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{must take [B, Q, D], [B, D, K] and [B, K, N] to [B, Q, N]}}
  %0 = mid.attention %x, %x, %x scale 1.0 : !x, !x, !x -> tensor<1x4x5xf16>
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x, %m: tensor<1x2x4xf16>) {
  // expected-error @+1 {{cannot broadcast [1, 2, 4] to [1, 4, 4]}}
  %0 = mid.attention %x, %x, %x masks(%m : tensor<1x2x4xf16>) scale 1.0 : !x, !x, !x -> !x
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{needs a positive, finite scale}}
  %0 = mid.attention %x, %x, %x scale 0.0 : !x, !x, !x -> !x
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{needs an fp8_scale from -16 to 15}}
  %0 = mid.attention %x, %x, %x scale 1.0 fp8_scale 16 : !x, !x, !x -> !x
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{must sum FP8 products in f16}}
  %0 = mid.attention %x, %x, %x scale 1.0 fp8_scale 0 : !x, !x, !x -> tensor<1x4x4xf32>
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{needs causal extents that multiply to 4, and a stride for each}}
  %0 = mid.attention %x, %x, %x scale 1.0 causal [3] strided<[1]> : !x, !x, !x -> !x
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{has a causal offset or stride that is too large}}
  %0 = mid.attention %x, %x, %x scale 1.0 causal [4] strided<[?]> : !x, !x, !x -> !x
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{needs a body for anything but one f16 mask}}
  %0 = mid.attention %x, %x, %x masks(%x, %x : !x, !x) scale 1.0 : !x, !x, !x -> !x
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{can have at most 3 masks}}
  %0 = mid.attention %x, %x, %x masks(%x, %x, %x, %x : !x, !x, !x, !x) scale 1.0 : !x, !x, !x -> !x {
  ^bb0(%s: f16):
    mid.yield %s : f16
  }
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{needs a body that takes and yields a score in f16 or f32}}
  %0 = mid.attention %x, %x, %x scale 1.0 : !x, !x, !x -> !x {
  ^bb0(%s: i32):
    mid.yield %s : i32
  }
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x) {
  // expected-error @+1 {{needs an fp8_scale exactly if its values are FP8}}
  %0:2 = mid.partial_attention %x, %x, %x scale 1.0 fp8_scale 0
      : !x, !x, !x -> tensor<1x1x4x4xf16>, tensor<1x2x1x4xf32>
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x, %s: tensor<1x4x2xf32>) {
  // expected-error @+1 {{needs parts [R, B, Q, N] and statistics [R, 2, B, Q]}}
  %0:2 = mid.join_attention %x, %s, %x, %s : !x, tensor<1x4x2xf32>
  return
}

// -----

!x = tensor<1x4x4xf16>
func.func @invalid(%x: !x, %p: tensor<2x1x4x5xf16>, %s: tensor<2x2x1x4xf32>) {
  // expected-error @+1 {{must give the shape of one slice of its parts}}
  %0 = mid.merge_attention %p, %s : tensor<2x1x4x5xf16>, tensor<2x2x1x4xf32> -> !x
  return
}

// -----

!s = tensor<2x3x16xf32>
!v = tensor<2x16x4xf16>
!parts = tensor<2x2x3x4xf32>
!stats = tensor<2x2x3x2xf32>

// CHECK-LABEL: @few_queries
// CHECK: mid.mix %arg0, %arg1 guarded
// CHECK: %[[PARTS:.*]], %[[STATS:.*]] = mid.partial_mix %arg0, %arg1
// CHECK: mid.finish_mix %[[PARTS]], %[[STATS]] :
func.func @few_queries(%s: !s, %v: !v) {
  %0 = mid.mix %s, %v guarded : !s, !v -> tensor<2x3x4xf16>
  %parts, %stats = mid.partial_mix %s, %v : !s, !v -> !parts, !stats
  %1 = mid.finish_mix %parts, %stats : !parts, !stats -> tensor<2x3x4xf32>
  return
}

// -----

func.func @invalid(%s: tensor<2x3x16xf32>, %v: tensor<2x15x4xf16>) {
  // expected-error @+1 {{must take [B, Q, K] and [B, K, N] to [B, Q, N]}}
  %0 = mid.mix %s, %v : tensor<2x3x16xf32>, tensor<2x15x4xf16> -> tensor<2x3x4xf16>
  return
}

// -----

func.func @invalid(%p: tensor<2x1x3x4xf32>, %s: tensor<2x2x1x3xf32>) {
  // expected-error @+1 {{needs parts [R, B, Q, N] and statistics [R, B, Q, 2]}}
  %0 = mid.finish_mix %p, %s : tensor<2x1x3x4xf32>, tensor<2x2x1x3xf32> -> tensor<1x3x4xf16>
  return
}
