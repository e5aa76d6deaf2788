// A tied table whose rows do not fill their last panel is still multiplied where it lies.

// RUN: tile-compile %s --tiles 16 --grid 1x8x2 --emit=kernels -o - \
// RUN:   | FileCheck %s --implicit-check-not='relayout: up to {{[0-9,][0-9,][0-9,][0-9]+}} cycles'
// RUN: tile-compile %s --tiles 16 --grid 1x8x2 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s

// CHECK: mid.partial_gather
// CHECK: mid.partial_gemm

!table = tensor<8001x32xf16>
!row = tensor<1x32xf16>
!logits = tensor<1x8001xf16>

func.func @tied(%id: tensor<1x1xi32>, %table: !table {mid.parameter}) -> !logits {
  %empty = tensor.empty() : !row
  %x = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%id : tensor<1x1xi32>) outs(%empty : !row) {
  ^bb0(%number: i32, %unused: f16):
    %row = arith.index_cast %number : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : !table
    linalg.yield %element : f16
  } -> !row
  %zero = arith.constant dense<0.0> : !logits
  %y = linalg.matmul
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                       affine_map<(i, j, k) -> (i, j)>]
      ins(%x, %table : !row, !table) outs(%zero : !logits) -> !logits
  return %y : !logits
}
