// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

!rows = tensor<16x16xf16, #mid.layout<[[16], [16]], row_major, tiles [0, 0], pad [16, 16] undefined>>
#weight = #mid.layout<[[16], [16]], weight 16, tiles [0, 0], pad [16, 16] undefined>
!left = tensor<16x16xf16, #mid.layout<[[16], [16]], left 16, tiles [0, 0], pad [1, 16] undefined>>
!parts = tensor<1x16x16xf16, #mid.layout<[[1], [16], [16]], left 16, tiles [0, 0, 0], pad [1, 1, 16] undefined>>
!indices = tensor<16x1xi32, #mid.layout<[[16], [1]], row_major, tiles [0, 0]>>
!row = tensor<1x16xf16, #mid.layout<[[1], [16]], row_major, tiles [0, 0]>>
!moments = tensor<1x16x2xf32, #mid.layout<[[1], [16], [2]], row_major, tiles [0, 0, 0]>>

// CHECK-LABEL: func @round_trip
func.func @round_trip(%host: tensor<256xf32>, %stack: tensor<3x16x16xf16>, %indices: !indices, %row: !row) {
  // CHECK: mid.upload %{{.*}} through <[256] to [16, 16]> :
  %rows = mid.upload %host through <[256] to [16, 16]> : tensor<256xf32> -> !rows
  // CHECK: mid.upload %{{.*}} members 3 fp8_scale -4 :
  %sequence = mid.upload %stack members 3 fp8_scale -4 : tensor<3x16x16xf16> -> tensor<16x16xf8E4M3FNUZ, #weight>
  // CHECK: mid.member
  %member = mid.member %sequence : tensor<16x16xf8E4M3FNUZ, #weight>
  // CHECK: mid.relayout
  %left = mid.relayout %rows : !rows -> !left
  // CHECK: mid.pack
  %packed = mid.pack %rows : !rows -> tensor<16x16xf16, #weight>
  // CHECK: mid.quantize %{{.*}} fp8_scale 2 :
  %narrow = mid.quantize %packed fp8_scale 2 : tensor<16x16xf16, #weight> -> tensor<16x16xf8E4M3FNUZ, #weight>
  // CHECK: mid.partial_gemm %{{.*}} interleaved :
  %parts = mid.partial_gemm %left, %packed interleaved : !left, tensor<16x16xf16, #weight> -> !parts
  // CHECK: mid.reduce_scatter
  %sum = mid.reduce_scatter %parts : !parts -> !left
  // CHECK: mid.partial_gather
  %picked = mid.partial_gather %rows, %indices : !rows, !indices -> !parts
  // CHECK: mid.moments
  %moments = mid.moments %rows : !rows -> !moments
  // CHECK: mid.normalize %{{.*}} epsilon 5.000000e-01 :
  %normal = mid.normalize %rows, %row, %row, %moments epsilon 0.5 : !rows, !row, !moments
  // CHECK: mid.download
  %result = mid.download %sum : !left -> tensor<256xf32>
  return
}

// -----

!a = tensor<4xf16>
func.func @f(%a: !a) {
  // expected-error@+1 {{needs a view from [4] to [8]}}
  %0 = mid.upload %a : !a -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<2x8xf16>
func.func @f(%a: !a) {
  // expected-error@+1 {{needs a source with one slice for each member}}
  %0 = mid.upload %a members 3 : !a -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<8xf16>
func.func @f(%a: !a) {
  // expected-error@+1 {{takes an fp8_scale exactly when its result is FP8}}
  %0 = mid.upload %a fp8_scale 0 : !a -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{needs a sequence from mid.upload}}
  %0 = mid.member %a : !a
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{must keep the number of elements}}
  %0 = mid.download %a : !a -> tensor<9xf16>
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0], copies 2 by 1>>
func.func @f(%a: !a) {
  // expected-error@+1 {{needs a layout without copies}}
  %0 = mid.download %a : !a -> tensor<8xf16>
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{needs a view from [8] to [2, 4]}}
  %0 = mid.relayout %a : !a -> tensor<2x4xf16, #mid.layout<[[2], [4]], row_major, tiles [0, 0]>>
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{must only turn row-major F16 shards into weight order}}
  %0 = mid.pack %a : !a -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{must only turn F16 elements into FP8}}
  %0 = mid.quantize %a fp8_scale 0 : !a -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<2x4xf16, #mid.layout<[[2], [4]], row_major, tiles [0, 0]>>
