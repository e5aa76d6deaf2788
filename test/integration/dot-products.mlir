// Products of few rows on the vector unit agree with upstream MLIR, on every kind of grid.

// RUN: rm -rf %t && split-file %s %t && cd %t
// DEFINE: %{model} = layer.mlir
// DEFINE: %{options} =
// DEFINE: %{compile} = tile-compile %{model} --tiles 24 -o p.ipuexe %{options}
// DEFINE: %{check} = %{compile} > out \
// DEFINE:   && tile-run p.ipuexe --random-inputs --check %{model} --tolerance 2e-3 >> out

// The planner chooses them, keeps their weights apart, and saves where it put them.
// REDEFINE: %{options} = --precision=f16 --save-plan plan.json
// RUN: %{check} && FileCheck %s --check-prefix=CHOSEN < out && cp p.ipuexe first.ipuexe
// CHOSEN: Grids: {{.*}}+dot@{{[0-9]+}}
// CHOSEN: gemm_dot
// REDEFINE: %{options} = --precision=f16 --plan plan.json
// RUN: %{compile} && cmp p.ipuexe first.ipuexe

// A gate and a residual join the kernels.
// REDEFINE: %{options} = --precision=f16 --grid 1x11x1+zipped+dot --grid auto --grid 1x22x1+dot
// RUN: %{check} && FileCheck %s --check-prefix=FUSED < out
// FUSED-DAG: Grids: 1x11x1/1x1+zipped+dot@[[#]] 1x11x1/1x1+zipped+dot@[[#]] 1x22x1/1x1+dot@[[#]]
// FUSED-DAG: gemm_dot_map
// FUSED-DAG: gemm_dot_add_f16

// REDEFINE: %{options} = --precision=f16 --grid 1x7x3/1x2+abreast+dot@2 --grid auto --grid 1x3x2+dot@18
// RUN: %{check}
// REDEFINE: %{options} = --grid 1x5x2+zipped+dot --grid auto --grid 1x23x1+dot
// RUN: %{check}

// Ragged sizes, several rows, a bias, and a batch.
// REDEFINE: %{model} = ragged.mlir
// REDEFINE: %{options} = --precision=f16 --grid 1x4x1+dot --grid 1x3x1+dot
// RUN: %{check}
// REDEFINE: %{options} = --precision=f16 --grid 1x2x3/3x1+dot --grid 1x7x2+dot
// RUN: %{check}
// REDEFINE: %{options} = --grid 1x13x1+dot --grid 1x1x2+dot
// RUN: %{check}

// Two factors in one buffer cannot be loaded at once, so they go to the AMP.
// REDEFINE: %{model} = square.mlir
// REDEFINE: %{options} =
// RUN: %{check}

// A sum that F16 cannot hold fails the call.
// RUN: tile-compile large.mlir --tiles 2 --grid 1x1x1+dot -o p.ipuexe
// RUN: %python -c "import numpy; numpy.save('x.npy', numpy.full((1, 64), 100, 'f2'))"
// RUN: not tile-run p.ipuexe --input x.npy 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: large.mlir:4:

// REDEFINE: %{model} = ragged.mlir
// RUN: not %{compile} --grid 2x1x1+dot 2>&1 | FileCheck %s --check-prefix=VARIANT
// RUN: not %{compile} --grid 1x1x1+swapped+dot 2>&1 | FileCheck %s --check-prefix=VARIANT
// RUN: not %{compile} --grid 1x4x1+dot@22 2>&1 | FileCheck %s --check-prefix=BEYOND
// RUN: not %{compile} --grid 1x1x1@2 2>&1 | FileCheck %s --check-prefix=FIRST
// VARIANT: a grid of dot products has one partition of rows
// BEYOND: it needs 26 tiles, and there are 24
// FIRST: '1x1x1@2' is not a grid

//--- layer.mlir
!x = tensor<1x300xf32>
!hidden = tensor<1x44xf32>
!up = tensor<300x44xf32>
!down = tensor<44x300xf32>
func.func @main(%x: !x, %w: !up {mid.parameter}, %u: !up {mid.parameter},
                %v: !down {mid.parameter}) -> !x {
  %zeros = arith.constant dense<0.0> : !hidden
  %gate = linalg.matmul ins(%x, %w : !x, !up) outs(%zeros : !hidden) -> !hidden
  %up = linalg.matmul ins(%x, %u : !x, !up) outs(%zeros : !hidden) -> !hidden
  %hidden = arith.mulf %gate, %up : !hidden
  %y = linalg.matmul ins(%hidden, %v : !hidden, !down) outs(%x : !x) -> !x
  return %y : !x
}

//--- ragged.mlir
!y = tensor<3x13xf32>
!z = tensor<5x2x13xf32>
func.func @main(%x: tensor<3x171xf32>, %w: tensor<171x13xf32> {mid.parameter},
                %bias: tensor<13xf32> {mid.parameter}, %a: tensor<5x2x75xf32>,
                %b: tensor<5x75x13xf32>) -> (!y, !z) {
  %empty = tensor.empty() : !y
  %rows = linalg.broadcast ins(%bias : tensor<13xf32>) outs(%empty : !y) dimensions = [0]
  %y = linalg.matmul ins(%x, %w : tensor<3x171xf32>, tensor<171x13xf32>) outs(%rows : !y) -> !y
  %zeros = arith.constant dense<0.0> : !z
  %z = linalg.batch_matmul ins(%a, %b : tensor<5x2x75xf32>, tensor<5x75x13xf32>)
                           outs(%zeros : !z) -> !z
  return %y, %z : !y, !z
}

//--- square.mlir
func.func @main(%x: tensor<1x256xf16>) -> tensor<1x1xf16> {
  %shape = arith.constant dense<[256, 1]> : tensor<2xi32>
  %row = math.absf %x : tensor<1x256xf16>
  %column = tensor.reshape %row(%shape) : (tensor<1x256xf16>, tensor<2xi32>) -> tensor<256x1xf16>
  %zero = arith.constant dense<0.0> : tensor<1x1xf16>
  %y = linalg.matmul ins(%row, %column : tensor<1x256xf16>, tensor<256x1xf16>)
                     outs(%zero : tensor<1x1xf16>) -> tensor<1x1xf16>
  return %y : tensor<1x1xf16>
}

//--- large.mlir
func.func @main(%x: tensor<1x64xf16>) -> tensor<1x2xf16> {
  %w = arith.constant dense<20.0> : tensor<64x2xf16>
  %zeros = arith.constant dense<0.0> : tensor<1x2xf16>
  %y = linalg.matmul ins(%x, %w : tensor<1x64xf16>, tensor<64x2xf16>)
                     outs(%zeros : tensor<1x2xf16>) -> tensor<1x2xf16>
  return %y : tensor<1x2xf16>
}
