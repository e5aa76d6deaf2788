// RUN: tile-opt %s --frontend-assert-indices --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @elements
// CHECK:       %[[ROW:.*]] = arith.cmpi ult, %arg1, %c4
// CHECK-NEXT:  cf.assert %[[ROW]], "an index is outside dimension 0 of tensor<4x6xf32>"
// CHECK-NEXT:  tensor.extract
// CHECK-NEXT:  %[[COLUMN:.*]] = arith.cmpi ult, %arg2, %c6
// CHECK-NEXT:  cf.assert %[[COLUMN]], "an index is outside dimension 1 of tensor<4x6xf32>"
// CHECK-NEXT:  tensor.insert
func.func @elements(%x: tensor<4x6xf32>, %i: index, %j: index) -> tensor<4x6xf32> {
  %c3 = arith.constant 3 : index
  %value = tensor.extract %x[%i, %c3] : tensor<4x6xf32>
  %y = tensor.insert %value into %x[%c3, %j] : tensor<4x6xf32>
  return %y : tensor<4x6xf32>
}

// Three elements at a stride of 2 start below 6, and three in a row below 8.
// CHECK-LABEL: @slices
// CHECK:       arith.cmpi ult, %arg1, %c6
// CHECK-NEXT:  cf.assert {{.*}} "a slice reaches outside dimension 0 of tensor<10xf32>"
// CHECK:       arith.cmpi ult, %arg1, %c8
func.func @slices(%x: tensor<10xf32>, %at: index) -> tensor<10xf32> {
  %part = tensor.extract_slice %x[%at] [3] [2] : tensor<10xf32> to tensor<3xf32>
  %y = tensor.insert_slice %part into %x[%at] [3] [1] : tensor<3xf32> into tensor<10xf32>
  return %y : tensor<10xf32>
}

// CHECK-LABEL: @discarded
// CHECK:       %[[INSIDE:.*]] = arith.cmpi ult
// CHECK:       %[[SKIP:.*]] = arith.cmpi slt
// CHECK:       %[[FINE:.*]] = arith.ori %[[INSIDE]], %[[SKIP]]
// CHECK-NEXT:  cf.assert %[[FINE]]
func.func @discarded(%x: tensor<4xf32>, %i: index, %j: index, %fill: f32) -> f32 {
  %value = tensor.extract %x[%i] : tensor<4xf32>
  %square = arith.mulf %value, %value : f32
  %skip = arith.cmpi slt, %i, %j : index
  %y = arith.select %skip, %fill, %square : f32
  return %y : f32
}

// CHECK-LABEL: @also_used
// CHECK:       %[[INSIDE:.*]] = arith.cmpi ult
// CHECK-NEXT:  cf.assert %[[INSIDE]]
func.func @also_used(%x: tensor<4xf32>, %i: index, %skip: i1, %fill: f32) -> (f32, f32) {
  %value = tensor.extract %x[%i] : tensor<4xf32>
  %y = arith.select %skip, %fill, %value : f32
  return %y, %value : f32, f32
}

// CHECK-LABEL: @members
// CHECK-NOT:   cf.assert
func.func @members(%x: tensor<4xf32>, %stack: tensor<3x4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %x) -> tensor<4xf32> {
    %member = tensor.extract_slice %stack[%i, 0] [1, 4] [1, 1] : tensor<3x4xf32> to tensor<4xf32>
    %next = arith.addf %sum, %member : tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// A concatenation, as JAX writes it. mid-prune-assertions settles these.
// CHECK-LABEL: @positions
// CHECK-COUNT-2: cf.assert
func.func @positions(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<8xf32> {
  %c4 = arith.constant 4 : index
  %joined = tensor.generate {
  ^bb0(%i: index):
    %is_first = arith.cmpi ult, %i, %c4 : index
    %element = scf.if %is_first -> f32 {
      %first = tensor.extract %x[%i] : tensor<4xf32>
      scf.yield %first : f32
    } else {
      %j = arith.subi %i, %c4 : index
      %second = tensor.extract %y[%j] : tensor<4xf32>
      scf.yield %second : f32
    }
    tensor.yield %element : f32
  } : tensor<8xf32>
  return %joined : tensor<8xf32>
}
