// DEFINE: %{import} = tile-opt %s --convert-linalg-to-mid
// RUN: %{import}='narrow entry=centred' | FileCheck %s --check-prefix=CENTRED
// RUN: %{import}='narrow entry=moments' | FileCheck %s --check-prefix=MOMENTS
// RUN: %{import}='entry=centred' | FileCheck %s --check-prefix=GENERAL
// RUN: %{import}='narrow entry=unbiased' | FileCheck %s --check-prefix=GENERAL
// RUN: %{import}='narrow entry=rms' | FileCheck %s --check-prefix=GENERAL

// CENTRED-DAG: %[[ONES:.*]] = mid.constant {{.*}} dense<1.000000e+00> : tensor<1x8xf16>
// CENTRED-DAG: %[[ZEROS:.*]] = mid.constant {{.*}} dense<0.000000e+00> : tensor<1x8xf16>
// CENTRED: mid.layernorm %{{.*}}, %[[ONES]], %[[ZEROS]] epsilon 2.500000e-01

// MOMENTS-NOT: mid.reduce
// MOMENTS: mid.layernorm {{.*}} epsilon 2.500000e-01
// MOMENTS-NOT: mid.add

// Sums and variances stay in F32, even when the model is narrowed.
// GENERAL-NOT: f16
// GENERAL: mid.reduce [8] from [0.000000e+00 : f32]
// GENERAL-NOT: f16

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

func.func @rms(%x: !x) -> !x {
  %width = arith.constant 8.0 : f32
  %y = call @normalise(%x, %width) : (!x, f32) -> !x
  return %y : !x
}

func.func @centred(%x: !x) -> !x {
  %centred = call @centre(%x) : (!x) -> !x
  %y = call @rms(%centred) : (!x) -> !x
  return %y : !x
}

func.func @unbiased(%x: !x) -> !x {
  %count = arith.constant 7.0 : f32
  %centred = call @centre(%x) : (!x) -> !x
  %y = call @normalise(%centred, %count) : (!x, f32) -> !x
  return %y : !x
}

// The variance as a difference of moments, and the scale applied to its root.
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
