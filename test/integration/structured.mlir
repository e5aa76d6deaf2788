// Linalg ops whose results and states are out of the ordinary agree with upstream MLIR.
// DEFINE: %{entry} =
// DEFINE: %{check} = tile-compile %s --entry %{entry} --tiles 3 -o %t.ipuexe \
// DEFINE:   && tile-run %t.ipuexe --random-inputs --check %s --entry %{entry} --tolerance 1e-6

#line = affine_map<(i) -> (i)>
#both = affine_map<(i, j) -> (i, j)>

// REDEFINE: %{entry} = diagonal
// RUN: %{check}
func.func @diagonal(%x: tensor<4xf32>, %cube: tensor<4x3x4xf32>) -> tensor<4x3x4xf32> {
  %y = linalg.generic {indexing_maps = [#line, affine_map<(i) -> (i, 1, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%cube : tensor<4x3x4xf32>) {
  ^bb0(%a: f32, %old: f32):
    %new = arith.addf %a, %old : f32
    linalg.yield %new : f32
  } -> tensor<4x3x4xf32>
  return %y : tensor<4x3x4xf32>
}

// Sums of rows, and the last element of each column.
// REDEFINE: %{entry} = different_loops
// RUN: %{check}
func.func @different_loops(%x: tensor<5x7xf32>, %rows: tensor<5xf32>, %columns: tensor<7xf32>)
    -> (tensor<5xf32>, tensor<7xf32>) {
  %y:2 = linalg.generic {indexing_maps = [#both, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>],
                         iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<5x7xf32>) outs(%rows, %columns : tensor<5xf32>, tensor<7xf32>) {
  ^bb0(%a: f32, %total: f32, %last: f32):
    %next = arith.addf %total, %a : f32
    linalg.yield %next, %a : f32, f32
  } -> (tensor<5xf32>, tensor<7xf32>)
  return %y#0, %y#1 : tensor<5xf32>, tensor<7xf32>
}

// REDEFINE: %{entry} = upsampling
// RUN: %{check}
func.func @upsampling(%x: tensor<3x4xf32>, %into: tensor<6x9xf32>) -> tensor<6x9xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i floordiv 2, j mod 4)>, #both],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<3x4xf32>) outs(%into : tensor<6x9xf32>) {
  ^bb0(%a: f32, %unused: f32):
    linalg.yield %a : f32
  } -> tensor<6x9xf32>
  return %y : tensor<6x9xf32>
}

// The loop of this sum could carry a value in every m register.
// REDEFINE: %{entry} = crowded_registers
// RUN: %{check}
func.func @crowded_registers(%x: tensor<64x24xi16>, %part: tensor<64x10xi16>, %w: tensor<24x64x1xi16>) -> tensor<1xi16> {
  %zero = arith.constant dense<0> : tensor<1xi16>
  %mixed = tensor.insert_slice %part into %x[0, 2] [64, 10] [1, 2] : tensor<64x10xi16> into tensor<64x24xi16>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (j, i, k)>, affine_map<(i, j, k) -> (k)>],
                       iterator_types = ["reduction", "reduction", "parallel"]}
      ins(%mixed, %w : tensor<64x24xi16>, tensor<24x64x1xi16>) outs(%zero : tensor<1xi16>) {
  ^bb0(%a: i16, %b: i16, %total: i16):
    %product = arith.muli %a, %b : i16
    %next = arith.addi %total, %product : i16
    linalg.yield %next : i16
  } -> tensor<1xi16>
  return %y : tensor<1xi16>
}

// An assertion may read the state: here, that no running sum reaches 100.
// RUN: tile-compile %s --entry asserted_state --tiles 3 -o %t.ipuexe
// RUN: %python -c "import numpy as np; np.save('%t.low.npy', np.int32([60, -60, 60])); np.save('%t.high.npy', np.int32([60, 60, -60]))"
// RUN: tile-run %t.ipuexe --input %t.low.npy --check %s --entry asserted_state
// RUN: not tile-run %t.ipuexe --input %t.high.npy 2>&1 | FileCheck %s
func.func @asserted_state(%x: tensor<3xi32>) -> tensor<i32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %most = arith.constant 100 : i32
  %y = linalg.reduce ins(%x : tensor<3xi32>) outs(%zero : tensor<i32>) dimensions = [0] (%a: i32, %total: i32) {
    %next = arith.addi %total, %a : i32
    %fits = arith.cmpi slt, %next, %most : i32
    // CHECK-DAG: structured.mlir:[[@LINE+2]]
    // CHECK-DAG: too much
    cf.assert %fits, "too much"
    linalg.yield %next : i32
  }
  return %y : tensor<i32>
}

// The second product reads the sum's padding, which the add does not write.
// RUN: tile-compile %s --entry padded_sum --tiles 38 --grid 1x2x1 --grid 1x9x1 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --entry padded_sum
func.func @padded_sum(%x: tensor<1x16xf16>, %v: tensor<16x24xf16> {mid.parameter}, %bias: tensor<1x24xf16> {mid.parameter},
                      %w: tensor<24x130xf16> {mid.parameter}) -> tensor<1x130xf16> {
  %zero = arith.constant dense<0.0> : tensor<1x130xf16>
  %h = linalg.matmul ins(%x, %v : tensor<1x16xf16>, tensor<16x24xf16>) outs(%bias : tensor<1x24xf16>) -> tensor<1x24xf16>
  %y = linalg.matmul ins(%h, %w : tensor<1x24xf16>, tensor<24x130xf16>) outs(%zero : tensor<1x130xf16>) -> tensor<1x130xf16>
  return %y : tensor<1x130xf16>
}
