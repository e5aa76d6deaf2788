// RUN: tile-opt %s --mid-form-repeat | FileCheck %s

!w = tensor<32x32xf16>
!x = tensor<8x32xf16>

// The first case could roll four layers, in its loop. The second has only three,
// so both stack those, and the fourth is written out.
// CHECK:      %[[U:.*]] = mid.stack {{.*}} -> tensor<3x32x32xf16>
// CHECK-NEXT: %[[V:.*]] = mid.stack
// CHECK-NOT:  mid.stack
// CHECK:      mid.case 0
// CHECK-NEXT:   mid.repeat 9
// CHECK-NEXT:     mid.repeat 3 {{.*}} iterated(%{{.*}} = %[[U]] : {{.*}} = %[[V]] :
// CHECK:            mid.yield
// CHECK-NEXT:     }
// CHECK-NEXT:     mid.gemm
// CHECK:      mid.case 1
// CHECK-NEXT:   mid.repeat 3 {{.*}} iterated(%{{.*}} = %[[U]] : {{.*}} = %[[V]] :
func.func @entries(%x: !x, %y: !x) -> (!x, !x) {
  %u0 = mid.constant "u0" : !w
  %v0 = mid.constant "v0" : !w
  %u1 = mid.constant "u1" : !w
  %v1 = mid.constant "v1" : !w
  %u2 = mid.constant "u2" : !w
  %v2 = mid.constant "v2" : !w
  %u3 = mid.constant "u3" : !w
  %v3 = mid.constant "v3" : !w
  %first = mid.case 0 -> !x {
    %last = mid.repeat 9 carried(%h = %x : !x) {
      %a0 = mid.gemm %h, %u0 : !x, !w -> !x
      %g0 = mid.gelu %a0 : !x -> !x
      %h0 = mid.gemm %g0, %v0 : !x, !w -> !x
      %a1 = mid.gemm %h0, %u1 : !x, !w -> !x
      %g1 = mid.gelu %a1 : !x -> !x
      %h1 = mid.gemm %g1, %v1 : !x, !w -> !x
      %a2 = mid.gemm %h1, %u2 : !x, !w -> !x
      %g2 = mid.gelu %a2 : !x -> !x
      %h2 = mid.gemm %g2, %v2 : !x, !w -> !x
      %a3 = mid.gemm %h2, %u3 : !x, !w -> !x
      %g3 = mid.gelu %a3 : !x -> !x
      %h3 = mid.gemm %g3, %v3 : !x, !w -> !x
      mid.yield %h3 : !x
    }
    mid.return %last : !x
  }
  %second = mid.case 1 -> !x {
    %a0 = mid.gemm %y, %u0 : !x, !w -> !x
    %g0 = mid.gelu %a0 : !x -> !x
    %h0 = mid.gemm %g0, %v0 : !x, !w -> !x
    %a1 = mid.gemm %h0, %u1 : !x, !w -> !x
    %g1 = mid.gelu %a1 : !x -> !x
    %h1 = mid.gemm %g1, %v1 : !x, !w -> !x
    %a2 = mid.gemm %h1, %u2 : !x, !w -> !x
    %g2 = mid.gelu %a2 : !x -> !x
    %h2 = mid.gemm %g2, %v2 : !x, !w -> !x
    mid.return %h2 : !x
  }
  return %first, %second : !x, !x
}

// A repeat cannot iterate over parts of another's member.
// CHECK-LABEL:   @member
// CHECK:         mid.repeat 5
// CHECK-COUNT-2: mid.gemm
// CHECK-NOT:     mid.repeat
func.func @member(%x: !x, %all: tensor<5x2x32x32xf16> {mid.parameter}) -> !x {
  %y = mid.repeat 5 carried(%h = %x : !x) iterated(%pair = %all : tensor<5x2x32x32xf16>) {
    %z = mid.repeat 2 carried(%g = %h : !x) iterated(%w = %pair : tensor<2x32x32xf16>) {
      %next = mid.gemm %g, %w : !x, !w -> !x
      mid.yield %next : !x
    }
    mid.yield %z : !x
  }
  return %y : !x
}
