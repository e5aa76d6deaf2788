// A table that is both embedding and output layer, and too large for either to
// have a whole copy of it.

// RUN: tile-opt %s --convert-linalg-to-mid --mid-split-gemms=tiles=16 | FileCheck %s
// RUN: tile-compile %s --tiles 16 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s

// CHECK-COUNT-2: mid.gather
// CHECK: mid.gemm {{.*}}mid.continues

!table = tensor<2304x1024xf16>
!rows = tensor<8x1024xf16>
!logits = tensor<8x2304xf16>

func.func @tied(%ids: tensor<8xi32>, %table: !table {mid.parameter}) -> (!rows, !logits) {
  %empty = tensor.empty() : !rows
  %x = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<8xi32>) outs(%empty : !rows) {
  ^bb0(%id: i32, %unused: f16):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : !table
    linalg.yield %element : f16
  } -> !rows
  %zero = arith.constant dense<0.0> : !logits
  %y = linalg.matmul
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                       affine_map<(i, j, k) -> (i, j)>]
      ins(%x, %table : !rows, !table) outs(%zero : !logits) -> !logits
  return %x, %y : !rows, !logits
}
