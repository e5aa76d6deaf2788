// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/calibration.py

// Values up to 140 need a scale near 0, and small weights forbid a large one.
// RUN: tile-opt %s --mid-calibrate="samples=large.npz,positional.npz weights=weights.npz" | FileCheck %s
// CHECK: 2 of 3 GEMMs are in FP8, which moves the samples' results by at most {{[3-9]\.[0-9]%}}
// CHECK: mid.gemm {{.*}} fp8_scale {{[0-2]}} :
// CHECK: mid.gemm {{.*}} fp8_scale {{-1|0}} :
// CHECK-NOT: fp8_scale

// RUN: tile-opt %s --mid-calibrate="samples=small.npz weights=weights.npz" | FileCheck %s --check-prefix=SMALL
// SMALL-COUNT-2: mid.gemm {{.*}} fp8_scale -{{[2-9]}} :

// RUN: tile-opt %s --mid-calibrate="samples=large.npz weights=tiny.npz" | FileCheck %s --check-prefix=TINY
// TINY: mid.gemm %arg0, %arg1 fp8_scale
// TINY-NOT: fp8_scale

// RUN: tile-opt %s --mid-calibrate="samples=large.npz weights=weights.npz tolerance=0.045" | FileCheck %s --check-prefix=TIGHT
// TIGHT: 1 of 3 GEMMs are in FP8
// RUN: tile-opt %s --mid-calibrate="samples=large.npz weights=weights.npz tolerance=0.01" | FileCheck %s --check-prefix=NONE
// NONE: 0 of 3 GEMMs are in FP8, which moves the samples' results by at most 0.0%

// RUN: not tile-opt %s --mid-calibrate 2> errors
// RUN: not tile-opt %s --mid-calibrate="samples=large.npz" 2>> errors
// RUN: not tile-opt %s --mid-calibrate="samples=narrow.npz weights=weights.npz" 2>> errors
// RUN: not tile-opt %s --mid-calibrate="samples=nan.npz weights=weights.npz" 2>> errors
// RUN: not tile-opt %root/docs/examples/siglip_mlp.mlir --mid-calibrate="samples=large.npz" 2>> errors
// RUN: FileCheck %s --check-prefix=ERROR < errors
// ERROR: error: calibration needs one function and at least one sample
// ERROR: error: neither large.npz nor the weights give a value for 'first'
// ERROR: error: narrow.npz: 'x': the model takes f16[16, 64], but was given f64[16, 63]
// ERROR: error: nan.npz gives NaN even without FP8
// ERROR: error: 'arith.constant' op cannot be calibrated

!x = tensor<16x64xf16>
!w = tensor<64x64xf16>
func.func @main(%x: !x {mid.name = "x"}, %first: !w {mid.parameter, mid.name = "first"})
    -> (!x, tensor<16x16xf16>) {
  %second = mid.constant "second" : !w
  %h = mid.gemm %x, %first : !x, !w -> !x
  %g = mid.gelu %h : !x -> !x
  %y = mid.gemm %g, %second : !x, !w -> !x
  // A product of two activations is not considered.
  %t = mid.view %x <[16, 64] to [64, 16] at (d0, d1) -> (d1, d0)> : !x -> tensor<64x16xf16>
  %zero = mid.constant "zero" = dense<0.0> : !x
  %sum = mid.add %zero, %zero : !x, !x -> !x
  %z = mid.gemm %sum, %t : !x, tensor<64x16xf16> -> tensor<16x16xf16>
  return %y, %z : !x, tensor<16x16xf16>
}
