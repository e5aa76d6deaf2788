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

// CHECK-LABEL: @short_with_a_gap
// CHECK-COUNT-2: tensor.insert_slice
func.func @short_with_a_gap(%x: !x, %row: !row, %pair: !pair) -> !x {
  %a = tensor.insert_slice %row into %x[1, 0] [1, 4] [1, 1] : !row into !x
  %b = tensor.insert_slice %row into %a[0, 0] [1, 4] [1, 1] : !row into !x
  return %b : !x
}

// CHECK-LABEL: @read_whole
// CHECK-COUNT-2: tensor.insert_slice
func.func @read_whole(%x: !x, %row: !row, %pair: !pair) -> (!x, !x) {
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

// CHECK-LABEL: @elements
// CHECK-NOT: tensor.insert
// CHECK: %[[SUM:.*]] = arith.addf %arg1, %arg2
// CHECK-NOT: tensor.insert
// CHECK: %[[ALL:.*]] = tensor.concat
// CHECK-NEXT: return %[[ALL]]
func.func @elements(%x: !row, %p: f32, %q: f32) -> !row {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %a = tensor.insert %p into %x[%c0] : !row
  %b = tensor.insert %p into %a[%c1] : !row
  %c = tensor.insert %q into %b[%c2] : !row
  %d = tensor.insert %q into %c[%c1] : !row
  %first = tensor.extract %d[%c0] : !row
  %second = tensor.extract %d[%c1] : !row
  %sum = arith.addf %first, %second : f32
  %e = tensor.insert %sum into %d[%c2] : !row
  return %e : !row
}
