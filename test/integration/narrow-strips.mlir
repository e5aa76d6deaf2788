// Many lookups in a table whose columns are cut into single words, so that
// fewer blocks of rows have to be merged.

// RUN: tile-compile %s --tiles 16 --emit=mid -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tile-compile %s --tiles 16 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s

// CHECK: #mid.layout<{{.*}}[16 * 2]], row_major

!table = tensor<4000x32xf16>
!rows = tensor<700x32xf16>

func.func @embed(%ids: tensor<700xi32>, %table: !table {mid.parameter}) -> !rows {
  %empty = tensor.empty() : !rows
  %x = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<700xi32>) outs(%empty : !rows) {
  ^bb0(%id: i32, %unused: f16):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : !table
    linalg.yield %element : f16
  } -> !rows
  return %x : !rows
}
