// RUN: tile-opt %s --split-input-file --allow-unregistered-dialect --convert-linalg-to-mid --verify-diagnostics

func.func private @outside(tensor<4xf32>) -> tensor<4xf32>

// Everything is reported at once.
func.func @main(%x: tensor<4xf32>, %i: tensor<2x1xindex>) -> tensor<2xf32> {
  // expected-error @-1 {{arguments and results must be tensors of integers or floats, not 'tensor<2x1xindex>'}}
  // expected-error @+1 {{unsupported op 'math.sincos' (2 times)}}
  %0:2 = math.sincos %x : tensor<4xf32>
  // expected-note @+1 {{also here}}
  %1:2 = math.sincos %0#0 : tensor<4xf32>
  // expected-error @+1 {{call of '@outside', whose body is missing or branches}}
  %2 = call @outside(%1#1) : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{unsupported op 'tensor.gather'}}
  %3 = tensor.gather %2[%i] gather_dims([0]) : (tensor<4xf32>, tensor<2x1xindex>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

// -----

func.func @main(
    // expected-error @+1 {{dynamic shape; export the model with fixed sizes}}
    %dynamic: tensor<?xf32>,
    // expected-error @+1 {{tensor of 2^31 elements or more}}
    %huge: tensor<65536x32768xf16>,
    // expected-error @+1 {{unsupported tensor encoding}}
    %encoded: tensor<4xf32, "other">,
    // expected-error @+1 {{unsupported type 'i7'}}
    %odd: tensor<4xi7>) -> tensor<4xf32> {
  // expected-error @+1 {{constant that is neither dense nor a resource}}
  %sparse = arith.constant sparse<[[1]], [1.0]> : tensor<4xf32>
  return %sparse : tensor<4xf32>
}

// -----

func.func @unknown_region(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{unsupported op 'other.sort'}}
  %y = "other.sort"(%x) ({"other.yield"() : () -> ()}) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{the function returns nothing}}
func.func @main() {
  return
}

// -----

// expected-error @+1 {{there is no public function to compile}}
module {}

// -----

// expected-error @+1 {{two arguments are named "arg1"}}
func.func @main(%x: tensor<4xf32> {mid.name = "arg1"}, %y: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

// expected-error @+1 {{mid.name must be a non-empty string}}
func.func @main(%x: tensor<4xf32> {mid.name = 3}) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

func.func @main() -> tensor<4xf16> {
  // expected-error @+1 {{resource 'short' holds 4 bytes, but 'tensor<4xf16>' needs 8}}
  %c = arith.constant dense_resource<short> : tensor<4xf16>
  return %c : tensor<4xf16>
}
{-# dialect_resources: { builtin: { short: "0x02000000003C0040" } } #-}

// -----

func.func private @pick(f32) -> f32

func.func @main(%x: tensor<4xf32>, %square: tensor<4x4xf32>, %one: tensor<f32>)
    -> (tensor<4x4xf32>, tensor<4xf32>, tensor<f32>, tensor<4xf32>) {
  // expected-error @+1 {{result whose indices are neither loops nor constants}}
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, 3 - i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%square : tensor<4x4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<4x4xf32>
  // expected-error @+1 {{results that depend on each other, but reduce different loops}}
  %both:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      outs(%x, %one : tensor<4xf32>, tensor<f32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %b, %a : f32, f32
  } -> (tensor<4xf32>, tensor<f32>)
  %called = linalg.map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) (%a: f32, %unused: f32) {
    // expected-error @+1 {{call of '@pick', whose body is missing or branches}}
    %b = func.call @pick(%a) : (f32) -> f32
    linalg.yield %b : f32
  }
  return %diagonal, %both#0, %both#1, %called : tensor<4x4xf32>, tensor<4xf32>, tensor<f32>, tensor<4xf32>
}

// -----

!big = tensor<1000000xf32>
func.func @main(%x: !big, %zero: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{more than 2^40 iterations}}
  %y = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i)>, affine_map<(i, j, k) -> (j)>,
                                        affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> ()>],
                       iterator_types = ["reduction", "reduction", "reduction"]}
      ins(%x, %x, %x : !big, !big, !big) outs(%zero : tensor<f32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %total: f32):
    %0 = math.fma %a, %b, %c : f32
    %1 = arith.addf %total, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{recursive call}}
  %y = call @main(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %training = arith.constant false
  // expected-error @+1 {{this fails in every call: not in training}}
  cf.assert %training, "not in training"
  return %x : tensor<4xf32>
}

// -----

func.func @main() -> tensor<i64> {
  %c1 = arith.constant 1 : i64
  %end = arith.constant 1000000000000 : i64
  // expected-error @+1 {{can run at most 1048575 times}}
  %last = scf.for %i = %c1 to %end step %c1 iter_args(%h = %c1) -> i64 : i64 {
    scf.yield %i : i64
  }
  %y = tensor.splat %last : tensor<i64>
  return %y : tensor<i64>
}

// -----

func.func @main(%links: tensor<4xi64>, %start: tensor<i64>) -> tensor<i64> {
  // expected-error @+1 {{an index depends on the state of a reduction}}
  %y = linalg.reduce ins(%links : tensor<4xi64>) outs(%start : tensor<i64>) dimensions = [0] (%unused: i64, %at: i64) {
    %i = arith.index_cast %at : i64 to index
    %next = tensor.extract %links[%i] : tensor<4xi64>
    linalg.yield %next : i64
  }
  return %y : tensor<i64>
}

// -----

!x = tensor<4xf32>
#all = affine_map<(i) -> (i)>
func.func @main(%a: !x, %b: !x, %c: !x, %d: !x, %e: !x, %f: !x) -> tensor<f32> {
  %one = arith.constant dense<1.0> : tensor<f32>
  // expected-error @+1 {{a reduction's step reads more than 5 tensors}}
  %y = linalg.generic {indexing_maps = [#all, #all, #all, #all, #all, #all, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%a, %b, %c, %d, %e, %f : !x, !x, !x, !x, !x, !x) outs(%one : tensor<f32>) {
  ^bb0(%0: f32, %1: f32, %2: f32, %3: f32, %4: f32, %5: f32, %state: f32):
    %6 = math.fma %state, %0, %1 : f32
    %7 = math.fma %6, %2, %3 : f32
    %8 = math.fma %7, %4, %5 : f32
    linalg.yield %8 : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// -----

func.func @main(%x: tensor<4xf32>) -> (tensor<4xf16>, tensor<4xf16>) {
  %nearest = arith.truncf %x to_nearest_even : tensor<4xf32> to tensor<4xf16>
  // expected-error @+1 {{unsupported rounding mode 'toward_zero'}}
  %chopped = arith.truncf %x toward_zero : tensor<4xf32> to tensor<4xf16>
  return %nearest, %chopped : tensor<4xf16>, tensor<4xf16>
}

// -----

func.func @main() -> tensor<4xi32> {
  %seven = arith.constant dense<7> : tensor<4xi32>
  %zero = arith.constant dense<0> : tensor<4xi32>
  // expected-error @+1 {{an integer is divided by zero}}
  %y = arith.divsi %seven, %zero : tensor<4xi32>
  return %y : tensor<4xi32>
}
