// Pinned grids whose partial sums fill most of a tile still fit.

// DEFINE: %{entry} =
// DEFINE: %{grid} =
// DEFINE: %{check} = tile-compile %s --entry %{entry} --tiles 8 --grid %{grid} -o %t.ipuexe \
// DEFINE:   && tile-run %t.ipuexe --random-inputs --check %s --entry %{entry}

// REDEFINE: %{entry} = in_stages
// REDEFINE: %{grid} = 1x1x8/2x1
// RUN: %{check}
// REDEFINE: %{entry} = with_residual
// REDEFINE: %{grid} = 1x1x4/4x1
// RUN: %{check}

func.func @in_stages(%x: tensor<448x1024xf16>, %w: tensor<1024x176xf16> {mid.parameter})
    -> tensor<448x176xf16> {
  %zero = arith.constant dense<0.0> : tensor<448x176xf16>
  %y = linalg.matmul ins(%x, %w : tensor<448x1024xf16>, tensor<1024x176xf16>)
      outs(%zero : tensor<448x176xf16>) -> tensor<448x176xf16>
  return %y : tensor<448x176xf16>
}

!y = tensor<389x304xf16>

func.func @with_residual(%x: tensor<389x512xf16>, %w: tensor<512x304xf16> {mid.parameter},
                         %residual: !y) -> !y {
  %zero = arith.constant dense<0.0> : !y
  %product = linalg.matmul ins(%x, %w : tensor<389x512xf16>, tensor<512x304xf16>) outs(%zero : !y) -> !y
  %y = arith.addf %product, %residual : !y
  return %y : !y
}
