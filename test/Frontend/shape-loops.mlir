// RUN: tile-opt %s --split-input-file --verify-diagnostics --frontend-shape-loops | FileCheck %s

!x = tensor<4xf32>

// The clamps change nothing, so this takes rows 3, 2 and 1.
// CHECK: #[[REVERSED:.*]] = affine_map<(d0, d1, d2) -> (d1 - d0 + 2, d2)>
// CHECK-LABEL: @reversed
// CHECK: %[[ROWS:.*]] = tensor.extract_slice %arg1[1, 0] [3, 4]
// CHECK: %[[STACK:.*]] = linalg.generic {indexing_maps = [#[[REVERSED]], {{.*}} ins(%[[ROWS]]
// CHECK: scf.for %[[I:[a-z0-9]*]] = {{.*}} -> (tensor<4xf32>)
// CHECK-NEXT: tensor.extract_slice %[[STACK]][%[[I]], 0, 0] [1, 1, 4]
func.func @reversed(%x: !x, %w: tensor<5x4xf32>) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> !x {
    %back = arith.subi %c3, %i : index
    %above = arith.maxsi %back, %c0 : index
    %at = arith.minsi %above, %c3 : index
    %row = tensor.extract_slice %w[%at, 0] [1, 4] [1, 1] : tensor<5x4xf32> to !x
    %next = arith.addf %h, %row : !x
    scf.yield %next : !x
  }
  return %y : !x
}

// Here the clamp matters.
// CHECK-LABEL: @clamped
// CHECK: scf.for {{.*}}, %[[COUNTER:[a-z0-9]*]] = %c0_i32) -> (tensor<4xf32>, i32)
// CHECK-NEXT: %[[I:.*]] = arith.index_cast %[[COUNTER]]
// CHECK-NEXT: arith.minsi %[[I]]
func.func @clamped(%x: !x, %w: tensor<2x4xf32>) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> !x {
    %at = arith.minsi %i, %c1 : index
    %row = tensor.extract_slice %w[%at, 0] [1, 4] [1, 1] : tensor<2x4xf32> to !x
    %next = arith.addf %h, %row : !x
    scf.yield %next : !x
  }
  return %y : !x
}

// -----

// CHECK-LABEL: @nested
// CHECK: %[[FIRST:.*]] = arith.cmpf olt, %arg0, %arg1
// CHECK: scf.while (%[[MORE:[a-z0-9]*]] = %[[FIRST]],
// CHECK-NEXT: scf.condition(%[[MORE]]) %[[MORE]],
// CHECK: %[[INNER:.*]]:2 = scf.while
// CHECK: math.sqrt
// CHECK: math.exp %[[INNER]]#1
func.func @nested(%x: f32, %end: f32) -> f32 {
  %y = scf.while (%h = %x) : (f32) -> f32 {
    %more = arith.cmpf olt, %h, %end : f32
    scf.condition(%more) %h : f32
  } do {
  ^bb0(%h: f32):
    %z = scf.while (%g = %h) : (f32) -> f32 {
      %large = arith.cmpf ogt, %g, %x : f32
      scf.condition(%large) %g : f32
    } do {
    ^bb0(%g: f32):
      %root = math.sqrt %g : f32
      scf.yield %root : f32
    }
    %next = math.exp %z : f32
    scf.yield %next : f32
  }
  return %y : f32
}

// -----

func.func @in_body(%x: tensor<4xi1>) -> tensor<4xi1> {
  %y = linalg.map ins(%x : tensor<4xi1>) outs(%x : tensor<4xi1>) (%more: i1, %unused: i1) {
    // expected-error @+1 {{a loop in a scalar body needs constant bounds and a positive step}}
    scf.while : () -> () { scf.condition(%more) } do { scf.yield }
    linalg.yield %more : i1
  }
  return %y : tensor<4xi1>
}

// -----

// The test comes before the loop and at the end of its body, loops and all.
// CHECK-LABEL: @in_condition
// CHECK-COUNT-3: scf.while
// CHECK-NOT: scf.while
func.func @in_condition(%more: i1) {
  scf.while : () -> () {
    scf.while : () -> () { scf.condition(%more) } do { scf.yield }
    scf.condition(%more)
  } do { scf.yield }
  return
}

// -----

// A member is taken in the loop that it belongs to.
// CHECK-LABEL: @member_within
// CHECK: scf.for %[[I:[a-z0-9]*]] =
// CHECK: tensor.extract_slice %arg1[%[[I]], 0]
// CHECK: scf.while
func.func @member_within(%x: tensor<4xf32>, %w: tensor<3x4xf32>, %more: i1) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> tensor<4xf32> {
    %z = scf.while (%g = %h) : (tensor<4xf32>) -> tensor<4xf32> {
      scf.condition(%more) %g : tensor<4xf32>
    } do {
    ^bb0(%g: tensor<4xf32>):
      %row = tensor.extract_slice %w[%i, 0] [1, 4] [1, 1] : tensor<3x4xf32> to tensor<4xf32>
      %next = arith.addf %g, %row : tensor<4xf32>
      scf.yield %next : tensor<4xf32>
    }
    scf.yield %z : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}
