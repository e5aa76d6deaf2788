// RUN: tile-opt %s --mid-raise-attention --remarks-filter-missed=mid-raise 2> %t | FileCheck %s
// RUN: sort %t | FileCheck %s --check-prefix=MISSED --implicit-check-not='[Missed]'

!x = tensor<2x8x8xf16>
!wide = tensor<2x8x8xf32>
!stats = tensor<2x8x2xf32>

// The values' projection lies between the two products, and keeps its place among the grids.
// CHECK-LABEL: @plain
// CHECK-NEXT: %[[V:.*]] = mid.gemm %arg2, %arg2 {mid.gemm_numbers = array<i64: 1>}
// CHECK-NEXT: %[[Y:.*]] = mid.attention %arg0, %arg1, %[[V]] scale 5.000000e-01 {guarded, mid.gemm_numbers = array<i64: 0, 2>}
// CHECK-NEXT: return %[[Y]]
func.func @plain(%q: !x, %k: !x, %h: !x) -> !x {
  %s = mid.gemm %q, %k : !x, !x -> !x
  %e, %t = mid.softmax_exp %s scale 0.5 {guarded} : !x -> !x, !stats
  %p = mid.softmax_divide %e, %t : !x, !stats -> !x
  %v = mid.gemm %h, %h : !x, !x -> !x
  %y = mid.gemm %p, %v : !x, !x -> !x
  return %y : !x
}

// A mask loses the extents along which it only repeats.
// CHECK-LABEL: @padded_fp8
// CHECK-NEXT: %[[M:.*]] = mid.view %arg3 <[2, 8] to [2, 1, 8]>
// CHECK-NEXT: mid.attention %arg0, %arg1, %arg2 masks(%[[M]] : tensor<2x1x8xf16>) scale 1.000000e+00 fp8_scale -4 {hiding,
// CHECK-NEXT: return
func.func @padded_fp8(%q: !x, %k: !x, %v: !x, %padding: tensor<2x8xf16>) -> !x {
  %s = mid.gemm %q, %k : !x, !x -> !x
  %m = mid.view %padding <[2, 8] to [2, 8, 8] at (h, q, k) -> (h, k)> : tensor<2x8xf16> -> !x
  %masked = mid.add %s, %m {hiding} : !x, !x -> !x
  %e, %t = mid.softmax_exp %masked scale 1.0 : !x -> !x, !stats
  %mixed = mid.gemm %e, %v fp8_scale -4 : !x, !x -> !x
  %y = mid.softmax_divide %mixed, %t : !x, !stats -> !x
  return %y : !x
}

// Two heads share their keys. With the mask gone, the factor joins the scale.
// CHECK-LABEL: @causal
// CHECK-NEXT: mid.attention %arg0, %arg1, %arg2 scale 2.500000e-01 causal [2, 4] strided<[0, 1], offset: 3>
// CHECK-NEXT: return
func.func @causal(%q: !x, %k: !x, %v: !x) -> !x {
  %late = mid.map -> tensor<1x1x4x8xi1> {
    %row = mid.index 2
    %key = mid.index 3
    %cached = arith.constant 4 : i64
    %distance = arith.subi %key, %row : i64
    %is_late = arith.cmpi sge, %distance, %cached : i64
    mid.yield %is_late : i1
  }
  %s = mid.gemm %q, %k : !x, !x -> !x
  %heads = mid.view %s <[2, 8, 8] to [2, 2, 4, 8]> : !x -> tensor<2x2x4x8xf16>
  %masked = mid.map %late, %heads : tensor<1x1x4x8xi1>, tensor<2x2x4x8xf16> -> tensor<2x2x4x8xf16> {
  ^bb0(%is_late: i1, %score: f16):
    %four = arith.constant 4.0 : f16
    %lowest = arith.constant -65504.0 : f16
    %scaled = arith.divf %score, %four : f16
    %y = arith.select %is_late, %lowest, %scaled : f16
    mid.yield %y : f16
  }
  %rows = mid.view %masked <[2, 2, 4, 8] to [2, 8, 8]> : tensor<2x2x4x8xf16> -> !x
  %e, %t = mid.softmax_exp %rows scale 1.0 : !x -> !x, !stats
  %p = mid.softmax_divide %e, %t : !x, !stats -> !x
  %y = mid.gemm %p, %v : !x, !x -> !x
  return %y : !x
}

// A late key that scores -10 still counts, so the positions become masks.
// CHECK-LABEL: @weakly_hidden
// CHECK: mid.attention {{.*}} masks({{.*}} : tensor<1x8x1xi32>, tensor<1x1x8xi32>) scale 1.000000e+00 {
// CHECK: arith.select
func.func @weakly_hidden(%q: !x, %k: !x, %v: !x) -> !x {
  %s = mid.gemm %q, %k : !x, !x -> !x
  %masked = mid.map %s : !x -> !x {
  ^bb0(%score: f16):
    %row = mid.index 1
    %key = mid.index 2
    %low = arith.constant -10.0 : f16
    %is_seen = arith.cmpi sle, %key, %row : i64
    %y = arith.select %is_seen, %score, %low : f16
    mid.yield %y : f16
  }
  %e, %t = mid.softmax_exp %masked scale 1.0 : !x -> !x, !stats
  %p = mid.softmax_divide %e, %t : !x, !stats -> !x
  %y = mid.gemm %p, %v : !x, !x -> !x
  return %y : !x
}

