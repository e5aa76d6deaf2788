// RUN: tile-opt %s --frontend-flatten-branches | FileCheck %s --implicit-check-not=scf.if

// CHECK-LABEL: @read
// CHECK: %[[X:.*]] = tensor.extract %arg1[%arg2] {tile.speculated}
// CHECK: arith.select %arg0, %[[X]], %arg3
func.func @read(%inside: i1, %x: tensor<4xf32>, %i: index, %other: f32) -> f32 {
  %y = scf.if %inside -> f32 {
    %element = tensor.extract %x[%i] : tensor<4xf32>
    scf.yield %element : f32
  } else {
    scf.yield %other : f32
  }
  return %y : f32
}

// CHECK-LABEL: @nested_assertion
// CHECK: %[[INNER:.*]] = arith.select %arg1, %true{{.*}}, %arg2
// CHECK: %[[OUTER:.*]] = arith.select %arg0, %[[INNER]], %true
// CHECK: cf.assert %[[OUTER]], "holds"
func.func @nested_assertion(%a: i1, %b: i1, %holds: i1) {
  scf.if %a {
    scf.if %b {
    } else {
      cf.assert %holds, "holds"
    }
  }
  return
}

// CHECK-LABEL: @division
// CHECK: %[[ONES:.*]] = arith.constant dense<1>
// CHECK: %[[SAFE:.*]] = arith.select %arg0, %arg2, %[[ONES]]
// CHECK: arith.divsi %arg1, %[[SAFE]]
// CHECK: %[[THREE:.*]] = arith.constant dense<3>
// CHECK-NEXT: arith.remui %arg1, %[[THREE]]
func.func @division(%flag: i1, %a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %y = scf.if %flag -> tensor<4xi32> {
    %quotient = arith.divsi %a, %b : tensor<4xi32>
    scf.yield %quotient : tensor<4xi32>
  } else {
    %three = arith.constant dense<3> : tensor<4xi32>
    %rest = arith.remui %a, %three : tensor<4xi32>
    scf.yield %rest : tensor<4xi32>
  }
  return %y : tensor<4xi32>
}

// CHECK-LABEL: @loop
// CHECK: %[[MORE:.*]] = arith.select %arg0, %arg1, %false
// CHECK: scf.condition(%[[MORE]])
func.func @loop(%flag: i1, %more: i1) {
  scf.if %flag {
    scf.while : () -> () {
      scf.condition(%more)
    } do {
      scf.yield
    }
  }
  return
}

// A store that is skipped writes the old value, and F16 that is loaded is hidden.
// CHECK-LABEL: @state
// CHECK: %[[LOADED:.*]] = mid.load [@held]
// CHECK: %[[HIDDEN:.*]] = arith.select %arg0, %[[LOADED]], %cst
// CHECK: %[[TWICE:.*]] = arith.addf %[[HIDDEN]], %[[HIDDEN]]
// CHECK: %[[OLD:.*]] = mid.load [@held]
// CHECK: %[[CHOSEN:.*]] = arith.select %arg0, %[[TWICE]], %[[OLD]]
// CHECK: mid.store %[[CHOSEN]] to [@held]
mid.global @held : tensor<4xf16>
func.func @state(%taken: i1) {
  scf.if %taken {
    %old = mid.load [@held] : tensor<4xf16>
    %twice = arith.addf %old, %old : tensor<4xf16>
    mid.store %twice to [@held] : tensor<4xf16>
  }
  return
}
