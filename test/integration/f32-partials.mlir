// F16 products with an F32 accumulator keep every partial sum in F32, on any grid.

// DEFINE: %{grid} = auto
// DEFINE: %{run} = tile-run model.ipuexe --output y.npy --report report.json --input a.npy
// DEFINE: %{check} = tile-compile %s --tiles 16 --grid %{grid} -o model.ipuexe \
// DEFINE:   && %{run} b.npy && %python %S/Inputs/f32_partials.py check \
// DEFINE:   && grep -q gemm_f16_f32 report.json
// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/f32_partials.py write

// RUN: %{check}
// REDEFINE: %{grid} = 1x1x1
// RUN: %{check}
// REDEFINE: %{grid} = 2x1x6/3x2
// RUN: %{check}
// REDEFINE: %{grid} = 1x8x2+swapped
// RUN: %{check}
// REDEFINE: %{grid} = 2x2x2+packed
// RUN: %{check}

// RUN: not %{run} large.npy 2>&1 | FileCheck %s

func.func @main(%a: tensor<27x180xf16>, %b: tensor<180x40xf16>) -> tensor<27x40xf16> {
  %zero = arith.constant dense<0.0> : tensor<27x40xf32>
  %wide = linalg.matmul ins(%a, %b : tensor<27x180xf16>, tensor<180x40xf16>)
                        outs(%zero : tensor<27x40xf32>) -> tensor<27x40xf32>
  // CHECK: f32-partials.mlir:[[@LINE+1]]:
  %narrow = arith.truncf %wide : tensor<27x40xf32> to tensor<27x40xf16>
  %y = math.absf %narrow : tensor<27x40xf16>
  return %y : tensor<27x40xf16>
}
