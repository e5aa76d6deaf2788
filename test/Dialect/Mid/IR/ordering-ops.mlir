// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @each
// CHECK: mid.scan %{{.*}} along 1 associative : tensor<2x8xf32> {
// CHECK: mid.scatter %{{.*}} into %{{.*}}[%{{.*}}, %{{.*}}] : (tensor<3xf32>, tensor<2x8xf32>, tensor<3xi64>, tensor<3xi64>) -> tensor<2x8xf32> {
// CHECK: mid.sort %{{.*}} along 0 : tensor<2x8xf32> {
func.func @each(%x: tensor<2x8xf32>, %u: tensor<3xf32>, %i: tensor<3xi64>) -> tensor<2x8xf32> {
  %0 = mid.scan %x along 1 associative : tensor<2x8xf32> {
  ^bb0(%a: f32, %b: f32):
    mid.yield %a : f32
  }
  %1 = mid.scatter %u into %0[%i, %i]
      : (tensor<3xf32>, tensor<2x8xf32>, tensor<3xi64>, tensor<3xi64>) -> tensor<2x8xf32> {
  ^bb0(%a: f32, %b: f32):
    mid.yield %b : f32
  }
  %2 = mid.sort %1 along 0 : tensor<2x8xf32> {
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    mid.yield %less : i1
  }
  return %2 : tensor<2x8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>) {
  // expected-error @+1 {{needs a dimension below 1}}
  %0 = mid.scan %x along -1 : tensor<8xf32> {
  ^bb0(%a: f32, %b: f32):
    mid.yield %b : f32
  }
  return
}

// -----

func.func @wrong(%h: tensor<3xf16>) {
  // expected-error @+1 {{needs a body that takes}}
  %0 = mid.scan %h along 0 : tensor<3xf16> {
  ^bb0(%a: f32, %b: f32):
    mid.yield %b : f32
  }
  return
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>, %i: tensor<3xi64>) {
  // expected-error @+1 {{must give the types of its inputs}}
  %0 = mid.scatter %u into %x[%i] : (tensor<3xf32>, tensor<8xf32>, tensor<3xi64>) -> tensor<3xf32> {
  ^bb0(%a: f32, %b: f32):
    mid.yield %b : f32
  }
  return
}

// -----

func.func @wrong(%x: tensor<8xf32>, %h: tensor<3xf16>, %i: tensor<3xi64>) {
  // expected-error @+1 {{with the element type of each input}}
  %0 = mid.scatter %h into %x[%i] : (tensor<3xf16>, tensor<8xf32>, tensor<3xi64>) -> tensor<8xf32> {
  ^bb0(%a: f32, %b: f32):
    mid.yield %b : f32
  }
  return
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>) {
  // expected-error @+1 {{needs indices of its updates' shape}}
  %0 = mid.scatter %u into %x[] : (tensor<3xf32>, tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%a: f32, %b: f32):
    mid.yield %b : f32
  }
  return
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>) {
  // expected-error @+1 {{needs one or more inputs of one shape}}
  %0:2 = mid.sort %x, %u along 0 : tensor<8xf32>, tensor<3xf32> {
  ^bb0(%a: f32, %b: f32):
    mid.yield %b : f32
  }
  return
}

// -----

func.func @wrong(%x: tensor<8xf32>) {
  // expected-error @+1 {{needs a body that yields}}
  %0 = mid.sort %x along 0 : tensor<8xf32> {
  ^bb0(%a: f32, %b: f32):
    mid.yield %b : f32
  }
  return
}
