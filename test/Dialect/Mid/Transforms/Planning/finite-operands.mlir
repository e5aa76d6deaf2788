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

// The host checks the bias, so neither the add nor the clamp has to.
// CHECK-LABEL: @bias_before_clamp
// CHECK:       mid.constant "bias" {mid.finite}
// CHECK:       mid.add {{.*}} {finite}
// CHECK-NOT:   mid.finite
// CHECK:       return
func.func @bias_before_clamp(%x: !x) -> !x {
  %bias = mid.constant "bias" : tensor<1x16xf16>
  %product = mid.gemm %x, %x : !x, !x -> !x
  %sum = mid.add %product, %bias : !x, tensor<1x16xf16> -> !x
  %clamped = mid.map %sum : !x -> !x {
  ^bb0(%a: f16):
    %zero = arith.constant 0.0 : f16
    %larger = arith.maximumf %a, %zero : f16
    mid.yield %larger : f16
  }
  %y = mid.gemm %clamped, %x : !x, !x -> !x
  return %y : !x
}

// Rows that are never looked up may hold anything.
// CHECK-LABEL: @gathered
// CHECK-NOT:   mid.finite
// CHECK:       %[[ROWS:.*]] = mid.gather
// CHECK-NEXT:  %[[CHECKED:.*]] = mid.map %[[ROWS]] {{.*}}mid.finite
// CHECK:       mid.gelu %[[CHECKED]]
func.func @gathered(%table: !x, %at: tensor<16x1xi32>) -> !x {
  %rows = mid.gather %table, %at : !x, tensor<16x1xi32> -> !x
  %y = mid.gelu %rows : !x -> !x
  return %y : !x
}

// A bias before any other activation is finite too, unless it is added to scores.
// CHECK-LABEL: @bias_before_activation
// CHECK:       mid.constant "bias" {mid.finite}
// CHECK:       mid.constant "mask" :
func.func @bias_before_activation(%x: !x, %w: !x {mid.parameter}) -> !x {
  %bias = mid.constant "bias" : tensor<1x16xf16>
  %mask = mid.constant "mask" : tensor<1x16xf16>
  %product = mid.gemm %x, %w : !x, !x -> !x
  %sum = mid.add %product, %bias : !x, tensor<1x16xf16> -> !x
  %scores = mid.gemm %x, %x : !x, !x -> !x
  %masked = mid.add %scores, %mask : !x, tensor<1x16xf16> -> !x
  %gated = mid.map %sum, %masked : !x, !x -> !x {
  ^bb0(%a: f16, %b: f16):
    %value = arith.extf %a : f16 to f32
    %score = arith.extf %b : f16 to f32
    %gate = math.tanh %score : f32
    %wide = arith.mulf %value, %gate : f32
    %y = arith.truncf %wide : f32 to f16
    mid.yield %y : f16
  }
  %y = mid.gemm %gated, %x : !x, !x -> !x
  return %y : !x
}

// State is checked as the host or a store writes it, and not in each call.
// CHECK-LABEL: @from_state
// CHECK:       mid.cast {{.*}} {mid.finite}
// CHECK:       %[[HELD:.*]] = mid.load [@held] {mid.finite}
// CHECK-NEXT:  mid.gemm %[[HELD]], %[[HELD]]
mid.global @held : !x
func.func @from_state(%x: !wide) -> !x {
  %square = mid.gemm %x, %x : !wide, !wide -> !wide
  %half = mid.cast %square : !wide -> !x
  mid.store %half to [@held] : !x
  %held = mid.load [@held] : !x
  %y = mid.gemm %held, %held : !x, !x -> !x
  return %y : !x
}
