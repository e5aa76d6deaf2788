// RUN: tile-opt %s --mid-join-gemms | FileCheck %s
// RUN: tile-opt %s --mid-join-gemms=grids=1x1x1,auto,1x2x1+abreast | FileCheck %s --check-prefix=PINNED
// RUN: tile-opt %s --mid-join-gemms=tiles=1 | FileCheck %s --check-prefix=CROWDED

!x = tensor<8x32xf16>
!w = tensor<32x32xf16>
!narrow = tensor<32x16xf16>
!y = tensor<8x16xf16>
!row = tensor<1x32xf16>

// Weights move up to the first GEMM, and zeros stand in for missing biases.
// CHECK-LABEL: func @three
// CHECK:         %[[ZEROS:.*]] = mid.constant "splat1" = dense<0.000000e+00> : tensor<1x16xf16>
// CHECK:         %[[TURNED:.*]] = mid.view %arg1
// CHECK:         %[[ALL:.*]]:3 = mid.joint_gemm %arg0, [%arg1, %[[TURNED]], %arg2] biases(%arg3, %{{.*}}, %[[ZEROS]] :
// CHECK-SAME:      mid.gemm_numbers = array<i64: 0, 1, 2>
// CHECK-NEXT:    mid.gelu %[[ALL]]#0
// PINNED-LABEL: func @three
// PINNED:         mid.gemm %arg0, %arg1, %arg3
// PINNED:         mid.joint_gemm {{.*}} array<i64: 1, 2>
func.func @three(%x: !x, %w: !w {mid.parameter}, %v: !narrow {mid.parameter},
                 %b: !row {mid.parameter}) -> (!x, !x, !y) {
  %0 = mid.gemm %x, %w, %b : !x, !w, !row -> !x
  %gated = mid.gelu %0 : !x -> !x
  %turned = mid.view %w <[32, 32] to [32, 32] at (i, j) -> (j, i)> : !w -> !w
  %1 = mid.gemm %x, %turned : !x, !w -> !x
  %2 = mid.gemm %x, %v : !x, !narrow -> !y
  return %gated, %1, %2 : !x, !x, !y
}

// Weights that are no parameter, another scale, other sums, and another first operand.
// CHECK-LABEL: func @kept
// CHECK-NOT:     mid.joint_gemm
func.func @kept(%x: !x, %input: !w, %w: !w {mid.parameter}) -> (!x, !x, tensor<8x32xf32>, !x) {
  %0 = mid.gemm %x, %input : !x, !w -> !x
  %1 = mid.gemm %x, %w : !x, !w -> !x
  %2 = mid.gemm %x, %w fp8_scale -4 : !x, !w -> !x
  %3 = mid.gemm %x, %w : !x, !w -> tensor<8x32xf32>
  %4 = mid.gemm %0, %w : !x, !w -> !x
  return %1, %2, %3, %4 : !x, !x, tensor<8x32xf32>, !x
}

// CHECK-LABEL: func @tall
// CHECK:         mid.joint_gemm
// CROWDED-LABEL: func @tall
// CROWDED-NOT:     mid.joint_gemm
!tall = tensor<2000x32xf16>
func.func @tall(%x: !tall, %w: !w {mid.parameter}, %v: !w {mid.parameter}) -> (!tall, !tall) {
  %0 = mid.gemm %x, %w : !tall, !w -> !tall
  %1 = mid.gemm %x, %v : !tall, !w -> !tall
  return %0, %1 : !tall, !tall
}
