// RUN: tile-opt %s --mid-fold-biases | FileCheck %s

!x = tensor<8x32xf16>
!w = tensor<32x32xf16>
!row = tensor<1x32xf16>

// The row's definition moves up, so that the GEMMs keep their order.
// CHECK-LABEL: func @add_and_gelu
// CHECK-NEXT:    %[[ROW:.*]] = mid.view %arg2
// CHECK-NEXT:    %[[H:.*]] = mid.gemm %arg0, %arg1, %[[ROW]] :
// CHECK-NEXT:    %[[G:.*]] = mid.gemm %[[H]], %arg1, %[[ROW]] fp8_scale -4
// CHECK-NEXT:    mid.gelu %[[G]] :
func.func @add_and_gelu(%x: !x, %w: !w, %b: tensor<32xf16> {mid.parameter}) -> !x {
  %0 = mid.gemm %x, %w : !x, !w -> !x
  %row = mid.view %b <[32] to [1, 32]> : tensor<32xf16> -> !row
  %1 = mid.add %0, %row {finite} : !x, !row -> !x
  %2 = mid.gemm %1, %w fp8_scale -4 : !x, !w -> !x
  %3 = mid.gelu %2, %row : !x, !row -> !x
  return %3 : !x
}

// An add that keeps infinities, a row that is no parameter, a whole tensor, a
// product that is read twice, and a second bias.
// CHECK-LABEL: func @kept
// CHECK-COUNT-5: mid.add
func.func @kept(%x: !x, %w: !w, %input: !row, %b: !row {mid.parameter},
                %whole: !x {mid.parameter}) -> (!x, !x) {
  %0 = mid.gemm %x, %w : !x, !w -> !x
  %1 = mid.add %0, %b : !x, !row -> !x
  %2 = mid.gemm %1, %w : !x, !w -> !x
  %3 = mid.add %2, %input {finite} : !x, !row -> !x
  %4 = mid.gemm %3, %w : !x, !w -> !x
  %5 = mid.add %4, %whole {finite} : !x, !x -> !x
  %6 = mid.gemm %5, %w : !x, !w -> !x
  %7 = mid.add %6, %b {finite} : !x, !row -> !x
  %8 = mid.gemm %7, %w, %b : !x, !w, !row -> !x
  %9 = mid.add %8, %b {finite} : !x, !row -> !x
  return %6, %9 : !x, !x
}
