// RUN: tile-opt %s --frontend-join-insertions | FileCheck %s

!row = tensor<4xf32>
!pair = tensor<2x4xf32>
!x = tensor<3x4xf32>

// CHECK-LABEL: @fills
// CHECK-NEXT: %[[ROW:.*]] = tensor.expand_shape %arg1
// CHECK-NEXT: %[[ALL:.*]] = tensor.concat dim(0) %arg2, %[[ROW]]
// CHECK-NEXT: return %[[ALL]]
func.func @fills(%x: !x, %row: !row, %pair: !pair) -> !x {
  %a = tensor.insert_slice %row into %x[2, 0] [1, 4] [1, 1] : !row into !x
  %b = tensor.insert_slice %pair into %a[0, 0] [2, 4] [1, 1] : !pair into !x
  return %b : !x
}

// CHECK-LABEL: @overlaps
// CHECK-COUNT-2: tensor.insert_slice
func.func @overlaps(%x: !x, %row: !row, %pair: !pair) -> !x {
  %a = tensor.insert_slice %row into %x[1, 0] [1, 4] [1, 1] : !row into !x
  %b = tensor.insert_slice %pair into %a[0, 0] [2, 4] [1, 1] : !pair into !x
  return %b : !x
}

// CHECK-LABEL: @read_between
// CHECK-COUNT-2: tensor.insert_slice
func.func @read_between(%x: !x, %row: !row, %pair: !pair) -> (!x, !x) {
  %a = tensor.insert_slice %row into %x[2, 0] [1, 4] [1, 1] : !row into !x
  %b = tensor.insert_slice %pair into %a[0, 0] [2, 4] [1, 1] : !pair into !x
  return %a, %b : !x, !x
}

// CHECK-LABEL: @gaps
// CHECK-NEXT: %[[HEAD:.*]] = tensor.extract_slice %arg0[0] [1] [1]
// CHECK-NEXT: %[[GAP:.*]] = tensor.extract_slice %arg0[5] [3] [1]
// CHECK-NEXT: tensor.concat dim(0) %[[HEAD]], %arg1, %arg1, %arg1, %arg1, %[[GAP]], %arg1
func.func @gaps(%x: tensor<9xf32>, %one: tensor<1xf32>) -> tensor<9xf32> {
  %a = tensor.insert_slice %one into %x[1] [1] [1] : tensor<1xf32> into tensor<9xf32>
  %b = tensor.insert_slice %one into %a[2] [1] [1] : tensor<1xf32> into tensor<9xf32>
  %c = tensor.insert_slice %one into %b[8] [1] [1] : tensor<1xf32> into tensor<9xf32>
  %d = tensor.insert_slice %one into %c[4] [1] [1] : tensor<1xf32> into tensor<9xf32>
  %e = tensor.insert_slice %one into %d[3] [1] [1] : tensor<1xf32> into tensor<9xf32>
  return %e : tensor<9xf32>
}
