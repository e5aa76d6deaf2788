// RUN: tile-opt %s --mid-form-repeat --split-input-file --verify-diagnostics | FileCheck %s

// A repeat would store these parameters twice.

!x = tensor<8x8xf16>
!stack = tensor<3x8x8xf16>

// CHECK-LABEL: @tied
// CHECK-NEXT: %[[FIRST:.*]] = mid.gemm %arg0, %arg1
// CHECK-NEXT: %[[SECOND:.*]] = mid.gemm %[[FIRST]], %arg2
// CHECK-NEXT: %[[THIRD:.*]] = mid.gemm %[[SECOND]], %arg3
// CHECK-NEXT: mid.add %[[THIRD]], %arg2
func.func @tied(%x: !x, %a: !x {mid.parameter}, %b: !x {mid.parameter}, %c: !x {mid.parameter}) -> !x {
  %0 = mid.gemm %x, %a : !x, !x -> !x
  %1 = mid.gemm %0, %b : !x, !x -> !x
  %2 = mid.gemm %1, %c : !x, !x -> !x
  %3 = mid.add %2, %b : !x, !x -> !x
  return %3 : !x
}

// CHECK-LABEL: @looped
// CHECK-NOT: mid.repeat
// CHECK: %[[LAST:.*]] = mid.view %arg1 {{.*}} -> (2,
// CHECK-NEXT: %[[Y:.*]] = mid.gemm %{{.*}}, %[[LAST]]
// CHECK-NEXT: return %[[Y]], %arg1
func.func @looped(%x: !x, %stack: !stack {mid.parameter}) -> (!x, !stack) {
  %y = mid.repeat 3 carried(%h = %x : !x) iterated(%w = %stack : !stack) {
    %next = mid.gemm %h, %w : !x, !x -> !x
    mid.yield %next : !x
  }
  return %y, %stack : !x, !stack
}

// The other read is of a member that the repeat leaves out.
// CHECK-LABEL: @disjoint
// CHECK: mid.repeat 2
func.func @disjoint(%x: !x, %stack: !stack {mid.parameter}) -> (!x, !x) {
  %front = mid.view %stack <[3, 8, 8] to [2, 8, 8] at (d0, d1, d2) -> (d0, d1, d2)> : !stack -> tensor<2x8x8xf16>
  %last = mid.view %stack <[3, 8, 8] to [8, 8] at (d0, d1) -> (2, d0, d1)> : !stack -> !x
  %y = mid.repeat 2 carried(%h = %x : !x) iterated(%w = %front : tensor<2x8x8xf16>) {
    %next = mid.gemm %h, %w : !x, !x -> !x
    mid.yield %next : !x
  }
  return %y, %last : !x, !x
}

// -----

!x = tensor<1x4xf16>
!stack = tensor<150000x1x4xf16>

func.func @too_long(%x: !x, %stack: !stack {mid.parameter}) -> (!x, !stack) {
  // expected-error @below {{to store them once it would be written out as more than 200000 ops}}
  %y = mid.repeat 150000 carried(%h = %x : !x) iterated(%w = %stack : !stack) {
    %next = mid.add %h, %w : !x, !x -> !x
    mid.yield %next : !x
  }
  return %y, %stack : !x, !stack
}
