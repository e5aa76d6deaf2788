// What poolings and depthwise convolutions compute, one tap at a time. The
// conventions are those of Computations.mlir.

//===----------------------------------------------------------------------===//
// Depthwise convolutions
//===----------------------------------------------------------------------===//

func.func @conv_depthwise_f32(%x: f32, %weight: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f32, f32) {
  %product = arith.mulf %x, %weight : f32
  %next = arith.addf %sum, %product : f32
  return %next, %next : f32, f32
}

func.func @conv_depthwise_f16_f32(%x: f16, %weight: f16, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f32, f32) {
  %left = arith.extf %x fastmath<ninf> : f16 to f32
  %right = arith.extf %weight fastmath<ninf> : f16 to f32
  %next:2 = call @conv_depthwise_f32(%left, %right, %sum) : (f32, f32, f32) -> (f32, f32)
  return %next#0, %next#1 : f32, f32
}

func.func @conv_depthwise_f16(%x: f16, %weight: f16, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f16, f32) attributes {overflow_to_nan, checks = "overflow_flag"} {
  %product = arith.mulf %x, %weight fastmath<ninf> : f16
  %term = arith.extf %product fastmath<ninf> : f16 to f32
  %next = arith.addf %sum, %term : f32
  %y = arith.truncf %next fastmath<ninf> : f32 to f16
  return %y, %next : f16, f32
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

func.func @pool_sum_f32(%x: f32, %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32) {
  %next = arith.addf %sum, %x : f32
  return %next, %next : f32, f32
}

func.func @pool_sum_f16(%x: f16, %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32) {
  %term = arith.extf %x : f16 to f32
  %next = arith.addf %sum, %term : f32
  return %next, %next : f32, f32
}

func.func @pool_sum_f16_finite(%x: f16, %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32) {
  %term = arith.extf %x fastmath<ninf> : f16 to f32
  %next = arith.addf %sum, %term : f32
  return %next, %next : f32, f32
}

//===----------------------------------------------------------------------===//
// Maxima
//===----------------------------------------------------------------------===//

func.func @pool_max_f32(%x: f32, %top: f32 {mid.initial = 0xFF800000 : f32}) -> (f32, f32) {
  %next = arith.maximumf %top, %x : f32
  return %next, %next : f32, f32
}

func.func @pool_max_f16(%x: f16, %top: f16 {mid.initial = 0xFC00 : f16}) -> (f16, f16) {
  %next = arith.maximumf %top, %x : f16
  return %next, %next : f16, f16
}

// The hardware's maximum drops NaN. A sum of finite values is NaN just where one
// of them is, and takes one instruction where a test would take four.
func.func @pool_max_f16_finite(%x: f16, %top: f16 {mid.initial = -65504.0 : f16},
                               %sum: f32 {mid.initial = 0.0 : f32}) -> (f16, f16, f32) {
  %higher = arith.maxnumf %top, %x fastmath<nnan> : f16
  %term = arith.extf %x fastmath<ninf> : f16 to f32
  %total = arith.addf %sum, %term : f32
  %witness = arith.truncf %total fastmath<ninf> : f32 to f16
  %isNumber = arith.cmpf oeq, %witness, %witness : f16
  %y = arith.select %isNumber, %higher, %witness : f16
  return %y, %higher, %total : f16, f16, f32
}
