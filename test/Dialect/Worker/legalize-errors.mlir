// RUN: tile-opt %s --worker-legalize-arithmetic --split-input-file --verify-diagnostics

func.func @unknown_op(%x: f32) -> f32 {
  // expected-error @below {{'math.fma' op has no expansion for a worker}}
  %y = math.fma %x, %x, %x : f32
  return %y : f32
}

// -----

func.func @unknown_float(%x: f32) -> f128 {
  // expected-error @below {{'arith.extf' op has a type that a worker lacks: 'f128'}}
  %y = arith.extf %x : f32 to f128
  return %y : f128
}

// -----

func.func @function_of_f64(%x: f64) -> f64 {
  // expected-error @below {{'math.exp' op has no expansion in f64}}
  %y = math.exp %x : f64
  return %y : f64
}

// -----

func.func @unknown_integer(%x: vector<2xi4>) -> vector<2xi1> {
  // expected-error @below {{'arith.cmpi' op has a type that a worker lacks: 'vector<2xi4>'}}
  %y = arith.cmpi slt, %x, %x : vector<2xi4>
  return %y : vector<2xi1>
}