// F32 scores need not be measured from their top, since the op does that itself.
// CHECK-LABEL: @wide_bias
// CHECK-NEXT: mid.attention %arg0, %arg1, %arg2 masks(%arg3 : tensor<2x8x8xf32>)
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK-NEXT: mid.yield %[[SUM]] : f32
func.func @wide_bias(%q: !x, %k: !x, %v: !x, %bias: !wide) -> !x {
  %s = mid.gemm %q, %k : !x, !x -> !wide
  %top = mid.reduce [8] from [-3.4e38 : f32] %s, %bias : !wide, !wide -> tensor<2x8x1xf32> {
  ^bb0(%score: f32, %b: f32, %held: f32):
    %sum = arith.addf %score, %b : f32
    %next = arith.maximumf %held, %sum : f32
    mid.yield %next : f32
  }
  %near = mid.map %s, %bias, %top : !wide, !wide, tensor<2x8x1xf32> -> !x {
  ^bb0(%score: f32, %b: f32, %highest: f32):
    %lowest = arith.constant -65504.0 : f32
    %hidden = arith.constant 0xFF800000 : f32
    %sum = arith.addf %score, %b : f32
    %distance = arith.subf %sum, %highest : f32
    %is_far = arith.cmpf olt, %distance, %lowest : f32
    %kept = arith.select %is_far, %hidden, %distance : f32
    %y = arith.truncf %kept : f32 to f16
    mid.yield %y : f16
  }
  %e, %t = mid.softmax_exp %near scale 1.0 : !x -> !x, !stats
  %p = mid.softmax_divide %e, %t : !x, !stats -> !x
  %y = mid.gemm %p, %v : !x, !x -> !x
  return %y : !x
}

// CHECK-LABEL: @near_misses
// CHECK-NOT: mid.attention
// MISSED-DAG: [Missed] attention {{.*}}other ops read its scores or weights
// MISSED-DAG: [Missed] attention {{.*}}its first product is in FP8
// MISSED-DAG: [Missed] attention {{.*}}its scores or masks are rearranged between its products
// MISSED-DAG: [Missed] attention {{.*}}its products group the heads in different ways
// MISSED-DAG: [Missed] attention {{.*}}a product has F32 operands
func.func @near_misses(%q: !x, %w: !wide, %v: tensor<8x8xf16>)
    -> (!x, !x, !x, !x, tensor<16x8xf16>, !x) {
  %s0 = mid.gemm %q, %q : !x, !x -> !x
  %e0, %t0 = mid.softmax_exp %s0 scale 1.0 : !x -> !x, !stats
  %p0 = mid.softmax_divide %e0, %t0 : !x, !stats -> !x
  %y0 = mid.gemm %p0, %q : !x, !x -> !x

  %s1 = mid.gemm %q, %q fp8_scale 0 : !x, !x -> !x
  %e1, %t1 = mid.softmax_exp %s1 scale 1.0 : !x -> !x, !stats
  %p1 = mid.softmax_divide %e1, %t1 : !x, !stats -> !x
  %y1 = mid.gemm %p1, %q : !x, !x -> !x

  %s2 = mid.gemm %q, %q : !x, !x -> !x
  %turned = mid.view %s2 <[2, 8, 8] to [2, 8, 8] at (h, q, k) -> (h, k, q)> : !x -> !x
  %e2, %t2 = mid.softmax_exp %turned scale 1.0 : !x -> !x, !stats
  %p2 = mid.softmax_divide %e2, %t2 : !x, !stats -> !x
  %y2 = mid.gemm %p2, %q : !x, !x -> !x

  %s3 = mid.gemm %q, %q : !x, !x -> !x
  %e3, %t3 = mid.softmax_exp %s3 scale 1.0 : !x -> !x, !stats
  %p3 = mid.softmax_divide %e3, %t3 : !x, !stats -> !x
  %rows = mid.view %p3 <[2, 8, 8] to [16, 8]> : !x -> tensor<16x8xf16>
  %y3 = mid.gemm %rows, %v : tensor<16x8xf16>, tensor<8x8xf16> -> tensor<16x8xf16>

  %s4 = mid.gemm %w, %w : !wide, !wide -> !wide
  %half = mid.cast %s4 : !wide -> !x
  %e4, %t4 = mid.softmax_exp %half scale 1.0 : !x -> !x, !stats
  %p4 = mid.softmax_divide %e4, %t4 : !x, !stats -> !x
  %y4 = mid.gemm %p4, %q : !x, !x -> !x
  return %y0, %p0, %y1, %y2, %y3, %y4 : !x, !x, !x, !x, tensor<16x8xf16>, !x
}
