// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{must have the type of its value}}
  %0 = "mid.constant"() <{name = "c", value = dense<1.0> : tensor<2xf16>}> : () -> tensor<3xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs a member}}
  %0 = "mid.stack"() : () -> tensor<1xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{must have a result of type 'tensor<2x8x32xf16>'}}
  %0 = mid.stack %x, %x : tensor<8x32xf16> -> tensor<16x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs a view from [8, 32] to [8, 1]}}
  %0 = mid.view %x <[8, 32] to [256]> : tensor<8x32xf16> -> tensor<8x1xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs operands [M, K] and [K, N], or a batch of each}}
  %0 = mid.gemm %x, %x : tensor<8x32xf16>, tensor<8x32xf16> -> tensor<8x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x1xf16>, %y: tensor<1x32xf16>) {
  // expected-error @+1 {{must have a result of shape [8, 32]}}
  %0 = mid.gemm %x, %y : tensor<8x1xf16>, tensor<1x32xf16> -> tensor<8x1xf16>
  return
}

// -----

func.func @f(%x: tensor<8x1xf32>, %y: tensor<1x32xf32>) {
  // expected-error @+1 {{needs F16 or FP8 operands if it has an fp8_scale}}
  %0 = mid.gemm %x, %y fp8_scale 0 : tensor<8x1xf32>, tensor<1x32xf32> -> tensor<8x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x1xf32>, %y: tensor<1x32xf32>) {
  // expected-error @+1 {{needs operands of one type, which is its result's or a narrower one}}
  %0 = mid.gemm %x, %y : tensor<8x1xf32>, tensor<1x32xf32> -> tensor<8x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x1xf16>, %y: tensor<1x32xf16>) {
  // expected-error @+1 {{must give F16 if it has an fp8_scale}}
  %0 = mid.gemm %x, %y fp8_scale 0 : tensor<8x1xf16>, tensor<1x32xf16> -> tensor<8x32xf32>
  return
}

// -----

func.func @f(%x: tensor<8x1xf16>, %y: tensor<1x32xf16>) {
  // expected-error @+1 {{from -16 to 15}}
  %0 = mid.gemm %x, %y fp8_scale 16 : tensor<8x1xf16>, tensor<1x32xf16> -> tensor<8x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>, %y: tensor<8x1xf16>) {
  // expected-error @+1 {{must add a tensor of the same shape, or a row}}
  %0 = mid.add %x, %y : tensor<8x32xf16>, tensor<8x1xf16> -> tensor<8x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs a row as its bias}}
  %0 = mid.gelu %x, %x : tensor<8x32xf16>, tensor<8x32xf16> -> tensor<8x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{takes an fp8_scale exactly when its result is FP8}}
  %0 = mid.gelu %x fp8_scale 0 : tensor<8x32xf16> -> tensor<8x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs rows as its scale and shift}}
  %0 = mid.layernorm %x, %x, %x epsilon 0.0 : tensor<8x32xf16>, tensor<8x32xf16>, tensor<8x32xf16> -> tensor<8x32xf16>
  return
}

// -----

func.func @f(%x: tensor<6xf16>) {
  // expected-error @+1 {{needs rows whose width is a multiple of 4}}
  %0 = mid.layernorm %x, %x, %x epsilon 0.0 : tensor<6xf16>, tensor<6xf16>, tensor<6xf16> -> tensor<6xf16>
  return
}

// -----

func.func @f(%x: tensor<1x32xf16>) {
  // expected-error @+1 {{needs a finite epsilon that is not negative}}
  %0 = mid.layernorm %x, %x, %x epsilon -1.0 : tensor<1x32xf16>, tensor<1x32xf16>, tensor<1x32xf16> -> tensor<1x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs a finite, positive scale}}
  %0:2 = mid.softmax_exp %x scale 0.0 : tensor<8x32xf16> -> tensor<8x32xf16>, tensor<8x2xf32>
  return
}

// -----

