// Data that a model reads several times moves as seldom, and in runs as long, as it can.

// RUN: split-file %s %t
// DEFINE: %{name} =
// DEFINE: %{reference} =
// DEFINE: %{check} = tile-compile %t/%{name}.mlir --tiles 8 -o %t.ipuexe \
// DEFINE:   && tile-run %t.ipuexe --random-inputs --check %t/%{reference}.mlir \
// DEFINE:   && tile-compile %t/%{name}.mlir --tiles 8 --emit=mid -o - \
// DEFINE:   | FileCheck %s --check-prefix=%{name}

// The host transposes a table, and the tiles only broadcast it.
// REDEFINE: %{name} = heads
// REDEFINE: %{reference} = heads-reference
// RUN: %{check}
// heads: mid.upload %arg1 through <[96, 4] to [4, 96] at (d0, d1) -> (d1, d0)>

// Two lookups in a row read one copy of their table.
// REDEFINE: %{name} = lookups
// REDEFINE: %{reference} = lookups
// RUN: %{check}
// lookups: mid.partial_gather %[[TABLE:[0-9]+]],
// lookups-NOT: func.func
// lookups: mid.partial_gather %[[TABLE]],

//--- heads.mlir
!rows = tensor<12x96xf16>
func.func @main(%x: !rows, %table: tensor<96x4xf16> {mid.parameter}) -> !rows {
  %heads = mid.view %table <[96, 4] to [3, 4, 96] at (b, h, i) -> (i, h) to [12, 96]>
      : tensor<96x4xf16> -> !rows
  %y = mid.add %x, %heads : !rows, !rows -> !rows
  return %y : !rows
}

//--- heads-reference.mlir
!rows = tensor<12x96xf16>
func.func @main(%x: !rows, %table: tensor<96x4xf16>) -> !rows {
  %y = linalg.generic {
      indexing_maps = [affine_map<(r, i) -> (i, r mod 4)>, affine_map<(r, i) -> (r, i)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%table : tensor<96x4xf16>) outs(%x : !rows) {
  ^bb0(%element: f16, %addend: f16):
    %sum = arith.addf %addend, %element : f16
    linalg.yield %sum : f16
  } -> !rows
  return %y : !rows
}

//--- lookups.mlir
!table = tensor<8x512xf32>
!rows = tensor<24x512xf32>
func.func private @look_up(%table: !table, %indices: tensor<24xi32>) -> !rows {
  %empty = tensor.empty() : !rows
  %rows = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%indices : tensor<24xi32>) outs(%empty : !rows) {
  ^bb0(%index: i32, %unused: f32):
    %row = arith.index_cast %index : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : !table
    linalg.yield %element : f32
  } -> !rows
  return %rows : !rows
}

func.func @main(%x: tensor<8x4x128xf32>, %first: tensor<24xi32>, %second: tensor<24xi32>) -> !rows {
  %empty = tensor.empty() : tensor<8x4x128xf32>
  %weights = linalg.softmax dimension(2) ins(%x : tensor<8x4x128xf32>) outs(%empty : tensor<8x4x128xf32>) -> tensor<8x4x128xf32>
  %table = tensor.collapse_shape %weights [[0], [1, 2]] : tensor<8x4x128xf32> into !table
  %a = call @look_up(%table, %first) : (!table, tensor<24xi32>) -> !rows
  %b = call @look_up(%table, %second) : (!table, tensor<24xi32>) -> !rows
  %y = arith.subf %a, %b : !rows
  return %y : !rows
}
