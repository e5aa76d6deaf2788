// RUN: tile-opt %s --mid-relax-infinities | FileCheck %s

!x = tensor<16x16xf16>
!wide = tensor<16x16xf32>

// CHECK-LABEL: @from_host
// CHECK-SAME:  %arg0: tensor<16x16xf32> {mid.finite}, %arg1: tensor<16x16xf16> {mid.finite},
// CHECK-SAME:  %arg2: tensor<16x16xf16>)
// CHECK:       mid.constant "w" {mid.finite}
// CHECK-NOT:   mid.finite
// CHECK:       return
func.func @from_host(%x: !wide, %bias: !x, %late: !x) -> !x {
  %w = mid.constant "w" : !x
  %half = mid.cast %x : !wide -> !x
  %sum = mid.add %half, %bias : !x, !x -> !x
  %product = mid.gemm %sum, %w : !x, !x -> !x
  %y = mid.add %product, %late : !x, !x -> !x
  return %y : !x
}

// CHECK-LABEL: @from_card
// CHECK-SAME:  %arg0: tensor<16x16xf32>)
// CHECK:       mid.cast {{.*}} {mid.finite}
func.func @from_card(%x: !wide) -> !x {
  %square = mid.gemm %x, %x : !wide, !wide -> !wide
  %half = mid.cast %square : !wide -> !x
  %y = mid.gelu %half : !x -> !x
  return %y : !x
}
