// DEFINE: %{options} =
// DEFINE: %{prefix} =
// DEFINE: %{check} = tile-opt %s --mid-import='%{options}' --mid-flatten --mid-simplify --mid-raise \
// DEFINE:   --mid-simplify --remarks-filter-missed=mid-raise 2>&1 \
// DEFINE:   | FileCheck %s --check-prefix=%{prefix} --implicit-check-not='[Missed]' --implicit-check-not=mid.layernorm

!x = tensor<4x8xf32>
!row = tensor<8xf32>

// Each row's sum divided by `count`, in all of its places.
func.func private @mean(%x: !x, %count: f32) -> !x {
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %sums = linalg.reduce { arith.addf } ins(%x : !x) outs(%zero : tensor<4xf32>) dimensions = [1]
  %spread = linalg.broadcast ins(%sums : tensor<4xf32>) outs(%x : !x) dimensions = [1]
  %counts = tensor.splat %count : !x
  %mean = arith.divf %spread, %counts : !x
  return %mean : !x
}

func.func private @normalise(%x: !x, %count: f32) -> !x {
  %epsilon = arith.constant dense<0.25> : !x
  %squares = arith.mulf %x, %x : !x
  %variance = call @mean(%squares, %count) : (!x, f32) -> !x
  %0 = arith.addf %epsilon, %variance : !x
  %1 = math.sqrt %0 : !x
  %2 = arith.divf %x, %1 : !x
  return %2 : !x
}

func.func private @centre(%x: !x) -> !x {
  %width = arith.constant 8.0 : f32
  %mean = call @mean(%x, %width) : (!x, f32) -> !x
  %centred = arith.subf %x, %mean : !x
  return %centred : !x
}

// A later pass finds this, so it is no near miss.
// REDEFINE: %{options} = narrow entry=rms
// REDEFINE: %{prefix} = RMS
// RUN: %{check}
// RMS: math.sqrt
func.func @rms(%x: !x) -> !x {
  %width = arith.constant 8.0 : f32
  %y = call @normalise(%x, %width) : (!x, f32) -> !x
  return %y : !x
}

// REDEFINE: %{options} = narrow entry=centred
// REDEFINE: %{prefix} = CENTRED
// RUN: %{check}
// CENTRED-DAG: %[[ONES:.*]] = arith.constant dense<1.000000e+00> : tensor<1x8xf32>
// CENTRED-DAG: %[[ZEROS:.*]] = arith.constant dense<0.000000e+00> : tensor<1x8xf32>
// CENTRED: mid.layernorm %arg0, %[[ONES]], %[[ZEROS]] epsilon 2.500000e-01
// REDEFINE: %{options} = entry=centred
// REDEFINE: %{prefix} = SINGLE
// RUN: %{check}
// SINGLE: [Missed] layernorm {{.*}}it is in f32
func.func @centred(%x: !x) -> !x {
  %centred = call @centre(%x) : (!x) -> !x
  %y = call @rms(%centred) : (!x) -> !x
  return %y : !x
}

// REDEFINE: %{options} = narrow entry=unbiased
// REDEFINE: %{prefix} = UNBIASED
// RUN: %{check}
// UNBIASED: [Missed] layernorm {{.*}}it does not divide by the root of the biased variance
func.func @unbiased(%x: !x) -> !x {
  %count = arith.constant 7.0 : f32
  %centred = call @centre(%x) : (!x) -> !x
  %y = call @normalise(%centred, %count) : (!x, f32) -> !x
  return %y : !x
}

