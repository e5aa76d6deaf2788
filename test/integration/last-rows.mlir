// A last layer that computes only some rows agrees with upstream MLIR.

// RUN: tile-compile %s --tiles 8 --precision=f16 -o %t.ipuexe --save-plan %t.json
// RUN: tile-run %t.ipuexe --random-inputs --check %s
// RUN: FileCheck %s < %t.json
// CHECK: "f16 24x32 by 32x32"
// CHECK: "f16 3x32 by 32x32"

// Grids for the GEMMs of the rolled layers alone keep their meaning, and so does their plan.
// RUN: tile-compile %s --tiles 8 --precision=f16 -o %t.ipuexe --save-plan %t.json --grid 4x1x1 --grid 8x1x1
// RUN: FileCheck %s --check-prefix=WHOLE < %t.json
// RUN: tile-compile %s --tiles 8 --precision=f16 -o %t.again --plan %t.json && cmp %t.ipuexe %t.again
// WHOLE-NOT: 3x32

!x = tensor<24x32xf32>
!w = tensor<32x32xf32>
!mixing = tensor<24x24xf32>

func.func @main(%x: !x, %mixings: tensor<4x24x24xf32> {mid.parameter},
                %weights: tensor<4x32x32xf32> {mid.parameter}) -> tensor<3x32xf32> {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %end = arith.constant 4 : index
  %zero = arith.constant dense<0.0> : !x
  %y = scf.for %i = %first to %end step %step iter_args(%h = %x) -> !x {
    %mixing = tensor.extract_slice %mixings[%i, 0, 0] [1, 24, 24] [1, 1, 1] : tensor<4x24x24xf32> to !mixing
    %w = tensor.extract_slice %weights[%i, 0, 0] [1, 32, 32] [1, 1, 1] : tensor<4x32x32xf32> to !w
    %mixed = linalg.matmul ins(%mixing, %h : !mixing, !x) outs(%zero : !x) -> !x
    %bounded = math.tanh %mixed : !x
    %product = linalg.matmul ins(%bounded, %w : !x, !w) outs(%zero : !x) -> !x
    %next = arith.addf %product, %h : !x
    scf.yield %next : !x
  }
  %rows = tensor.extract_slice %y[7, 0] [3, 32] [8, 1] : !x to tensor<3x32xf32>
  return %rows : tensor<3x32xf32>
}
