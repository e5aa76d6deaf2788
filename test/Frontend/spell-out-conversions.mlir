// RUN: tile-opt %s --split-input-file --frontend-spell-out-conversions --canonicalize | FileCheck %s

#each = affine_map<(i) -> (i)>
#map = {indexing_maps = [#each, #each], iterator_types = ["parallel"]}

// CHECK-LABEL: @wraps
// CHECK-DAG: %[[END:.*]] = arith.constant 2.14748365E+9 : f32
// CHECK-DAG: %[[LEAST:.*]] = arith.constant -2147483648 : i32
// CHECK: %[[FITS:.*]] = arith.cmpf olt, %in, %[[END]]
// CHECK-NEXT: %[[WHOLE:.*]] = arith.fptosi %in : f32 to i32
// CHECK-NEXT: %[[WORD:.*]] = arith.select %[[FITS]], %[[WHOLE]], %[[LEAST]]
// CHECK-NEXT: arith.trunci %[[WORD]] : i32 to i8
func.func @wraps(%x: tensor<4xf32>, %out: tensor<4xi8>) -> tensor<4xi8> {
  %y = linalg.generic #map ins(%x : tensor<4xf32>) outs(%out : tensor<4xi8>) {
  ^bb0(%in: f32, %unused: i8):
    %byte = arith.fptosi %in : f32 to i8
    linalg.yield %byte : i8
  } -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @divides
// CHECK: %[[SIXTY:.*]] = arith.constant 60 : i64
// CHECK: %[[WIDE:.*]] = arith.extsi %in : i32 to i64
// CHECK-NEXT: %[[QUOTIENT:.*]] = arith.floordivsi %[[WIDE]], %[[SIXTY]]
// CHECK-NEXT: arith.trunci %[[QUOTIENT]] : i64 to i32
func.func @divides(%x: tensor<4xi32>) -> tensor<4xi32> {
  %sixty = arith.constant 60.0 : f64
  %y = linalg.generic #map ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) {
  ^bb0(%in: i32, %unused: i32):
    %real = arith.sitofp %in : i32 to f64
    %ratio = arith.divf %real, %sixty : f64
    %floor = math.floor %ratio : f64
    %whole = arith.fptosi %floor : f64 to i32
    linalg.yield %whole : i32
  } -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// CHECK-LABEL: @divides_by_a_fraction
// CHECK: arith.divf
func.func @divides_by_a_fraction(%x: tensor<4xi32>) -> tensor<4xi32> {
  %step = arith.constant 2.5 : f64
  %y = linalg.generic #map ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) {
  ^bb0(%in: i32, %unused: i32):
    %real = arith.sitofp %in : i32 to f64
    %ratio = arith.divf %real, %step : f64
    %floor = math.floor %ratio : f64
    %whole = arith.fptosi %floor : f64 to i32
    linalg.yield %whole : i32
  } -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// Integers beyond 2^24 are rounded on the way, as the model says.
// CHECK-LABEL: @divides_in_f32
// CHECK: arith.divf
func.func @divides_in_f32(%x: tensor<4xi32>) -> tensor<4xi32> {
  %step = arith.constant 3.0 : f32
  %y = linalg.generic #map ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) {
  ^bb0(%in: i32, %unused: i32):
    %real = arith.sitofp %in : i32 to f32
    %ratio = arith.divf %real, %step : f32
    %floor = math.floor %ratio : f32
    %whole = arith.fptosi %floor : f32 to i32
    linalg.yield %whole : i32
  } -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// CHECK-LABEL: @numbers
// CHECK-DAG: %[[TENTH:.*]] = arith.constant 1.000000e-01 : f32
// CHECK-DAG: %[[LOWEST:.*]] = arith.constant -3.40282347E+38 : f32
// CHECK: %[[HIDES:.*]] = arith.cmpf ogt, %[[TENTH]], %in : f32
// CHECK-NEXT: arith.select %[[HIDES]], %[[LOWEST]], %in
func.func @numbers(%x: tensor<4xf32>) -> tensor<4xf32> {
  %tenth = arith.constant 0.1 : f64
  %lowest = arith.constant -1.7976931348623157E+308 : f64
  %y = linalg.generic #map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%in: f32, %unused: f32):
    %wide = arith.extf %in : f32 to f64
    %hides = arith.cmpf ogt, %tenth, %wide : f64
    %mask = arith.truncf %lowest : f64 to f32
    %masked = arith.select %hides, %mask, %in : f32
    linalg.yield %masked : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @power
// CHECK: %[[EXPONENT:.*]] = arith.sitofp %in : i64 to f32
// CHECK-NEXT: math.powf %out, %[[EXPONENT]] : f32
func.func @power(%x: tensor<4xf32>, %n: tensor<4xi64>) -> tensor<4xf32> {
  %y = linalg.generic #map ins(%n : tensor<4xi64>) outs(%x : tensor<4xf32>) {
  ^bb0(%in: i64, %out: f32):
    %base = arith.extf %out : f32 to f64
    %exponent = arith.sitofp %in : i64 to f64
    %wide = math.powf %base, %exponent : f64
    %power = arith.truncf %wide : f64 to f32
    linalg.yield %power : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @on_tensors
// CHECK-NEXT: arith.fptosi %arg0 : tensor<4xf32> to tensor<4xi8>
func.func @on_tensors(%x: tensor<4xf32>) -> tensor<4xi8> {
  %y = arith.fptosi %x : tensor<4xf32> to tensor<4xi8>
  return %y : tensor<4xi8>
}

// -----

#each = affine_map<(i) -> (i)>

// CHECK-LABEL: @from_jax
// CHECK: arith.fptosi %in : f32 to i8
module attributes {mhlo.num_replicas = 1 : i32} {
  func.func @from_jax(%x: tensor<4xf32>, %out: tensor<4xi8>) -> tensor<4xi8> {
    %y = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
        ins(%x : tensor<4xf32>) outs(%out : tensor<4xi8>) {
    ^bb0(%in: f32, %unused: i8):
      %byte = arith.fptosi %in : f32 to i8
      linalg.yield %byte : i8
    } -> tensor<4xi8>
    return %y : tensor<4xi8>
  }
}
