// The compiler settles each index that follows from positions alone.

// RUN: tile-opt %s --split-input-file --convert-linalg-to-mid --verify-diagnostics | FileCheck %s

// No range shows that this index stays below 4.
// CHECK-LABEL: @inside
// CHECK-NOT:   mid.assert
// CHECK:       return
func.func @inside(%x: tensor<4xf32>) -> tensor<5x9xf32> {
  %three = arith.constant 3 : index
  %y = tensor.generate {
  ^bb0(%row: index, %i: index):
    %next = arith.maxsi %i, %three : index
    %index = arith.subi %next, %i : index
    %element = tensor.extract %x[%index] : tensor<4xf32>
    tensor.yield %element : f32
  } : tensor<5x9xf32>
  return %y : tensor<5x9xf32>
}

// -----

func.func @outside(%x: tensor<64xf32>) -> tensor<9xf32> {
  %y = tensor.generate {
  ^bb0(%i: index):
    %index = arith.muli %i, %i : index
    // expected-error @+1 {{this fails in every call: an index is outside dimension 0}}
    %element = tensor.extract %x[%index] : tensor<64xf32>
    tensor.yield %element : f32
  } : tensor<9xf32>
  return %y : tensor<9xf32>
}

// -----

func.func @outside_in_branch(%x: tensor<4xf32>) -> tensor<9xf32> {
  %five = arith.constant 5 : index
  %zero = arith.constant 0.0 : f32
  %y = tensor.generate {
  ^bb0(%i: index):
    %is_first = arith.cmpi ult, %i, %five : index
    %element = scf.if %is_first -> f32 {
      // expected-error @+1 {{this fails in every call: an index is outside dimension 0}}
      %first = tensor.extract %x[%i] : tensor<4xf32>
      scf.yield %first : f32
    } else {
      scf.yield %zero : f32
    }
    tensor.yield %element : f32
  } : tensor<9xf32>
  return %y : tensor<9xf32>
}
