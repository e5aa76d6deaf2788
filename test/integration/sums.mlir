// Sums, means and norms are right although their terms or totals leave F16's
// range, and so are softmaxes whose rows no tile can hold.

// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/sums.py %s

!half = tensor<4x64xf16>
!sums = tensor<4xf16>
!x = tensor<4x64xf32>
!double = tensor<4x64xf64>

func.func private @sum(%x: !half) -> !sums {
  %zero = arith.constant dense<0.0> : !sums
  %sums = linalg.reduce { arith.addf } ins(%x : !half) outs(%zero : !sums) dimensions = [1]
  return %sums : !sums
}

// F16 cannot even hold the count.
func.func @long_mean(%x: tensor<2x70000xf16>) -> tensor<2xf16> {
  %zero = arith.constant dense<0.0> : tensor<2xf16>
  %count = arith.constant dense<0x7C00> : tensor<2xf16>
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<2x70000xf16>) outs(%zero : tensor<2xf16>) dimensions = [1]
  %mean = arith.divf %sums, %count : tensor<2xf16>
  return %mean : tensor<2xf16>
}

// In F16 the epsilon is zero.
func.func @rms_norm(%x: !half) -> !half {
  %count = arith.constant dense<64.0> : !sums
  %squares = arith.mulf %x, %x : !half
  %sums = call @sum(%squares) : (!half) -> !sums
  %mean = arith.divf %sums, %count : !sums
  %exact = arith.constant 1.0e-8 : f64
  %guarded = linalg.map ins(%mean : !sums) outs(%mean : !sums) (%value: f16, %unused: f16) {
    %epsilon = arith.truncf %exact : f64 to f16
    %sum = arith.addf %value, %epsilon : f16
    linalg.yield %sum : f16
  }
  %factors = math.rsqrt %guarded : !sums
  %spread = linalg.broadcast ins(%factors : !sums) outs(%x : !half) dimensions = [1]
  %y = arith.mulf %x, %spread : !half
  return %y : !half
}

func.func @vector_norm(%x: !half) -> !sums {
  %two = arith.constant dense<2.0> : !half
  %half = arith.constant dense<0.5> : !sums
  %sizes = math.absf %x : !half
  %squares = math.powf %sizes, %two : !half
  %sums = call @sum(%squares) : (!half) -> !sums
  %y = math.powf %sums, %half : !sums
  return %y : !sums
}

func.func @cubic_norm(%x: !half) -> !sums {
  %three = arith.constant dense<3.0> : !half
  %third = arith.constant dense<0.33333> : !sums
  %sizes = math.absf %x : !half
  %cubes = math.powf %sizes, %three : !half
  %sums = call @sum(%cubes) : (!half) -> !sums
  %y = math.powf %sums, %third : !sums
  return %y : !sums
}

!pooled = tensor<1x1x2x2xf16>
func.func @pool(%x: tensor<1x1x4x4xf16>) -> !pooled {
  %zero = arith.constant dense<0.0> : !pooled
  %count = arith.constant dense<4.0> : !pooled
  %window = tensor.empty() : tensor<2x2xf16>
  %sums = linalg.pooling_nchw_sum {strides = dense<2> : vector<2xi64>}
      ins(%x, %window : tensor<1x1x4x4xf16>, tensor<2x2xf16>) outs(%zero : !pooled) -> !pooled
  %y = arith.divf %sums, %count : !pooled
  return %y : !pooled
}

func.func @log_sum_exp(%x: !half) -> !sums {
  %powers = math.exp %x : !half
  %sums = call @sum(%powers) : (!half) -> !sums
  %y = math.log %sums : !sums
  return %y : !sums
}

// As torch-mlir writes it. The values are a million times their spread.
func.func @deviation(%x: !x) -> tensor<4xf32> {
  %zero = arith.constant dense<0.0> : tensor<4xf64>
  %count = arith.constant dense<64.0> : tensor<4xf64>
  %freedom = arith.constant dense<63.0> : tensor<4xf64>
  %wide = arith.extf %x : !x to !double
  %sums = linalg.reduce { arith.addf } ins(%wide : !double) outs(%zero : tensor<4xf64>) dimensions = [1]
  %means = arith.divf %sums, %count : tensor<4xf64>
  %spread = linalg.broadcast ins(%means : tensor<4xf64>) outs(%wide : !double) dimensions = [1]
  %centred = arith.subf %wide, %spread : !double
  %squares = arith.mulf %centred, %centred : !double
  %totals = linalg.reduce { arith.addf } ins(%squares : !double) outs(%zero : tensor<4xf64>) dimensions = [1]
  %exact = arith.divf %totals, %freedom : tensor<4xf64>
  %variance = arith.truncf %exact : tensor<4xf64> to tensor<4xf32>
  %y = math.sqrt %variance : tensor<4xf32>
  return %y : tensor<4xf32>
}

!long = tensor<200000xf32>
func.func @long_softmax(%x: !long) -> !long {
  %p = linalg.softmax dimension(0) ins(%x : !long) outs(%x : !long) -> !long
  return %p : !long
}

!tall = tensor<70000x2xf16>
func.func @long_columns(%x: !tall) -> !tall {
  %p = linalg.softmax dimension(0) ins(%x : !tall) outs(%x : !tall) -> !tall
  return %p : !tall
}

// In F32 these ops have no kernels.
!row = tensor<1x64xf32>
func.func @written_in_mid(%x: !x) -> !x {
  %row = tensor.extract_slice %x[0, 0] [1, 64] [1, 1] : !x to !row
  %gelu = mid.gelu %x : !x -> !x
  %normal = mid.layernorm %gelu, %row, %row epsilon 0.25 : !x, !row, !row -> !x
  %p = mid.softmax %normal scale 0.5 : !x
  return %p : !x
}
