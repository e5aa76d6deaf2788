// The cheap forms of F32 ops. test/integration/arithmetic checks the numbers.

// RUN: tile-opt %s --worker-legalize-arithmetic | FileCheck %s

// CHECK-LABEL: @relu
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant dense<0.0
// CHECK-NEXT: %[[LOSES:.*]] = arith.cmpf ole, %arg0, %[[ZERO]]
// CHECK-NEXT: arith.select %[[LOSES]], %[[ZERO]], %arg0
// CHECK-NEXT: return
func.func @relu(%x: vector<2xf32>) -> vector<2xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = vector.broadcast %zero : f32 to vector<2xf32>
  %y = arith.maximumf %zeros, %x : vector<2xf32>
  return %y : vector<2xf32>
}

// CHECK-LABEL: @never_nan
// CHECK-NEXT: arith.minnumf %arg0, %arg1 fastmath<nnan>
// CHECK-NEXT: return
func.func @never_nan(%x: f32, %y: f32) -> f32 {
  %least = arith.minimumf %x, %y fastmath<nnan> : f32
  return %least : f32
}

// CHECK-LABEL: @cube
// CHECK-COUNT-2: arith.mulf
// CHECK-NEXT: return
func.func @cube(%x: f32) -> f32 {
  %three = arith.constant 3.0 : f32
  %y = math.powf %x, %three : f32
  return %y : f32
}

// CHECK-LABEL: @erf
// CHECK-NOT: {{select|divf}}
// CHECK: math.tanh
// CHECK-NEXT: return
func.func @erf(%x: f32) -> f32 {
  %y = math.erf %x : f32
  return %y : f32
}

// An angle that was an F16 is reduced without integers.
// CHECK-LABEL: @short_angle
// CHECK-NOT: i32
// CHECK: return
func.func @short_angle(%x: f16) -> f32 {
  %wide = arith.extf %x : f16 to f32
  %y = math.cos %wide : f32
  return %y : f32
}

// CHECK-LABEL: @saturate
// CHECK: %[[NUMBER:.*]] = arith.select %{{.*}}, %arg0
// CHECK: %[[ABOVE:.*]] = arith.maxnumf %[[NUMBER]], %{{.*}} fastmath<nnan>
// CHECK: %[[FITS:.*]] = arith.minnumf %[[ABOVE]], %{{.*}} fastmath<nnan>
// CHECK: arith.fptosi %[[FITS]] : f32 to i32
func.func @saturate(%x: f32) -> i32 {
  %n = arith.fptosi %x : f32 to i32
  return %n : i32
}
