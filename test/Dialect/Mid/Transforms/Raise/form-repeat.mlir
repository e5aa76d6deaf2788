// RUN: tile-opt %s --mid-form-repeat | FileCheck %s

!x = tensor<8x8xf16>
!wide = tensor<8x8xf32>

// The mask is made once, in the midst of the first layer.
// CHECK-LABEL: @layers
// CHECK-DAG: %[[MASK:.*]] = mid.gelu %arg0
// CHECK-DAG: %[[STACK:.*]] = mid.stack %arg1, %arg2, %arg3 : tensor<8x8xf32>
// CHECK-DAG: %[[HALF:.*]] = mid.cast %[[STACK]]
// CHECK: %[[OUT:.*]] = mid.repeat 3 carried(%[[H:.*]] = %arg0 : {{.*}}) iterated(%[[W:.*]] = %[[HALF]] :
// CHECK-NEXT: %[[PRODUCT:.*]] = mid.gemm %[[H]], %[[W]]
// CHECK-NEXT: %[[SUM:.*]] = mid.add %[[PRODUCT]], %[[MASK]]
// CHECK-NEXT: mid.yield %[[SUM]]
// CHECK: return %[[OUT]]
func.func @layers(%x: !x, %a: !wide {mid.parameter}, %b: !wide {mid.parameter}, %c: !wide {mid.parameter}) -> !x {
  %ha = mid.cast %a : !wide -> !x
  %hb = mid.cast %b : !wide -> !x
  %hc = mid.cast %c : !wide -> !x
  %0 = mid.gemm %x, %ha : !x, !x -> !x
  %mask = mid.gelu %x : !x -> !x
  %1 = mid.add %0, %mask : !x, !x -> !x
  %2 = mid.gemm %1, %hb : !x, !x -> !x
  %3 = mid.add %2, %mask : !x, !x -> !x
  %4 = mid.gemm %3, %hc : !x, !x -> !x
  %5 = mid.add %4, %mask : !x, !x -> !x
  return %5 : !x
}

// So are two tables, each by the same work.
// CHECK-LABEL: @tables
// CHECK-COUNT-2: mid.gelu
// CHECK-NEXT: %[[OUT:.*]] = mid.repeat 4 carried(%{{.*}} = %arg0 :
// CHECK: return %[[OUT]]
func.func @tables(%x: !x, %a: !x, %b: !x, %w: !x {mid.parameter}) -> !x {
  %p0 = mid.gemm %x, %w : !x, !x -> !x
  %cos = mid.gelu %a : !x -> !x
  %sin = mid.gelu %b : !x -> !x
  %s0 = mid.add %p0, %cos : !x, !x -> !x
  %y0 = mid.add %s0, %sin : !x, !x -> !x
  %p1 = mid.gemm %y0, %w : !x, !x -> !x
  %s1 = mid.add %p1, %cos : !x, !x -> !x
  %y1 = mid.add %s1, %sin : !x, !x -> !x
  %p2 = mid.gemm %y1, %w : !x, !x -> !x
  %s2 = mid.add %p2, %cos : !x, !x -> !x
  %y2 = mid.add %s2, %sin : !x, !x -> !x
  %p3 = mid.gemm %y2, %w : !x, !x -> !x
  %s3 = mid.add %p3, %cos : !x, !x -> !x
  %y3 = mid.add %s3, %sin : !x, !x -> !x
  return %y3 : !x
}

// CHECK-LABEL: @slices
// CHECK-NEXT: %[[ALL:.*]] = mid.view %arg1 <[3, 8, 8] to [3, 8, 8] at (d0, d1, d2) -> (-d0 + 2, d1, d2)>
// CHECK-NEXT: mid.repeat 3 {{.*}} iterated(%{{.*}} = %[[ALL]] :
func.func @slices(%x: !x, %w: tensor<3x8x8xf16> {mid.parameter}) -> !x {
  %a = mid.view %w <[3, 8, 8] to [8, 8] at (i, j) -> (2, i, j)> : tensor<3x8x8xf16> -> !x
  %b = mid.view %w <[3, 8, 8] to [8, 8] at (i, j) -> (1, i, j)> : tensor<3x8x8xf16> -> !x
  %c = mid.view %w <[3, 8, 8] to [8, 8] at (i, j) -> (0, i, j)> : tensor<3x8x8xf16> -> !x
  %0 = mid.gemm %x, %a : !x, !x -> !x
  %1 = mid.gemm %0, %b : !x, !x -> !x
  %2 = mid.gemm %1, %c : !x, !x -> !x
  return %2 : !x
}

// The first layer's result is needed later, so that layer stays outside.
// CHECK-LABEL: @peeled
// CHECK-NEXT: %[[FIRST:.*]] = mid.gemm %arg0, %arg1
// CHECK-NEXT: %[[REST:.*]] = mid.repeat 3 carried(%{{.*}} = %[[FIRST]] : tensor<8x8xf16>) {
// CHECK: return %[[FIRST]], %[[REST]]
func.func @peeled(%x: !x, %w: !x {mid.parameter}) -> (!x, !x) {
  %0 = mid.gemm %x, %w : !x, !x -> !x
  %1 = mid.gemm %0, %w : !x, !x -> !x
  %2 = mid.gemm %1, %w : !x, !x -> !x
  %3 = mid.gemm %2, %w : !x, !x -> !x
  return %0, %3 : !x, !x
}

// CHECK-LABEL: @inputs_among_parameters
// CHECK-NOT: mid.repeat
func.func @inputs_among_parameters(%x: !x, %a: !x, %b: !x {mid.parameter}, %c: !x) -> !x {
  %0 = mid.gemm %x, %a : !x, !x -> !x
  %1 = mid.gemm %0, %b : !x, !x -> !x
  %2 = mid.gemm %1, %c : !x, !x -> !x
  return %2 : !x
}

// CHECK-LABEL: @side_by_side
// CHECK-NOT: mid.repeat
func.func @side_by_side(%x: !x, %a: !x {mid.parameter}, %b: !x {mid.parameter}, %c: !x {mid.parameter}) -> (!x, !x, !x) {
  %0 = mid.gemm %x, %a : !x, !x -> !x
  %1 = mid.gemm %x, %b : !x, !x -> !x
  %2 = mid.gemm %x, %c : !x, !x -> !x
  return %0, %1, %2 : !x, !x, !x
}

// CHECK-LABEL: @too_short
// CHECK-NOT: mid.repeat
func.func @too_short(%x: !x, %w: !x {mid.parameter}) -> !x {
  %0 = mid.gemm %x, %w : !x, !x -> !x
  %1 = mid.gemm %0, %w : !x, !x -> !x
  return %1 : !x
}

// One layer for each GEMM would stack each weight twice.
// CHECK-LABEL: @shared_weights
// CHECK-NEXT: mid.stack %arg1, %arg2 :
// CHECK-NEXT: mid.repeat 2 {{.*}} iterated(%[[W:.*]] = %0 :
// CHECK-COUNT-2: mid.gemm %{{.*}}, %[[W]]
func.func @shared_weights(%x: !x, %a: !x {mid.parameter}, %b: !x {mid.parameter}) -> !x {
  %0 = mid.gemm %x, %a : !x, !x -> !x
  %1 = mid.gemm %0, %a : !x, !x -> !x
  %2 = mid.gemm %1, %b : !x, !x -> !x
  %3 = mid.gemm %2, %b : !x, !x -> !x
  return %3 : !x
}
