// Updates of tensors that are not state: in a loop that stays, and of values that are still needed.

// RUN: tile-compile %s --tiles 5 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --tolerance 1e-6
// RUN: tile-run %t.ipuexe --random-inputs --seed 3 --check %s --tolerance 1e-6

!table = tensor<3x200x6xf32>
!row = tensor<3x1x6xf32>
func.func @main(%start: !table, %x: !row, %flag: tensor<i1>, %at: tensor<2xi32>,
                %rows: tensor<3x4xi32>, %parts: tensor<3x4x6xf32>, %many: tensor<16x1xi32>)
    -> (!table, !table, !table, !table, !table, !table, tensor<200xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c200 = arith.constant 200 : index
  %none = arith.constant dense<0> : tensor<200xi16>
  %table = math.sin %start : !table

  // Each trip reads the row before its own and one of another table,
  // and writes one element of a list.
  %filled:2 = scf.for %i = %c1 to %c200 step %c1 iter_args(%t = %table, %list = %none)
      -> (!table, tensor<200xi16>) {
    %before = arith.subi %i, %c1 : index
    %last = tensor.extract_slice %t[0, %before, 0] [3, 1, 6] [1, 1, 1] : !table to !row
    %mirrored = arith.xori %i, %c1 : index
    %own = tensor.extract_slice %table[0, %mirrored, 0] [3, 1, 6] [1, 1, 1] : !table to !row
    %sum = arith.addf %last, %own : !row
    %next = tensor.insert_slice %sum into %t[0, %i, 0] [3, 1, 6] [1, 1, 1] : !row into !table
    %number = arith.index_cast %i : index to i16
    %longer = tensor.insert %number into %list[%before] : tensor<200xi16>
    scf.yield %next, %longer : !table, tensor<200xi16>
  }

  // Two computed offsets and a stride. The old value is a result too.
  %i = tensor.extract %at[%c0] : tensor<2xi32>
  %j = tensor.extract %at[%c1] : tensor<2xi32>
  %row = arith.index_cast %i : i32 to index
  %column = arith.index_cast %j : i32 to index
  %box = tensor.extract_slice %parts[0, 0, 0] [2, 2, 2] [1, 1, 1] : tensor<3x4x6xf32> to tensor<2x2x2xf32>
  %boxed = tensor.insert_slice %box into %table[1, %row, %column] [2, 2, 2] [1, 3, 2]
      : tensor<2x2x2xf32> into !table

  %taken = tensor.extract %flag[] : tensor<i1>
  %chosen = scf.if %taken -> !table {
    %new = tensor.insert_slice %x into %boxed[0, %row, 0] [3, 1, 6] [1, 1, 1] : !row into !table
    scf.yield %new : !table
  } else {
    scf.yield %boxed : !table
  }

  // Each matrix has positions of its own, some of them equal.
  %scattered = "stablehlo.scatter"(%start, %rows, %parts) <{scatter_dimension_numbers =
      #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [1],
      input_batching_dims = [0], scatter_indices_batching_dims = [0],
      scatter_dims_to_operand_dims = [1], index_vector_dim = 2>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    "stablehlo.return"(%new) : (tensor<f32>) -> ()
  }) : (!table, tensor<3x4xi32>, tensor<3x4x6xf32>) -> !table

  // So many positions are shared among the workers, and the last of equal ones still wins.
  %sixteen = tensor.extract_slice %table[0, 9, 0] [3, 16, 6] [1, 1, 1] : !table to tensor<3x16x6xf32>
  %crowded = "stablehlo.scatter"(%start, %many, %sixteen) <{scatter_dimension_numbers =
      #stablehlo.scatter<update_window_dims = [0, 2], inserted_window_dims = [1],
      scatter_dims_to_operand_dims = [1], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    "stablehlo.return"(%new) : (tensor<f32>) -> ()
  }) : (!table, tensor<16x1xi32>, tensor<3x16x6xf32>) -> !table
  return %filled#0, %table, %boxed, %chosen, %scattered, %crowded, %filled#1
      : !table, !table, !table, !table, !table, !table, tensor<200xi16>
}
