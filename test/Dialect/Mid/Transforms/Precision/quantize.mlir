// RUN: tile-opt %s --mid-quantize=scale=-4 | FileCheck %s --check-prefix=ONE
// RUN: tile-opt %s --mid-quantize=scales=15,-16,f16,0,f16 | FileCheck %s --check-prefix=EACH
// RUN: tile-opt %s --mid-quantize=scale=5 | FileCheck %s --check-prefix=LARGEST
// RUN: tile-opt %s --mid-quantize=scale=6 | FileCheck %s --check-prefix=BEYOND
// RUN: not tile-opt %s --mid-quantize=scale=16 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not tile-opt %s --mid-quantize=scales=0,0,-17,0,f16 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not tile-opt %s --mid-quantize=scales=0,0 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not tile-opt %s --mid-quantize=scales=0,0,0,0,0 2>&1 | FileCheck %s --check-prefix=WIDE
// RUN: not tile-opt %s --mid-quantize='scale=0 scales=0' 2>&1 | FileCheck %s --check-prefix=BOTH

// RANGE: error: an FP8 scale is an exponent from -16 to 15, not '{{16|-17}}'
// COUNT: error: expected 5 scales, one for each GEMM, but got 2
// WIDE: error: only an F16 GEMM can run in FP8
// BOTH: error: give one scale or a list of them, not both

!x = tensor<8x8xf16>
!row = tensor<1x8xf16>
!wide = tensor<8x8xf32>

func.func @main(%x: !x, %row: !row, %w: !wide {mid.parameter}) -> (!x, !row, !wide) {
  %half = mid.cast %w : !wide -> !x
  // ONE: mid.gemm %arg0, %0 fp8_scale -4 :
  // EACH: mid.gemm %arg0, %0 fp8_scale 15 :
  %q = mid.gemm %x, %half : !x, !x -> !x
  // ONE: mid.gemm %1, %arg0 :
  // EACH: mid.gemm %1, %arg0 fp8_scale -16 :
  %scores = mid.gemm %q, %x : !x, !x -> !x
  %p:2 = mid.softmax_exp %scores scale 1.0 : !x -> !x, tensor<8x2xf32>
  // The division follows a product in FP8, unless 8 keys could overflow F16.
  // ONE-NOT: mid.softmax_divide
  // ONE: %[[MIXED:.*]] = mid.gemm %values, %arg0 fp8_scale -4 :
  // ONE-NEXT: mid.softmax_divide %[[MIXED]], %statistics :
  // LARGEST: mid.gemm %values, %arg0 fp8_scale 5 :
  // BEYOND: %[[WEIGHTS:.*]] = mid.softmax_divide %values,
  // BEYOND-NEXT: mid.gemm %[[WEIGHTS]], %arg0 :
  // EACH: %[[WEIGHTS:.*]] = mid.softmax_divide %values,
  // EACH-NEXT: mid.gemm %[[WEIGHTS]], %arg0 :
  %weights = mid.softmax_divide %p#0, %p#1 : !x, tensor<8x2xf32> -> !x
  %mixed = mid.gemm %weights, %x : !x, !x -> !x
  %one:2 = mid.softmax_exp %row scale 1.0 : !row -> !row, tensor<1x2xf32>
  // ONE: %[[WEIGHTS:.*]] = mid.softmax_divide %values_0,
  // ONE-NEXT: mid.gemm %[[WEIGHTS]], %arg0 :
  // EACH: mid.gemm %values_0, %arg0 fp8_scale 0 :
  %shares = mid.softmax_divide %one#0, %one#1 : !row, tensor<1x2xf32> -> !row
  %pooled = mid.gemm %shares, %x : !row, !x -> !row
  // ONE: mid.gemm %arg2, %arg2 :
  %square = mid.gemm %w, %w : !wide, !wide -> !wide
  return %mixed, %pooled, %square : !x, !row, !wide
}
