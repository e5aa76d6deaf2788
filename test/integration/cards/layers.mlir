// A model that is forced onto three cards gives the results of one.

// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{compile} = tile-compile %s --tiles 8
// DEFINE: %{inputs} = --input ids.npy u.npy d.npy --random-inputs
// RUN: %python -c "import numpy as np; np.save('ids', np.arange(8, dtype='i4')); \
// RUN:   np.save('d', np.full(8, 3, 'i4')); np.save('zero', np.zeros(8, 'i4')); np.save('u', np.zeros(3))"
// RUN: %{compile} -o one.ipuexe
// RUN: %{compile} --cards 3 -o three.ipuexe --report plan.json | FileCheck %s --check-prefix=SUMMARY
// RUN: tile-run one.ipuexe %{inputs} --output y1.npy h1.npy q1.npy
// RUN: tile-run three.ipuexe %{inputs} --output y3.npy h3.npy q3.npy --check %s --calls 2 --report run.json
// RUN: tile-run three.ipuexe --timing-only --report timed.json --profile three.capnp
// RUN: tile-run three.ipuexe --timing-only --profile three.html --compare three.capnp
// RUN: tile-run three.ipuexe --timing-only --profile trace.json
// RUN: %python %S/Inputs/check_layers.py
// SUMMARY: Predicted:
// SUMMARY-COUNT-3: Card {{[0-2]}}

// The pipeline takes what one card takes. Cards compute from their own weights.
// RUN: tile-run three.ipuexe --describe | FileCheck %s --check-prefix=DESCRIBE
// DESCRIBE:      input 0 'ids': i32[8], indices below 1000
// DESCRIBE-NEXT: input 1 'unused': f32[3]
// DESCRIBE:      result 2 'result2': i32[8]
// DESCRIBE-NEXT: cards: 3
// DESCRIBE:      card 0 takes argument 0,
// DESCRIBE:      card 1 takes {{.*}}link 0, and gives {{.*}}link 1
// DESCRIBE:      card 2 takes {{.*}}link 1, and gives {{.*}}result 0

// Each card is an ordinary package.
// RUN: %python -m zipfile -e three.ipuexe cards
// RUN: tile-run cards/card1.ipuexe --random-inputs

// The bytes depend on no thread count.
// RUN: %{compile} --cards 3 -o again.ipuexe --threads 1 && cmp three.ipuexe again.ipuexe

// RUN: not tile-run three.ipuexe --input ids.npy u.npy zero.npy --random-inputs 2>&1 | FileCheck %s --check-prefix=FAULT
// FAULT: error: card {{[0-2]}}: {{.*}}layers.mlir:{{.*}}zero

// RUN: %{compile} --cards 3 --precision=fp8 --fp8-scale=-4 -o fp8.ipuexe | FileCheck %s --check-prefix=FP8
// RUN: tile-run fp8.ipuexe %{inputs} --check %s
// FP8-COUNT-3: FP8 scales:{{.*}} -4

!x = tensor<8x64xf16>
!w = tensor<64x64xf16>
!b = tensor<64xf16>

func.func private @layer(%x: !x, %w: !w, %b: !b, %keeps: tensor<8x64xi1>) -> !x {
  // The root is work for the recipe.
  %root = math.sqrt %b : !b
  %start = linalg.broadcast ins(%root : !b) outs(%x : !x) dimensions = [0]
  %sum = linalg.matmul ins(%x, %w : !x, !w) outs(%start : !x) -> !x
  %y = math.tanh %sum : !x
  %kept = arith.select %keeps, %y, %x : tensor<8x64xi1>, !x
  return %kept : !x
}

// The first and the last card share the table. Each makes the mask for itself.
func.func @main(%ids: tensor<8xi32> {mid.name = "ids"}, %unused: tensor<3xf32> {mid.name = "unused"},
                %d: tensor<8xi32> {mid.name = "d"},
                %ws: tensor<9x64x64xf16> {mid.name = "ws", mid.parameter},
                %bs: tensor<9x64xf16> {mid.name = "bs", mid.parameter})
    -> (tensor<8x1000xf16>, !x, tensor<8xi32>) {
  %table = arith.constant dense_resource<table> : tensor<1000x64xf16>
  %empty = tensor.empty() : !x
  %flags = tensor.empty() : tensor<8x64xi1>
  %x, %keeps = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<8xi32>) outs(%empty, %flags : !x, tensor<8x64xi1>) {
  ^bb0(%id: i32, %old: f16, %flag: i1):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : tensor<1000x64xf16>
    %other = arith.cmpi ne, %row, %column : index
    linalg.yield %element, %other : f16, i1
  } -> (!x, tensor<8x64xi1>)
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %h = scf.for %i = %c0 to %c9 step %c1 iter_args(%in = %x) -> !x {
    %w = tensor.extract_slice %ws[%i, 0, 0] [1, 64, 64] [1, 1, 1] : tensor<9x64x64xf16> to !w
    %b = tensor.extract_slice %bs[%i, 0] [1, 64] [1, 1] : tensor<9x64xf16> to !b
    %out = func.call @layer(%in, %w, %b, %keeps) : (!x, !w, !b, tensor<8x64xi1>) -> !x
    scf.yield %out : !x
  }
  %zeros = arith.constant dense<0.0> : tensor<8x1000xf16>
  %columns = tensor.empty() : tensor<64x1000xf16>
  %head = linalg.transpose ins(%table : tensor<1000x64xf16>) outs(%columns : tensor<64x1000xf16>) permutation = [1, 0]
  %y = linalg.matmul ins(%h, %head : !x, tensor<64x1000xf16>) outs(%zeros : tensor<8x1000xf16>) -> tensor<8x1000xf16>
  %q = arith.divsi %ids, %d : tensor<8xi32>
  return %y, %x, %q : tensor<8x1000xf16>, !x, tensor<8xi32>
}