func.func @f(%x: tensor<8xf16>) {
  // expected-error @+1 {{needs values of rank 2 or more}}
  %0:2 = mid.softmax_exp %x scale 1.0 : tensor<8xf16> -> tensor<8xf16>, tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<1x32xf16>, %s: tensor<8x2xf32>) {
  // expected-error @+1 {{needs statistics of shape [1, 2]}}
  %0 = mid.softmax_divide %x, %s : tensor<1x32xf16>, tensor<8x2xf32> -> tensor<1x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{cannot broadcast [8, 32] to [1, 32]}}
  %0 = mid.map %x, %x : tensor<8x32xf16>, tensor<8x32xf16> -> tensor<1x32xf16> {
  ^bb0(%a: f16, %b: f16):
    mid.yield %a : f16
  }
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs a body that takes ('f16')}}
  %0 = mid.map %x : tensor<8x32xf16> -> tensor<8x32xf16> {
  ^bb0(%a: f16, %b: f16):
    mid.yield %a : f16
  }
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs a body that yields ('f32')}}
  %0 = mid.map %x, %x : tensor<8x32xf16>, tensor<8x32xf16> -> tensor<8x32xf32> {
  ^bb0(%a: f16, %b: f16):
    mid.yield %a : f16
  }
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+3 {{is not scalar arithmetic on the card's types}}
  %0 = mid.map %x : tensor<8x32xf16> -> tensor<8x32xf16> {
  ^bb0(%a: f16):
    %wide = arith.extf %a : f16 to f128
    mid.yield %a : f16
  }
  return
}

// -----

func.func @f() {
  // expected-error @+2 {{needs a dimension below 1}}
  %0 = mid.map -> tensor<4xi64> {
    %i = mid.index 1
    mid.yield %i : i64
  }
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs one or more positive extents}}
  %0 = mid.reduce [] from [0.0 : f16] %x : tensor<8x32xf16> -> tensor<8x32xf16> {
  ^bb0(%a: f16, %b: f16):
    mid.yield %a : f16
  }
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{must keep each reduced dimension with extent 1}}
  %0 = mid.reduce [32] from [0.0 : f16] %x : tensor<8x32xf16> -> tensor<8x32xf16> {
  ^bb0(%a: f16, %b: f16):
    mid.yield %a : f16
  }
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs numbers as its initial values}}
  %0 = mid.reduce [32] from ["zero"] %x : tensor<8x32xf16> -> tensor<8x1xf16> {
  ^bb0(%a: f16, %b: f16):
    mid.yield %a : f16
  }
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{needs a first accumulator of its result's type}}
  %0 = mid.reduce [32] from [0.0 : f32] %x : tensor<8x32xf16> -> tensor<8x1xf16> {
  ^bb0(%a: f16, %b: f16):
    mid.yield %a : f16
  }
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>, %i: tensor<4xi32>) {
  // expected-error @+1 {{must take [V, C] and [N, 1] to [N, C]}}
  %0 = mid.gather %x, %i : tensor<8x32xf16>, tensor<4xi32> -> tensor<4x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{must give the types that it carries}}
  %0 = "mid.repeat"(%x) <{count = 2, operandSegmentSizes = array<i32: 1, 0>}> ({
  ^bb0(%a: tensor<8x32xf16>):
    mid.yield %a : tensor<8x32xf16>
  }) : (tensor<8x32xf16>) -> tensor<1x32xf16>
  return
}

// -----

func.func @f(%x: tensor<8x32xf16> {mid.parameter}) {
  // expected-error @+1 {{needs iterated operands of leading extent 2}}
  %0 = mid.repeat 2 carried(%a = %x : tensor<8x32xf16>) iterated(%w = %x : tensor<8x32xf16>) {
    mid.yield %a : tensor<8x32xf16>
  }
  return
}

// -----

func.func @f(%x: tensor<8x32xf16>, %more: tensor<i1>) {
  // expected-error @+1 {{cannot iterate if it is conditional}}
  %0 = mid.repeat 8 conditional carried(%a = %more : tensor<i1>) iterated(%w = %x : tensor<8x32xf16>) {
    mid.yield %a : tensor<i1>
  }
  return
}

// -----

func.func @f(%x: tensor<f16>) {
  // expected-error @+1 {{cannot iterate over rank 0}}
  mid.repeat 8 iterated(%w = %x : tensor<f16>) {
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be static, nonempty tensor (2^40 elements at most)}}
  %0 = mid.constant "c" : tensor<4294967296x4294967296xf16>
  return
}

// -----

func.func @f(%x: tensor<4xf16>) {
  // expected-error @+1 {{can run at most 1048575 times}}
  %0 = mid.repeat 4294967297 carried(%h = %x : tensor<4xf16>) {
    mid.yield %h : tensor<4xf16>
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{can visit at most 1099511627776 elements}}
  %0 = mid.reduce [4294967296, 4294967296] from [0.0 : f32] -> tensor<1x1xf32> {
  ^bb0(%total: f32):
    mid.yield %total : f32
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32> {mid.parameter}) {
  %0 = mid.cast %x : tensor<4xf32> -> tensor<4xf16>
  // expected-error @+1 {{can join only arguments and constants}}
  %1 = mid.stack %0, %0 : tensor<4xf16> -> tensor<2x4xf16>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs accumulators of the card's types}}
  %0 = mid.reduce [4] from [0.0 : f32, 0 : index] -> tensor<1xf32> {
  ^bb0(%total: f32, %count: index):
    mid.yield %total, %count : f32, index
  }
  return
}

// -----

func.func @feeds_itself(%x: tensor<4xf16>) {
  // expected-error @+2 {{does not dominate this use}}
  // expected-note @+1 {{operand defined here}}
  %w = mid.view %w <[2, 4]> : tensor<2x4xf16> -> tensor<2x4xf16>
  %0 = mid.repeat 2 carried(%h = %x : tensor<4xf16>) iterated(%m = %w : tensor<2x4xf16>) {
    mid.yield %m : tensor<4xf16>
  }
  return
}

// -----

!four = tensor<4xf32, #mid.layout<[[4]], row_major, tiles [0]>>
func.func @f(%x: !four) {
  // expected-error @+1 {{cannot convert between floats and integers}}
  %0 = mid.download %x : !four -> tensor<4xi8>
  return
}

// -----

func.func @two_kinds_of_add(%x: tensor<4xf16>) {
  // expected-error@+1 {{can be only one of finite, masking and hiding}}
  %y = mid.add %x, %x {finite, masking} : tensor<4xf16>, tensor<4xf16> -> tensor<4xf16>
  return
}

// -----

func.func @f(%a: tensor<8x8xf16>) {
  // expected-error@+1 {{needs F16 sums for a bias, and a row as that bias}}
  %0 = mid.gemm %a, %a, %a : tensor<8x8xf16>, tensor<8x8xf16>, tensor<8x8xf16> -> tensor<8x8xf16>
  return
}
