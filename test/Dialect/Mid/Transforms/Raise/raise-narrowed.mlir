// DEFINE: %{options} =
// DEFINE: %{prefix} =
// DEFINE: %{check} = tile-opt %s --mid-import='%{options}' --mid-flatten --mid-simplify \
// DEFINE:   --mid-raise-narrowed --mid-simplify --remarks-filter-missed=mid-raise 2>&1 \
// DEFINE:   | FileCheck %s --check-prefix=%{prefix} --implicit-check-not='[Missed]' --implicit-check-not=mid.rms_norm

!half = tensor<4x8xf16>
!x = tensor<4x8xf32>

func.func private @normalise(%x: !x, %scale: !x) -> !x {
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %squares = arith.mulf %x, %x : !x
  %sums = linalg.reduce { arith.addf } ins(%squares : !x) outs(%zero : tensor<4xf32>) dimensions = [1]
  %spread = linalg.broadcast ins(%sums : tensor<4xf32>) outs(%x : !x) dimensions = [1]
  %width = arith.constant dense<8.0> : !x
  %epsilon = arith.constant dense<0.25> : !x
  %mean = arith.divf %spread, %width : !x
  %0 = arith.addf %mean, %epsilon : !x
  %1 = math.rsqrt %0 : !x
  %2 = arith.mulf %x, %1 : !x
  %3 = arith.mulf %scale, %2 : !x
  return %3 : !x
}

// REDEFINE: %{options} = narrow entry=rms
// REDEFINE: %{prefix} = RMS
// RUN: %{check}
// RMS: mid.rms_norm %arg0, %{{.*}} epsilon 2.500000e-01 : tensor<4x8xf16>, tensor<1x8xf16>
// REDEFINE: %{options} = entry=rms
// REDEFINE: %{prefix} = SINGLE
// RUN: %{check}
// SINGLE: [Missed] rms norm {{.*}}its scale is wider than f16
func.func @rms(%x: !half, %row: tensor<8xf32>) -> !half {
  %wide = arith.extf %x : !half to !x
  %scale = linalg.broadcast ins(%row : tensor<8xf32>) outs(%wide : !x) dimensions = [0]
  %normal = call @normalise(%wide, %scale) : (!x, !x) -> !x
  %y = arith.truncf %normal : !x to !half
  return %y : !half
}

// A norm can bring anything into range, so its input is never narrowed for it.
// REDEFINE: %{options} = narrow entry=wide
// REDEFINE: %{prefix} = WIDE
// RUN: %{check}
// WIDE: [Missed] rms norm {{.*}}its input stays wider than f16
func.func @wide(%x: !x) -> !x {
  %ones = arith.constant dense<1.0> : !x
  %y = call @normalise(%x, %ones) : (!x, !x) -> !x
  return %y : !x
}

func.func private @swish(%half: !half, %steepness: f32) -> !x {
  %x = arith.extf %half : !half to !x
  %k = tensor.splat %steepness : !x
  %one = arith.constant dense<1.0> : !x
  %0 = arith.mulf %x, %k : !x
  %1 = arith.negf %0 : !x
  %2 = math.exp %1 : !x
  %3 = arith.addf %2, %one : !x
  %4 = arith.divf %one, %3 : !x
  %5 = arith.mulf %4, %x : !x
  return %5 : !x
}

// REDEFINE: %{options} = narrow entry=gated
// REDEFINE: %{prefix} = GATED
// RUN: %{check}
// GATED: math.tanh %{{.*}} : tensor<32xf16>
// GATED-NOT: xf32>
// GATED: return
// REDEFINE: %{options} = entry=gated
// REDEFINE: %{prefix} = KEPT
// RUN: %{check}
// KEPT: math.exp %{{.*}} : tensor<32xf32>
func.func @gated(%gate: !half, %up: !half) -> !half {
  %one = arith.constant 1.0 : f32
  %open = call @swish(%gate, %one) : (!half, f32) -> !x
  %wide = arith.extf %up : !half to !x
  %product = arith.mulf %open, %wide : !x
  %y = arith.truncf %product : !x to !half
  return %y : !half
}

// REDEFINE: %{options} = narrow entry=steep
// RUN: %{check}
func.func @steep(%x: !half) -> !x {
  %steepness = arith.constant 2.5 : f32
  %y = call @swish(%x, %steepness) : (!half, f32) -> !x
  return %y : !x
}
