// RUN: tile-opt %s --split-input-file --verify-diagnostics --frontend-unroll-loops | FileCheck %s

// From 10 down to 2, in steps of 4.
// CHECK-LABEL: @counted_while
// CHECK: scf.for {{.*}} = %c0 to %c3 step %c1 iter_args({{[^,]*}}) -> (tensor<4xf32>)
// CHECK: return {{.*}}, %c-2_i32
func.func @counted_while(%x: tensor<4xf32>) -> (tensor<4xf32>, i32) {
  %two = arith.constant 2 : i32
  %four = arith.constant 4 : i32
  %ten = arith.constant 10 : i32
  %y:2 = scf.while (%h = %x, %i = %ten) : (tensor<4xf32>, i32) -> (tensor<4xf32>, i32) {
    %more = arith.cmpi sge, %i, %two : i32
    scf.condition(%more) %h, %i : tensor<4xf32>, i32
  } do {
  ^bb0(%h: tensor<4xf32>, %i: i32):
    %next = math.sin %h : tensor<4xf32>
    %less = arith.subi %i, %four : i32
    scf.yield %next, %less : tensor<4xf32>, i32
  }
  return %y#0, %y#1 : tensor<4xf32>, i32
}

// CHECK-LABEL: @wraps_around
// CHECK: scf.while
func.func @wraps_around() -> i8 {
  %zero = arith.constant 0 : i8
  %step = arith.constant 100 : i8
  %end = arith.constant 127 : i8
  %y = scf.while (%i = %zero) : (i8) -> i8 {
    %more = arith.cmpi slt, %i, %end : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    %next = arith.addi %i, %step : i8
    scf.yield %next : i8
  }
  return %y : i8
}

// -----

// CHECK-LABEL: @short
// CHECK-NOT: scf.for
// CHECK: tensor.insert {{.*}}[%c1]
// CHECK: tensor.insert {{.*}}[%c3]
// CHECK-NOT: tensor.insert
func.func @short(%x: tensor<5xf32>, %value: f32) -> tensor<5xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %y = scf.for %i = %c1 to %c5 step %c2 iter_args(%h = %x) -> tensor<5xf32> {
    %next = tensor.insert %value into %h[%i] : tensor<5xf32>
    scf.yield %next : tensor<5xf32>
  }
  return %y : tensor<5xf32>
}

// CHECK-LABEL: @long
// CHECK: scf.for {{.*}} to %c1000
func.func @long(%x: tensor<4xi32>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %end = arith.constant 1000 : i32
  %y = scf.for %i = %c0 to %end step %c1 iter_args(%h = %x) -> tensor<4xi32> : i32 {
    %all = tensor.splat %i : tensor<4xi32>
    %next = arith.addi %h, %all : tensor<4xi32>
    scf.yield %next : tensor<4xi32>
  }
  return %y : tensor<4xi32>
}

// -----

// CHECK-LABEL: @both_stay
// CHECK: scf.for {{.*}} to %c3
// CHECK-NEXT: scf.for {{.*}} to %c2
// CHECK-NEXT: math.sin
// CHECK-NEXT: scf.yield
func.func @both_stay(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> tensor<4xf32> {
    %z = scf.for %j = %c0 to %c2 step %c1 iter_args(%g = %h) -> tensor<4xf32> {
      %next = math.sin %g : tensor<4xf32>
      scf.yield %next : tensor<4xf32>
    }
    scf.yield %z : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @triangle
// CHECK-NOT: scf.while
// CHECK: math.sin %arg0
// CHECK: scf.for {{.*}} to %c2
func.func @triangle(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> tensor<4xf32> {
    %z = scf.for %j = %c0 to %i step %c1 iter_args(%g = %h) -> tensor<4xf32> {
      %next = math.sin %g : tensor<4xf32>
      scf.yield %next : tensor<4xf32>
    }
    scf.yield %z : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @unknown_bound
// CHECK: scf.while
// CHECK: arith.cmpi slt, %{{.*}}, %arg1
func.func @unknown_bound(%x: tensor<4xf32>, %end: index) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %end step %c1 iter_args(%h = %x) -> tensor<4xf32> {
    %next = math.sin %h : tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// -----

func.func @too_long(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 1000000000000 : index
  %y = linalg.map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) (%a: f32, %unused: f32) {
    // expected-error @+1 {{the model has more than 200000 ops once its calls are inlined and its loops unrolled}}
    %b = scf.for %i = %c0 to %end step %c1 iter_args(%h = %a) -> f32 {
      %next = math.sin %h : f32
      scf.yield %next : f32
    }
    linalg.yield %b : f32
  }
  return %y : tensor<4xf32>
}
