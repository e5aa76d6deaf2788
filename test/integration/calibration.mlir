// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python %root/test/Dialect/Mid/Transforms/Precision/Inputs/calibration.py
// DEFINE: %{compile} = tile-compile %s --tiles 8 --precision=fp8 -o m
// DEFINE: %{check} = tile-run m --input x.npy --weights weights.npz --check %s

// One scale for all saturates these inputs.
// RUN: %{compile} --fp8-scale=-4
// RUN: not %{check} 2>&1 | FileCheck %s --check-prefix=FIXED
// FIXED: values saturated
// FIXED: is above the tolerance of 1.50e-01

// Calibrated scales suit an input that is not among the samples.
// RUN: %{compile} --calibrate large.npz positional.npz --weights weights.npz --report r.json | FileCheck %s
// RUN: %{check} --tolerance 0.07
// RUN: FileCheck %s --check-prefix=REPORT < r.json
// CHECK: Note: 2 of 2 GEMMs are in FP8
// CHECK: FP8 scales: {{[0-2]}} {{-1|0}}
// REPORT: "fp8_scales": [

// RUN: not %{compile} --fp8-scale=-4 --calibrate large.npz 2> errors
// RUN: not %{compile} --fp8-scale=-4 --weights weights.npz 2>> errors
// RUN: not tile-compile %s -o m --calibrate large.npz 2>> errors
// RUN: not %{compile} --calibrate large.npz --fp8-tolerance=-1 2>> errors
// RUN: not %{compile} --calibrate huge.npz --weights weights.npz 2>> errors
// RUN: FileCheck %s --check-prefix=ERROR < errors
// ERROR: --precision=fp8 needs either --fp8-scale or --calibrate
// ERROR: --weights is only for --calibrate
// ERROR: --fp8-scale and --calibrate need --precision=fp8
// ERROR: --fp8-tolerance must not be negative
// ERROR: huge.npz: 'x': the value 100000 at [0, 0] does not fit f16

!x = tensor<16x64xf32>
!w = tensor<64x64xf32>
func.func @main(%x: !x {mid.name = "x"},
                %first: !w {mid.parameter, mid.name = "first"},
                %second: !w {mid.parameter, mid.name = "second"}) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %h = linalg.matmul ins(%x, %first : !x, !w) outs(%zero : !x) -> !x
  %relu = arith.maximumf %h, %zero : !x
  %y = linalg.matmul ins(%relu, %second : !x, !w) outs(%zero : !x) -> !x
  return %y : !x
}
