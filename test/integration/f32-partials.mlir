// F16 products with an F32 result keep every partial sum in F32, on any grid.

// DEFINE: %{grid} = auto
// DEFINE: %{check} = tile-compile %s --tiles 16 --grid %{grid} -o model.ipuexe \
// DEFINE:   && tile-run model.ipuexe --input a.npy b.npy --output y.npy --report report.json \
// DEFINE:   && %python %S/Inputs/f32_partials.py check && grep -q gemm_f16_f32 report.json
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

func.func @main(%a: tensor<27x180xf16>, %b: tensor<180x40xf16>) -> tensor<27x40xf16> {
  %wide = mid.gemm %a, %b : tensor<27x180xf16>, tensor<180x40xf16> -> tensor<27x40xf32>
  %y = mid.cast %wide : tensor<27x40xf32> -> tensor<27x40xf16>
  return %y : tensor<27x40xf16>
}
