// A mid.repeat cannot hold another, so a loop around or inside one is unrolled.

// RUN: tile-opt %s --split-input-file --convert-linalg-to-mid --verify-diagnostics | FileCheck %s

!x = tensor<8x8xf32>

// CHECK-LABEL:   @around
// CHECK-COUNT-3: mid.repeat 2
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
// CHECK-COUNT-3: math.tanh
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

func.func @uncounted(%x: !x, %trips: tensor<i32>) -> !x {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %count = tensor.extract %trips[] : tensor<i32>
  // expected-error @+1 {{a loop whose trips depend on data cannot hold a mid.repeat, nor be in one}}
  %y = scf.for %i = %c0 to %count step %c1 iter_args(%outer = %x) -> !x : i32 {
    %next = mid.repeat 2 carried(%inner = %outer : !x) {
      %step = math.tanh %inner : !x
      mid.yield %step : !x
    }
    scf.yield %next : !x
  }
  return %y : !x
}
