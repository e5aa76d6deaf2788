// RUN: tile-opt %s --mid-narrow --mid-simplify --remarks-filter-missed=mid-narrow 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY --implicit-check-not=remark: < %t

!x = tensor<8x8xf32>
!half = tensor<8x8xf16>
!column = tensor<8x1xf32>

// CHECK-LABEL: @accumulator_kept
// CHECK-NEXT: mid.gemm {{.*}} -> tensor<8x8xf32>
func.func @accumulator_kept(%x: !half, %w: !half) -> !half {
  %wide = mid.gemm %x, %w : !half, !half -> !x
  %y = arith.truncf %wide : !x to !half
  return %y : !half
}

// CHECK-LABEL: @accumulator_narrowed
// CHECK-NEXT: mid.gemm {{.*}} -> tensor<8x8xf16>
// CHECK-NOT: f32
// CHECK: mid.add
// CHECK-NOT: f32
// CHECK: return
func.func @accumulator_narrowed(%x: !half, %w: !half, %b: !half) -> !half attributes {mid.narrow} {
  %wide = mid.gemm %x, %w : !half, !half -> !x
  %bias = arith.extf %b : !half to !x
  %sum = arith.addf %wide, %bias : !x
  %y = arith.truncf %sum : !x to !half
  return %y : !half
}

// CHECK-LABEL: @sum_into_gemm
// CHECK: mid.gemm {{.*}} -> tensor<8x8xf32>
// CHECK-NOT: mid.add
func.func @sum_into_gemm(%x: !x, %w: tensor<1x8xf32>) -> !x attributes {mid.narrow} {
  %sums = mid.reduce [8] from [0.0 : f32] %x : !x -> tensor<8x1xf32> {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    mid.yield %next : f32
  }
  // WHY: :[[@LINE+1]]:{{.*}} remark: [Missed] f16 gemm {{.*}}reads a sum along an axis
  %product = mid.gemm %sums, %w : !column, tensor<1x8xf32> -> !x
  %y = arith.addf %product, %x : !x
  return %y : !x
}

// CHECK-LABEL: @mean_into_gemm
// CHECK: mid.gemm {{.*}} -> tensor<8x8xf16>
func.func @mean_into_gemm(%x: !x, %w: tensor<1x8xf32>) -> !x attributes {mid.narrow} {
  %count = arith.constant dense<8.0> : !column
  %sums = mid.reduce [8] from [0.0 : f32] %x : !x -> tensor<8x1xf32> {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    mid.yield %next : f32
  }
  %means = arith.divf %sums, %count : !column
  %y = mid.gemm %means, %w : !column, tensor<1x8xf32> -> !x
  return %y : !x
}

// The row comes second.
// CHECK-LABEL: @add_row
// CHECK-DAG: %[[X:.*]] = mid.view %arg0
// CHECK-DAG: %[[ROWS:.*]] = mid.view %arg1
// CHECK: mid.add %[[X]], %[[ROWS]]
func.func @add_row(%x: !half, %row: tensor<8xf16>) -> !half {
  %rows = mid.view %row <[8] to [8, 8] at (i, j) -> (j)> : tensor<8xf16> -> !half
  %y = arith.addf %rows, %x : !half
  return %y : !half
}

// A column, an addend that a map computes, and a mask.
// CHECK-LABEL: @adds_in_maps
// CHECK-NOT: mid.add
func.func @adds_in_maps(%x: !x, %column: tensor<8xf32>) -> (!x, !x, !x) attributes {mid.narrow} {
  %columns = mid.view %column <[8] to [8, 8] at (i, j) -> (i)> : tensor<8xf32> -> !x
  %sine = math.sin %x : !x
  %mask = arith.constant dense<-1.0e9> : !x
  %0 = arith.addf %x, %columns : !x
  %1 = arith.addf %x, %sine : !x
  %2 = arith.addf %x, %mask : !x
  return %0, %1, %2 : !x, !x, !x
}

// CHECK-LABEL: @masked_gelu
// CHECK: arith.constant dense<-6.550400e+04>
// CHECK: arith.maximumf
// CHECK: mid.gelu {{.*}} -> tensor<8x8xf16>
func.func @masked_gelu(%x: !x, %hidden: tensor<8x8xi1>) -> !x attributes {mid.narrow} {
  %mask = arith.constant dense<-1.0e9> : !x
  %masked = arith.select %hidden, %mask, %x : tensor<8x8xi1>, !x
  %y = mid.gelu %masked : !x -> !x
  return %y : !x
}

// CHECK-LABEL: @table
// CHECK: mid.gather {{.*}} -> tensor<8x8xf16>
func.func @table(%table: tensor<100x8xf32>, %rows: tensor<8x1xi32>) -> !x attributes {mid.narrow} {
  %y = mid.gather %table, %rows : tensor<100x8xf32>, tensor<8x1xi32> -> !x
  return %y : !x
}

// CHECK-LABEL: @carried
// CHECK: mid.repeat 3 carried(%[[H:[a-z0-9]*]] = %{{.*}} : tensor<8x8xf16>, %{{.*}} : tensor<8x1xf32>)
// CHECK-NEXT: %[[NEXT:.*]] = mid.gemm %[[H]]
// CHECK: mid.yield %[[NEXT]]
func.func @carried(%x: !x, %w: !x, %start: !column) -> (!x, !column) attributes {mid.narrow} {
  %out:2 = mid.repeat 3 carried(%h = %x : !x, %total = %start : !column) {
    %product = mid.gemm %h, %w : !x, !x -> !x
    %sums = mid.reduce [8] from [0.0 : f32] %product : !x -> tensor<8x1xf32> {
    ^bb0(%term: f32, %sum: f32):
      %next = arith.addf %sum, %term : f32
      mid.yield %next : f32
    }
    %more = arith.addf %total, %sums : !column
    mid.yield %product, %more : !x, !column
  }
  return %out#0, %out#1 : !x, !column
}

// CHECK-LABEL: @carried_until_converged
// CHECK-NOT: f16
func.func @carried_until_converged(%x: !column, %start: tensor<1xi1>) -> !column attributes {mid.narrow} {
  %out:2 = mid.repeat 100 conditional carried(%again = %start : tensor<1xi1>, %h = %x : !column) {
    %next = math.cos %h : !column
    mid.yield %again, %next : tensor<1xi1>, !column
  }
  return %out#1 : !column
}

// CHECK-LABEL: @no_kernels_in_f32
// CHECK-NOT: f16
// CHECK: math.erfc
// CHECK: math.rsqrt
// CHECK: math.exp
// CHECK-NOT: f16
func.func @no_kernels_in_f32(%x: !x, %row: tensor<1x8xf32>) -> !x {
  %0 = mid.gelu %x : !x -> !x
  %1 = mid.layernorm %0, %row, %row epsilon 1.0e-6 : !x, tensor<1x8xf32>, tensor<1x8xf32> -> !x
  %2 = mid.softmax %1 scale 1.0 : !x
  return %2 : !x
}
