// What mid.mix computes. Its scores are finite, and those below half of the lowest
// F32 weigh nothing.

// Gives the top twice, since no call may read a span that it writes. A NaN that
// this passes over still reaches the sum.
func.func @top_of_scores(%score: f32, %held: f32 {mid.initial = 0xFEFFFFFF : f32})
    -> (f32, f32, f32) {
  %next = arith.maxnumf %held, %score fastmath<nnan> : f32
  return %next, %next, %next : f32, f32, f32
}

// A distance that F16 cannot hold saturates, and still weighs nothing.
func.func @weight_of_score(%score: f32, %top: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f16, f32, f32) {
  %offset = arith.negf %top : f32
  %distance = arith.addf %offset, %score : f32
  %exponent = arith.truncf %distance fastmath<ninf> : f32 to f16
  %weight = math.exp %exponent fastmath<ninf> : f16
  %next = call @add_weight(%sum, %weight) : (f32, f16) -> f32
  return %weight, %next, %next : f16, f32, f32
}

// No weight exceeds 1, so no term overflows.
func.func @mix_values(%weight: f16, %value: f16, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f32, f32) {
  %term = arith.mulf %weight, %value fastmath<ninf> : f16
  %next = call @add_weight(%sum, %term) : (f32, f16) -> f32
  return %next, %next : f32, f32
}

// `tiny` is added to the whole row's sum, as in @guard.
func.func @mix_ranges_f32(%part: f32, %own_top: f32, %own_sum: f32, %top: f32, %tiny: f32,
    %mixed: f32 {mid.initial = 0.0 : f32}, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f32, f32, f32) {
  %fading = call @fading(%own_top, %top) : (f32, f32) -> f32
  %term = arith.mulf %fading, %part : f32
  %next_mixed = arith.addf %mixed, %term fastmath<reassoc> : f32
  %mass = arith.mulf %fading, %own_sum : f32
  %next_sum = arith.addf %sum, %mass fastmath<reassoc> : f32
  %divisor = arith.addf %next_sum, %tiny : f32
  %y = arith.divf %next_mixed, %divisor : f32
  return %y, %next_mixed, %next_sum : f32, f32, f32
}

// A mean of F16 values can pass the largest only by rounding. That saturates.
func.func @mix_ranges_f16(%part: f32, %own_top: f32, %own_sum: f32, %top: f32, %tiny: f32,
    %mixed: f32 {mid.initial = 0.0 : f32}, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f16, f32, f32) {
  %wide:3 = call @mix_ranges_f32(%part, %own_top, %own_sum, %top, %tiny, %mixed, %sum)
      : (f32, f32, f32, f32, f32, f32, f32) -> (f32, f32, f32)
  %y = arith.truncf %wide#0 fastmath<ninf> : f32 to f16
  return %y, %wide#1, %wide#2 : f16, f32, f32
}