!b = tensor<3x4xf16, #mid.layout<[[3], [4]], row_major, tiles [0, 0]>>
func.func @f(%a: !a, %b: !b) {
  // expected-error@+1 {{has operands that cannot be multiplied}}
  %0 = mid.partial_gemm %a, %b : !a, !b -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<2x4xf16, #mid.layout<[[2], [4]], row_major, tiles [0, 0]>>
!b = tensor<4x4xf16, #mid.layout<[[4], [4]], row_major, tiles [0, 0]>>
func.func @f(%a: !a, %b: !b) {
  // expected-error@+1 {{must have a result of shape [1, 2, 4]}}
  %0 = mid.partial_gemm %a, %b : !a, !b -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<2x4xf16, #mid.layout<[[2], [4]], row_major, tiles [0, 0]>>
!b = tensor<4x4xf16, #mid.layout<[[4], [4]], row_major, tiles [0, 0]>>
func.func @f(%a: !a, %b: !b) {
  // expected-error@+1 {{must sum F16 or scaled FP8 in F16, or F16 or F32 in F32}}
  %0 = mid.partial_gemm %a, %b : !a, !b -> tensor<1x2x4xi32, #mid.layout<[[1], [2], [4]], row_major, tiles [0, 0, 0]>>
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{must drop the leading dimension of its operand}}
  %0 = mid.reduce_scatter %a : !a -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<2x8xf16, #mid.layout<[[2], [8]], row_major, tiles [0, 0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{needs one owner for each shard of its result}}
  %0 = mid.reduce_scatter %a : !a -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0], copies 2 by 1>>
  return
}

// -----

!a = tensor<2x8xf16, #mid.layout<[[2], [8]], row_major, tiles [0, 0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{needs more slices than stages}}
  %0 = mid.reduce_scatter %a stages 2 : !a -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
!b = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a, %b: !b) {
  // expected-error@+1 {{must take a matrix and a column of i32 indices to a stack of matrices}}
  %0 = mid.partial_gather %a, %b : !a, !b -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: tensor<2x8xf16>) -> !a {
  // expected-error@+1 {{gives a sequence, which only mid.member may use}}
  %0 = mid.upload %a members 2 : tensor<2x8xf16> -> !a
  return %0 : !a
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{needs at least two ops to fuse}}
  %0 = mid.fused -> !a {
    %1 = mid.gelu %a : !a -> !a
    mid.yield %1 : !a
  }
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{must yield one value, of its result's type}}
  %0 = mid.fused -> !a {
    %1 = mid.gelu %a : !a -> !a
    mid.yield %1, %1 : !a, !a
  }
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
func.func @f(%a: !a) {
  %0 = mid.fused -> !a {
    // expected-error@+1 {{is fused, and so must give one result, which only the next op uses}}
    %1 = mid.gelu %a : !a -> !a
    %2 = mid.add %1, %1 : !a, !a -> !a
    mid.yield %2 : !a
  }
  return
}

// -----

!a = tensor<8x8xf32, #mid.layout<[[8], [8]], row_major, tiles [0, 0]>>
!parts = tensor<1x8x8xf32, #mid.layout<[[1], [8], [8]], row_major, tiles [0, 0, 0]>>
func.func @f(%a: !a) {
  // expected-error@+1 {{needs F16 sums for a bias, and a bias in F16}}
  %0 = mid.partial_gemm %a, %a, %a : !a, !a, !a -> !parts
  return
}
