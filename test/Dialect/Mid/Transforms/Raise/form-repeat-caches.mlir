// RUN: tile-opt %s --mid-form-repeat | FileCheck %s
// RUN: tile-opt %s --mid-form-repeat=only-parameters | FileCheck %s --check-prefix=LEFT
// LEFT-NOT: mid.repeat

!x = tensor<8x8xf16>
!wide = tensor<8x8xf32>

// Each layer reads a cache, and returns it updated. The casts of the results come last.
// CHECK-LABEL: @caches
// CHECK: %[[STACK:.*]] = mid.stack %arg2, %arg3, %arg4
// CHECK: %[[HALF:.*]] = mid.cast %[[STACK]]
// CHECK: %[[R:.*]]:4 = mid.repeat 3 carried(%[[H:.*]] = %arg0 : {{.*}}) iterated(%[[CACHE:.*]] = %[[HALF]] : {{.*}}) collected(tensor<8x8xf32>) {
// CHECK-NEXT: %[[NEW:.*]] = mid.add %[[CACHE]], %[[H]]
// CHECK-NEXT: %[[NEXT:.*]] = mid.gemm %[[NEW]], %arg1
// CHECK-NEXT: %[[WIDE:.*]] = mid.cast %[[NEW]]
// CHECK-NEXT: mid.yield %[[NEXT]], %[[WIDE]]
// CHECK-NEXT: }
// CHECK-NEXT: return %[[R]]#3, %[[R]]#0, %[[R]]#1, %[[R]]#2
func.func @caches(%x: !x, %w: !x {mid.parameter}, %a: !wide, %b: !wide, %c: !wide) -> (!wide, !x, !wide, !wide) {
  %ha = mid.cast %a : !wide -> !x
  %hb = mid.cast %b : !wide -> !x
  %hc = mid.cast %c : !wide -> !x
  %k0 = mid.add %ha, %x : !x, !x -> !x
  %y0 = mid.gemm %k0, %w : !x, !x -> !x
  %k1 = mid.add %hb, %y0 : !x, !x -> !x
  %y1 = mid.gemm %k1, %w : !x, !x -> !x
  %k2 = mid.add %hc, %y1 : !x, !x -> !x
  %y2 = mid.gemm %k2, %w : !x, !x -> !x
  %r0 = mid.cast %k0 : !x -> !wide
  %r1 = mid.cast %k1 : !x -> !wide
  %r2 = mid.cast %k2 : !x -> !wide
  return %r2, %y2, %r0, %r1 : !wide, !x, !wide, !wide
}

// CHECK-LABEL: @slices_of_an_input
// CHECK: mid.repeat 3 carried({{.*}}) iterated(%{{.*}} : tensor<3x8x8xf16>) {
func.func @slices_of_an_input(%x: !x, %all: tensor<3x8x8xf16>) -> !x {
  %a = mid.view %all <[3, 8, 8] to [8, 8] at (i, j) -> (0, i, j)> : tensor<3x8x8xf16> -> !x
  %b = mid.view %all <[3, 8, 8] to [8, 8] at (i, j) -> (1, i, j)> : tensor<3x8x8xf16> -> !x
  %c = mid.view %all <[3, 8, 8] to [8, 8] at (i, j) -> (2, i, j)> : tensor<3x8x8xf16> -> !x
  %0 = mid.gemm %x, %a : !x, !x -> !x
  %1 = mid.gemm %0, %b : !x, !x -> !x
  %2 = mid.gemm %1, %c : !x, !x -> !x
  return %2 : !x
}

// The last hidden state is carried out, and the others are collected.
// CHECK-LABEL: @hidden_states
// CHECK-NEXT: %[[R:.*]]:4 = mid.repeat 3 {{.*}} collected(tensor<8x8xf16>)
// CHECK: return %[[R]]#1, %[[R]]#2, %[[R]]#0
func.func @hidden_states(%x: !x, %w: !x {mid.parameter}) -> (!x, !x, !x) {
  %0 = mid.gemm %x, %w : !x, !x -> !x
  %1 = mid.gemm %0, %w : !x, !x -> !x
  %2 = mid.gemm %1, %w : !x, !x -> !x
  return %0, %1, %2 : !x, !x, !x
}

// Only the host can read what is collected.
// CHECK-LABEL: @read_on_the_card
// CHECK-NOT: mid.repeat
func.func @read_on_the_card(%x: !x, %w: !x {mid.parameter}) -> (!x, !x) {
  %0 = mid.gemm %x, %w : !x, !x -> !x
  %1 = mid.gemm %0, %w : !x, !x -> !x
  %2 = mid.gemm %1, %w : !x, !x -> !x
  %sum = mid.add %0, %1 : !x, !x -> !x
  return %sum, %2 : !x, !x
}