// The variance as a difference of moments, and the scale applied to its root.
// REDEFINE: %{options} = narrow entry=moments
// REDEFINE: %{prefix} = MOMENTS
// RUN: %{check}
// MOMENTS-LABEL: @moments
// MOMENTS-DAG: %[[SCALE:.*]] = mid.view %arg1 <[8] to [1, 8]>
// MOMENTS-DAG: %[[SHIFT:.*]] = mid.view %arg2 <[8] to [1, 8]>
// MOMENTS: %[[Y:.*]] = mid.layernorm %arg0, %[[SCALE]], %[[SHIFT]] epsilon 2.500000e-01
// MOMENTS-NEXT: return %[[Y]]
func.func @moments(%x: !x, %scale: !row, %shift: !row) -> !x {
  %width = arith.constant 8.0 : f32
  %zero = arith.constant dense<0.0> : !x
  %epsilon = arith.constant dense<0.25> : !x
  %scales = linalg.broadcast ins(%scale : !row) outs(%x : !x) dimensions = [0]
  %shifts = linalg.broadcast ins(%shift : !row) outs(%x : !x) dimensions = [0]
  %squares = arith.mulf %x, %x : !x
  %first = call @mean(%x, %width) : (!x, f32) -> !x
  %second = call @mean(%squares, %width) : (!x, f32) -> !x
  %0 = arith.mulf %first, %first : !x
  %1 = arith.subf %second, %0 : !x
  %2 = arith.maximumf %zero, %1 : !x
  %3 = arith.addf %2, %epsilon : !x
  %4 = math.rsqrt %3 : !x
  %5 = arith.mulf %4, %scales : !x
  %centred = arith.subf %x, %first : !x
  %y = math.fma %centred, %5, %shifts : !x
  return %y : !x
}

// A shift that is no row stays outside, and needs no remark.
// REDEFINE: %{options} = narrow entry=residual
// REDEFINE: %{prefix} = RESIDUAL
// RUN: %{check}
// RESIDUAL: mid.layernorm
// RESIDUAL: arith.addf
func.func @residual(%x: !x) -> !x {
  %norm = call @centred(%x) : (!x) -> !x
  %y = arith.addf %norm, %x : !x
  return %y : !x
}

// REDEFINE: %{options} = narrow entry=gated
// REDEFINE: %{prefix} = GATED
// RUN: %{check}
// GATED: [Missed] layernorm {{.*}}its scale or shift differs from row to row
func.func @gated(%x: !x, %gates: !x) -> !x {
  %width = arith.constant 8.0 : f32
  %centred = call @centre(%x) : (!x) -> !x
  %squares = arith.mulf %centred, %centred : !x
  %variance = call @mean(%squares, %width) : (!x, f32) -> !x
  %factor = math.rsqrt %variance : !x
  %gated = arith.mulf %factor, %gates : !x
  %y = arith.mulf %centred, %gated : !x
  return %y : !x
}

// REDEFINE: %{options} = narrow entry=columns
// REDEFINE: %{prefix} = COLUMNS
// RUN: %{check}
// COLUMNS: [Missed] layernorm {{.*}}its sums are not along the last dimension
func.func @columns(%x: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %squares = arith.mulf %x, %x : tensor<8x4xf32>
  %sums = linalg.reduce { arith.addf } ins(%squares : tensor<8x4xf32>) outs(%zero : tensor<4xf32>) dimensions = [0]
  %factors = math.rsqrt %sums : tensor<4xf32>
  %spread = linalg.broadcast ins(%factors : tensor<4xf32>) outs(%x : tensor<8x4xf32>) dimensions = [0]
  %y = arith.mulf %x, %spread : tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}

// The same with rows of 6, and with a negative epsilon.
// RUN: sed 's/8xf32/6xf32/g; s/constant 8.0/constant 6.0/' %s | tile-opt --convert-linalg-to-mid='narrow entry=centred' \
// RUN:   --remarks-filter-missed=mid-raise 2>&1 | FileCheck %s --check-prefix=ODD
// ODD: [Missed] layernorm {{.*}}the width of its rows is no multiple of 4
// RUN: sed 's/<0.25>/<-0.25>/' %s | tile-opt --convert-linalg-to-mid='narrow entry=centred' \
// RUN:   --remarks-filter-missed=mid-raise 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: [Missed] layernorm {{.*}}its epsilon is negative or not finite
