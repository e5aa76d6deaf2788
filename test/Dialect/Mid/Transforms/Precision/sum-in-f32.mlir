// RUN: tile-opt %s --mid-sum-in-f32 --mid-simplify | FileCheck %s

!half = tensor<4x8xf16>
!x = tensor<4x8xf32>
!double = tensor<4x8xf64>
!sums = tensor<4x1xf32>
!column = tensor<4x1xf16>

// CHECK-LABEL: @rms_norm
// CHECK: arith.mulf {{.*}}xf32>
// CHECK: mid.reduce
// CHECK-NOT: arith.truncf
// CHECK: math.rsqrt {{.*}}xf32>
// CHECK-NOT: arith.truncf
// CHECK: %[[NORMAL:.*]] = arith.mulf {{.*}}xf32>
// CHECK-NEXT: arith.truncf %[[NORMAL]]
// CHECK-NEXT: arith.mulf {{.*}}xf16>
func.func @rms_norm(%x: !half, %scale: !half) -> !half {
  %count = arith.constant dense<8.0> : !column
  %epsilon = arith.constant dense<0.25> : !column
  %squares = arith.mulf %x, %x : !half
  %terms = arith.extf %squares : !half to !x
  %sums = mid.reduce [8] from [0.0 : f32] %terms : !x -> tensor<4x1xf32> {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    mid.yield %next : f32
  }
  %rounded = arith.truncf %sums : !sums to !column
  %mean = arith.divf %rounded, %count : !column
  %guarded = arith.addf %mean, %epsilon : !column
  %factor = math.rsqrt %guarded : !column
  %spread = mid.view %factor <[4, 1] to [4, 8] at (i, j) -> (i, 0)> : !column -> !half
  %normal = arith.mulf %x, %spread : !half
  %y = arith.mulf %normal, %scale : !half
  return %y : !half
}

// In F16 the count is infinite.
// CHECK-LABEL: @long_mean
// CHECK: %[[COUNT:.*]] = arith.constant dense<1.000000e+05>
// CHECK: arith.divf %{{.*}}, %[[COUNT]]
func.func @long_mean(%x: tensor<4x100000xf32>) -> !column {
  %count = arith.constant dense<0x7C00> : !column
  %sums = mid.reduce [100000] from [0.0 : f32] %x : tensor<4x100000xf32> -> tensor<4x1xf32> {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    mid.yield %next : f32
  }
  %rounded = arith.truncf %sums : !sums to !column
  %mean = arith.divf %rounded, %count : !column
  return %mean : !column
}

// A widening, a test for infinity and the add of another tensor.
// CHECK-LABEL: @rounding_is_seen
// CHECK: %[[ROUNDED:.*]] = arith.truncf
// CHECK-NEXT: arith.extf %[[ROUNDED]]
// CHECK-NEXT: arith.cmpf oeq, %[[ROUNDED]]
// CHECK-NEXT: arith.addf %[[ROUNDED]]
func.func @rounding_is_seen(%x: !x, %other: !column) -> (!sums, tensor<4x1xi1>, !column) {
  %infinity = arith.constant dense<0x7C00> : !column
  %sums = mid.reduce [8] from [0.0 : f32] %x : !x -> tensor<4x1xf32> {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    mid.yield %next : f32
  }
  %rounded = arith.truncf %sums : !sums to !column
  %0 = arith.extf %rounded : !column to !sums
  %1 = arith.cmpf oeq, %rounded, %infinity : !column
  %2 = arith.addf %rounded, %other : !column
  return %0, %1, %2 : !sums, tensor<4x1xi1>, !column
}

// CHECK-LABEL: @variance_of_norm
// CHECK-NOT: f64
// CHECK-COUNT-2: mid.reduce {{.*}}xf32>
// CHECK-NOT: {{mid.reduce|f64}}
// CHECK: return
func.func @variance_of_norm(%x: !x) -> !sums {
  %count = arith.constant dense<8.0> : tensor<4x1xf64>
  %wide = arith.extf %x : !x to !double
  %sums = mid.reduce [8] from [0.0 : f64] %wide : !double -> tensor<4x1xf64> {
  ^bb0(%term: f64, %sum: f64):
    %next = arith.addf %sum, %term : f64
    mid.yield %next : f64
  }
  %means = arith.divf %sums, %count : tensor<4x1xf64>
  %spread = mid.view %means <[4, 1] to [4, 8] at (i, j) -> (i, 0)> : tensor<4x1xf64> -> !double
  %centred = arith.subf %wide, %spread : !double
  %squares = arith.mulf %centred, %centred : !double
  %totals = mid.reduce [8] from [0.0 : f64] %squares : !double -> tensor<4x1xf64> {
  ^bb0(%term: f64, %sum: f64):
    %next = arith.addf %sum, %term : f64
    mid.yield %next : f64
  }
  %exact = arith.divf %totals, %count : tensor<4x1xf64>
  %variance = arith.truncf %exact : tensor<4x1xf64> to !sums
  %factor = math.rsqrt %variance : !sums
  return %factor : !sums
}

// CHECK-LABEL: @variance_alone
// CHECK-NOT: f64
// CHECK: math.absf
// CHECK-COUNT-4: mid.reduce {{.*}}xf32>
// CHECK-NOT: f64
// CHECK: return
func.func @variance_alone(%x: !x) -> !sums {
  %count = arith.constant dense<8.0> : tensor<4x1xf64>
  %wide = arith.extf %x : !x to !double
  %sums = mid.reduce [8] from [0.0 : f64] %wide : !double -> tensor<4x1xf64> {
  ^bb0(%term: f64, %sum: f64):
    %next = arith.addf %sum, %term : f64
    mid.yield %next : f64
  }
  %means = arith.divf %sums, %count : tensor<4x1xf64>
  %spread = mid.view %means <[4, 1] to [4, 8] at (i, j) -> (i, 0)> : tensor<4x1xf64> -> !double
  %centred = arith.subf %wide, %spread : !double
  %squares = arith.mulf %centred, %centred : !double
  %totals = mid.reduce [8] from [0.0 : f64] %squares : !double -> tensor<4x1xf64> {
  ^bb0(%term: f64, %sum: f64):
    %next = arith.addf %sum, %term : f64
    mid.yield %next : f64
  }
  %exact = arith.divf %totals, %count : tensor<4x1xf64>
  %variance = arith.truncf %exact : tensor<4x1xf64> to !sums
  return %variance : !sums
}

// CHECK-LABEL: @other_doubles
// CHECK: mid.reduce {{.*}} -> tensor<4x1xf64>
func.func @other_doubles(%x: !x) -> !sums {
  %wide = arith.extf %x : !x to !double
  %squares = arith.mulf %wide, %wide : !double
  %sums = mid.reduce [8] from [0.0 : f64] %squares : !double -> tensor<4x1xf64> {
  ^bb0(%term: f64, %sum: f64):
    %next = arith.addf %sum, %term : f64
    mid.yield %next : f64
  }
  %y = arith.truncf %sums : tensor<4x1xf64> to !sums
  return %y : !sums
}
