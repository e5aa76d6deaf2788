// Nothing has verified the ops of dialects that are not loaded.

// RUN: tile-opt %s --convert-linalg-to-mid --split-input-file --verify-diagnostics

func.func @wrong(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{must take an input, and two tensors like its results}}
  %0:1 = "tm_tensor.scan"(%x) <{dimension = 0, inclusive = true}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %s: tensor<f32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs a dimension below 1}}
  %0:2 = "tm_tensor.scan"(%x, %x, %s) <{dimension = 1, inclusive = true}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<8xf32>, tensor<f32>) -> (tensor<8xf32>, tensor<f32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %s: tensor<f32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs one region of one block}}
  %0:2 = "tm_tensor.scan"(%x, %x, %s) <{dimension = 0, inclusive = true}> : (tensor<8xf32>, tensor<8xf32>, tensor<f32>) -> (tensor<8xf32>, tensor<f32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{must give 'tensor<8xf32>' and 'tensor<f32>'}}
  %0:2 = "tm_tensor.scan"(%x, %x, %u) <{dimension = 0, inclusive = true}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<8xf32>, tensor<3xf32>) -> (tensor<8xf32>, tensor<3xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %s: tensor<f32>) -> tensor<8xf32> {
  // expected-error @+1 {{must say whether it is inclusive}}
  %0:2 = "tm_tensor.scan"(%x, %x, %s) <{dimension = 0}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<8xf32>, tensor<f32>) -> (tensor<8xf32>, tensor<f32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %s: tensor<f32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs a body that yields}}
  %0:2 = "tm_tensor.scan"(%x, %x, %s) <{dimension = 0, inclusive = true}> ({
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    "tm_tensor.yield"(%less) : (i1) -> ()
  }) : (tensor<8xf32>, tensor<8xf32>, tensor<f32>) -> (tensor<8xf32>, tensor<f32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %s: tensor<f32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs a body that takes}}
  %0:2 = "tm_tensor.scan"(%x, %x, %s) <{dimension = 0, inclusive = true}> ({
  ^bb0(%a: f32):
    "tm_tensor.yield"(%a) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<8xf32>, tensor<f32>) -> (tensor<8xf32>, tensor<f32>)
  return %0#0 : tensor<8xf32>
}

// -----

// expected-note @+1 {{it depends on this value}}
func.func @wrong(%x: tensor<8xf32>, %s: tensor<f32>) -> tensor<8xf32> {
  // expected-error @+1 {{only computes on its arguments and on constants}}
  %0:2 = "tm_tensor.scan"(%x, %x, %s) <{dimension = 0, inclusive = true}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%s) : (tensor<f32>) -> ()
  }) : (tensor<8xf32>, tensor<8xf32>, tensor<f32>) -> (tensor<8xf32>, tensor<f32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %i: tensor<3x1xi32>) -> tensor<8xf32> {
  // expected-error @+1 {{must take an input for each result}}
  %0:1 = "stablehlo.scatter"(%x, %i) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<3x1xi32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>, %i: tensor<3x1xi32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs scatter_dimension_numbers of the form}}
  %0:1 = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [-1]>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<3x1xi32>, tensor<3xf32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>, %i: tensor<3x1xi32>) -> tensor<3xf32> {
  // expected-error @+1 {{must give the types of its inputs}}
  %0:1 = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<3x1xi32>, tensor<3xf32>) -> (tensor<3xf32>)
  return %0#0 : tensor<3xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %i: tensor<3x1xi32>) -> tensor<8xf32> {
  // expected-error @+1 {{with the same element types}}
  %0:1 = "stablehlo.scatter"(%x, %i, %i) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<3x1xi32>, tensor<3x1xi32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs integers as its indices}}
  %0:1 = "stablehlo.scatter"(%x, %u, %u) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>, %i: tensor<3x1xi32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs index vectors with an entry for each}}
  %0:1 = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<index_vector_dim = 7>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<3x1xi32>, tensor<3xf32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>, %i: tensor<3x1xi32>) -> tensor<8xf32> {
  // expected-error @+1 {{has dimension numbers that repeat}}
  %0:1 = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<3x1xi32>, tensor<3xf32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %i: tensor<3x1xi32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs one window of updates for each index vector}}
  %0:1 = "stablehlo.scatter"(%x, %i, %x) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<8xf32>, tensor<3x1xi32>, tensor<8xf32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>, %i: tensor<3x1xi32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs updates, indices, an input and a dimension_map}}
  %0:1 = "tm_tensor.scatter"(%u, %i, %x) ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<3xf32>, tensor<3x1xi32>, tensor<8xf32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %i: tensor<3x1xi32>, %s: tensor<f32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs a list of windows as its updates}}
  %0:1 = "tm_tensor.scatter"(%s, %i, %x) <{dimension_map = array<i64: 0>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<f32>, tensor<3x1xi32>, tensor<8xf32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %i: tensor<3x1xi32>, %w: tensor<3x9xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{has a window that is larger than its inputs}}
  %0:1 = "tm_tensor.scatter"(%w, %i, %x) <{dimension_map = array<i64: 0>}> ({
  ^bb0(%a: f32, %b: f32):
    "tm_tensor.yield"(%b) : (f32) -> ()
  }) : (tensor<3x9xf32>, tensor<3x1xi32>, tensor<8xf32>) -> (tensor<8xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>) -> tensor<3xf32> {
  // expected-error @+1 {{must give the types of its inputs}}
  %0:1 = "stablehlo.sort"(%x) ({
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    "tm_tensor.yield"(%less) : (i1) -> ()
  }) : (tensor<8xf32>) -> (tensor<3xf32>)
  return %0#0 : tensor<3xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{needs inputs of one shape}}
  %0:2 = "stablehlo.sort"(%x, %u) ({
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    "tm_tensor.yield"(%less) : (i1) -> ()
  }) : (tensor<8xf32>, tensor<3xf32>) -> (tensor<8xf32>, tensor<3xf32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>) -> tensor<3xf32> {
  // expected-error @+1 {{must take values, perhaps indices}}
  %0:1 = "tm_tensor.topk"(%x) <{dimension = 0}> ({
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    "tm_tensor.yield"(%less) : (i1) -> ()
  }) : (tensor<8xf32>) -> (tensor<3xf32>)
  return %0#0 : tensor<3xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %u: tensor<3xf32>) -> tensor<8xf32> {
  // expected-error @+1 {{must give its inputs, or a part of each line}}
  %0:2 = "tm_tensor.topk"(%u, %x, %x) <{dimension = 0}> ({
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    "tm_tensor.yield"(%less) : (i1) -> ()
  }) : (tensor<3xf32>, tensor<8xf32>, tensor<8xf32>) -> (tensor<8xf32>, tensor<8xi32>)
  return %0#0 : tensor<8xf32>
}

// -----

func.func @wrong(%x: tensor<8xf32>, %s: tensor<f32>) -> tensor<3xf32> {
  // expected-error @+1 {{needs a configuration, a comparator}}
  %0:1 = "stablehlo.custom_call"(%x, %s) <{call_target_name = "ApproxTopK"}> : (tensor<8xf32>, tensor<f32>) -> (tensor<3xf32>)
  return %0#0 : tensor<3xf32>
}
