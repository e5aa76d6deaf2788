// RUN: tile-opt %s --mid-relax-infinities | FileCheck %s

!x = tensor<16x16xf16>
!statistics = tensor<16x2xf32>

// The host would see an infinity of %b. A sum that overflows fails the call.
// CHECK-LABEL: func @returned
// CHECK:       mid.add %{{[^{]*}} :
// CHECK-NEXT:  mid.add {{.*}} {finite}
func.func @returned(%a: !x, %b: !x) -> (!x, !x) {
  %product = mid.gemm %a, %a : !x, !x -> !x
  %biased = mid.add %product, %b : !x, !x -> !x
  %twice = mid.add %product, %product : !x, !x -> !x
  return %biased, %twice : !x, !x
}

// CHECK-LABEL: func @lost_anyway
// CHECK-COUNT-2: mid.add {{.*}} {finite}
func.func @lost_anyway(%a: !x, %b: !x) -> !x {
  %sum = mid.add %a, %b : !x, !x -> !x
  %turned = mid.view %sum <[16, 16] to [16, 16] at (i, j) -> (j, i)> : !x -> !x
  %more = mid.add %turned, %b : !x, !x -> !x
  %y = mid.gelu %more : !x -> !x
  return %y : !x
}

// CHECK-LABEL: func @residual_streams
// CHECK:       mid.add {{.*}} {finite}
// CHECK-NEXT:  mid.add %{{[^{]*}} :
func.func @residual_streams(%a: !x, %b: !x, %c: !x) -> (!x, !x) {
  %hidden, %shown = mid.repeat 3 carried(%first = %a : !x, %second = %c : !x) {
    %next_first = mid.add %first, %b : !x, !x -> !x
    %next_second = mid.add %second, %b : !x, !x -> !x
    mid.yield %next_first, %next_second : !x, !x
  }
  %y = mid.gemm %hidden, %b : !x, !x -> !x
  return %y, %shown : !x, !x
}

// An infinity that enters in one iteration is an operand of the next.
// CHECK-LABEL: func @carried_infinity
// CHECK-NOT:   {finite}
// CHECK:       return
func.func @carried_infinity(%a: !x, %b: !x) -> !x {
  %start = mid.gelu %a : !x -> !x
  %y = mid.repeat 3 carried(%h = %start : !x) {
    %twice = mid.add %h, %h : !x, !x -> !x
    %next = mid.add %twice, %b : !x, !x -> !x
    mid.yield %next : !x
  }
  return %y : !x
}

// CHECK-LABEL: func @softmaxes
// CHECK:       mid.softmax_exp {{.*}} {finite}
// CHECK-NEXT:  mid.add {{.*}} {masking, mid.exponent}
// CHECK-NEXT:  mid.softmax_exp %{{[^{]*}} :
// CHECK-NEXT:  mid.add {{.*}} {mid.exponent}
// CHECK-NEXT:  mid.softmax_exp %{{[^{]*}} :
func.func @softmaxes(%a: !x, %b: !x, %mask: !x) -> (!x, !x, !x) {
  %scores = mid.gemm %a, %a : !x, !x -> !x
  %plain:2 = mid.softmax_exp %scores scale 1.0 : !x -> !x, !statistics
  %once = mid.add %scores, %mask : !x, !x -> !x
  %masked:2 = mid.softmax_exp %once scale 1.0 : !x -> !x, !statistics
  %both = mid.add %b, %mask : !x, !x -> !x
  %unknown:2 = mid.softmax_exp %both scale 1.0 : !x -> !x, !statistics
  return %plain#0, %masked#0, %unknown#0 : !x, !x, !x
}

// CHECK-LABEL: func @bodies
// CHECK:       mid.add {{.*}} {mid.exponent}
// CHECK-NEXT:  mid.map {{.*}} -> tensor<16x16xf32> {
// CHECK:       arith.extf %{{.*}} fastmath<ninf> :
// CHECK-NEXT:  arith.extf %{{[^ ]*}} :
func.func @bodies(%a: !x, %mask: !x) -> tensor<16x16xf32> {
  %product = mid.gemm %a, %a : !x, !x -> !x
  %scores = mid.add %a, %mask : !x, !x -> !x
  %y = mid.map %product, %scores : !x, !x -> tensor<16x16xf32> {
  ^bb0(%factor: f16, %score: f16):
    %wide = arith.extf %factor : f16 to f32
    %exponent = arith.extf %score : f16 to f32
    %weight = math.exp %exponent : f32
    %weighed = arith.mulf %wide, %weight : f32
    mid.yield %weighed : f32
  }
  return %y : tensor<16x16xf32>
}

// Only arithmetic on what is known to be finite gets the hardware's steps.
// CHECK-LABEL: func @plain_arithmetic
// CHECK:       arith.mulf %{{.*}} fastmath<ninf> : f16
// CHECK:       arith.mulf %{{[^<]*}} : f16
// CHECK:       arith.divf %{{[^<]*}} : f16
func.func @plain_arithmetic(%a: !x, %b: !x) -> (!x, !x, !x) {
  %product = mid.gemm %a, %a : !x, !x -> !x
  %0 = mid.map %product : !x -> !x {
  ^bb0(%p: f16):
    %y = arith.mulf %p, %p : f16
    mid.yield %y : f16
  }
  %1 = mid.map %product, %b : !x, !x -> !x {
  ^bb0(%p: f16, %q: f16):
    %y = arith.mulf %p, %q : f16
    mid.yield %y : f16
  }
  %2 = mid.map %product : !x -> !x {
  ^bb0(%p: f16):
    %y = arith.divf %p, %p : f16
    mid.yield %y : f16
  }
  return %0, %1, %2 : !x, !x, !x
}

// The rest of this table may be infinite, and a repeat can iterate only over what the host supplies.
// CHECK-LABEL: func @part_as_sequence
// CHECK-NOT:   mid.map
// CHECK:       mid.repeat {{.*}} iterated(%[[MEMBER:[a-z0-9]+]] =
// CHECK-NEXT:    %[[CHECKED:.*]] = mid.map %[[MEMBER]] {{.*}}mid.finite
// CHECK:         mid.gemm %{{.*}}, %[[CHECKED]]
func.func @part_as_sequence(%a: !x, %table: tensor<3x16x16xf16> {mid.parameter}) -> (!x, !x) {
  %first = mid.view %table <[3, 16, 16] to [16, 16] at (d0, d1) -> (0, d0, d1)> : tensor<3x16x16xf16> -> !x
  %rest = mid.view %table <[3, 16, 16] to [2, 16, 16] at (d0, d1, d2) -> (d0 + 1, d1, d2)>
      : tensor<3x16x16xf16> -> tensor<2x16x16xf16>
  %y = mid.repeat 2 carried(%h = %a : !x) iterated(%w = %rest : tensor<2x16x16xf16>) {
    %next = mid.gemm %h, %w : !x, !x -> !x
    mid.yield %next : !x
  }
  return %y, %first : !x, !x
}
