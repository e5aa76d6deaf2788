// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK:      mid.entry_point "twice" arguments [0] results [0, 1]
// CHECK:      %[[Y:.*]]:2 = mid.case 0 -> tensor<4xf32>, tensor<4xf32> {
// CHECK-NEXT:   mid.return %arg0, %arg0 : tensor<4xf32>, tensor<4xf32>
// CHECK:      mid.case 1 {
// CHECK-NEXT:   mid.return
// CHECK:      return %[[Y]]#0, %[[Y]]#1
mid.entry_point "twice" arguments [0] results [0, 1]
mid.entry_point "nothing" arguments [] results []
func.func @entries(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %y:2 = mid.case 0 -> tensor<4xf32>, tensor<4xf32> {
    mid.return %x, %x : tensor<4xf32>, tensor<4xf32>
  }
  mid.case 1 {
    mid.return
  }
  return %y#0, %y#1 : tensor<4xf32>, tensor<4xf32>
}

// -----

// expected-error @+1 {{needs positions that are not negative}}
mid.entry_point "a" arguments [-1] results []

// -----

func.func @nested() {
  mid.case 0 {
    // expected-error @+1 {{must stand directly in a function}}
    mid.case 1 {
      mid.return
    }
    mid.return
  }
  return
}

// -----

func.func @other_types(%x: tensor<4xf32>) {
  // expected-error @+1 {{must end in a mid.return of its result types}}
  mid.case 0 {
    mid.return %x : tensor<4xf32>
  }
  return
}

// -----

func.func @read(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{must have each result returned once, and not read}}
  %y = mid.case 0 -> tensor<4xf32> {
    mid.return %x : tensor<4xf32>
  }
  %z = math.exp %y : tensor<4xf32>
  return %z : tensor<4xf32>
}
