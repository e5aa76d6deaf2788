// A loop around or inside a mid.repeat stays a loop.

// RUN: tile-opt %s --split-input-file --convert-linalg-to-mid | FileCheck %s

!x = tensor<8x8xf32>

// CHECK-LABEL:   @around
// CHECK:         mid.repeat 3
// CHECK-NEXT:    mid.repeat 2
// CHECK-NOT:     mid.repeat
func.func @around(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%outer = %x) -> !x {
    %next = mid.repeat 2 carried(%inner = %outer : !x) {
      %step = math.tanh %inner : !x
      mid.yield %step : !x
    }
    scf.yield %next : !x
  }
  return %y : !x
}

// -----

!x = tensor<8x8xf32>

// CHECK-LABEL:   @inside
// CHECK:         mid.repeat 2
// CHECK-NEXT:    mid.repeat 3
// CHECK:         math.tanh
// CHECK-NOT:     math.tanh
func.func @inside(%x: !x) -> !x {
  %y = mid.repeat 2 carried(%outer = %x : !x) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %next = scf.for %i = %c0 to %c3 step %c1 iter_args(%inner = %outer) -> !x {
      %step = math.tanh %inner : !x
      scf.yield %step : !x
    }
    mid.yield %next : !x
  }
  return %y : !x
}

// -----

!x = tensor<8x8xf32>

// CHECK-LABEL:   @uncounted
// CHECK:         mid.repeat 10000 conditional
// CHECK:         mid.repeat 2
func.func @uncounted(%x: !x, %trips: tensor<i32>) -> !x {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %count = tensor.extract %trips[] : tensor<i32>
  %y = scf.for %i = %c0 to %count step %c1 iter_args(%outer = %x) -> !x : i32 {
    %next = mid.repeat 2 carried(%inner = %outer : !x) {
      %step = math.tanh %inner : !x
      mid.yield %step : !x
    }
    scf.yield %next : !x
  }
  return %y : !x
}
