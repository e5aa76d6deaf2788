// What the ops with kernels of their own compute, one element at a time.
// KernelCompiler::intern says how arguments and results are ordered, and
// OpKernels.cpp runs each function over its loops. Calls are inlined.
//
// `ninf` selects the card's F16 arithmetic, in which an infinity reads as NaN.
// An overflow there saturates, or gives NaN under `overflow_to_nan`. Whether it also
// fails the call is up to `checks`, as in worker.kernel. `saturates` and
// `absorbs_saturation` are as in ComputationOptions; the second holds of an FP8 result.

func.func @all_true(%holds: i1, %so_far: i1 {mid.initial = true}) -> (i32, i1)
    attributes {checks = "truth"} {
  %next = arith.andi %so_far, %holds : i1
  %word = arith.extui %next : i1 to i32
  return %word, %next : i32, i1
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

func.func @add(%x: f16, %y: f16) -> f16 attributes {checks = "overflow_flag"} {
  %sum = arith.addf %x, %y : f16
  return %sum : f16
}

func.func @add_exponent(%x: f16, %y: f16) -> f16 attributes {checks = "upward_overflow"} {
  %sum = call @add(%x, %y) : (f16, f16) -> f16
  return %sum : f16
}

func.func @add_finite(%x: f16, %y: f16) -> f16
    attributes {overflow_to_nan, checks = "overflow_flag", saturates} {
  %sum = arith.addf %x, %y fastmath<ninf> : f16
  return %sum : f16
}

// A mask that hides is not added, as that would look like an overflow.
func.func @add_masking(%score: f16, %mask: f16) -> f16 attributes {checks = "overflow_flag"} {
  %zero = arith.constant 0.0 : f16
  %lowest = arith.constant -65504.0 : f16
  %hides = arith.cmpf ole, %mask, %lowest : f16
  %bias = arith.select %hides, %zero, %mask : f16
  %sum = arith.addf %score, %bias fastmath<ninf> : f16
  %y = arith.select %hides, %mask, %sum : f16
  return %y : f16
}

// Minus infinity reads as NaN, and so is not above the lowest number either.
// Such a mask is measured from its top, so no sum overflows upwards.
func.func @add_hiding(%score: f16, %mask: f16) -> f16 {
  %lowest = arith.constant -65504.0 : f16
  %shows = arith.cmpf ogt, %mask, %lowest fastmath<ninf> : f16
  %sum = arith.addf %score, %mask fastmath<ninf> : f16
  %y = arith.select %shows, %sum, %mask : f16
  return %y : f16
}

//===----------------------------------------------------------------------===//
// GELU
//===----------------------------------------------------------------------===//

// tanh(a x + b x^3). Where the argument saturates, this has long been 1 or -1.
func.func @gelu_gate(%x: f16) -> f16 {
  %a = arith.constant 0.79788456 : f16
  %b = arith.constant 0.03567741 : f16
  %square = arith.mulf %x, %x fastmath<ninf> : f16
  %bent = arith.mulf %square, %b fastmath<ninf> : f16
  %slope = arith.addf %bent, %a fastmath<ninf> : f16
  %argument = arith.mulf %slope, %x fastmath<ninf> : f16
  %gate = math.tanh %argument fastmath<ninf> : f16
  return %gate : f16
}

func.func @apply_gate(%x: f16, %gate: f16) -> f16 {
  %one_half = arith.constant 0.5 : f16
  %half = arith.mulf %x, %one_half fastmath<ninf> : f16
  %gated = arith.mulf %gate, %half fastmath<ninf> : f16
  %y = arith.addf %gated, %half fastmath<ninf> : f16
  return %y : f16
}

func.func @gelu(%x: f16) -> f16 {
  %gate = call @gelu_gate(%x) : (f16) -> f16
  %y = call @apply_gate(%x, %gate) : (f16, f16) -> f16
  return %y : f16
}

// Leaves the halving to a cast to FP8.
func.func @gelu_doubled(%x: f16) -> f16 attributes {absorbs_saturation} {
  %gate = call @gelu_gate(%x) : (f16) -> f16
  %gated = arith.mulf %gate, %x fastmath<ninf> : f16
  %y = arith.addf %gated, %x fastmath<ninf> : f16
  return %y : f16
}

// With the gate's argument in range, only the sum can overflow.
func.func @bias_gelu(%x: f16, %bias: f16) -> f16 attributes {checks = "overflow_flag"} {
  %low = arith.constant -10.0 : f16
  %high = arith.constant 10.0 : f16
  %sum = arith.addf %x, %bias fastmath<ninf> : f16
  %moderate = math.clampf %sum to [%low, %high] fastmath<nnan,ninf> : f16
  %gate = call @gelu_gate(%moderate) : (f16) -> f16
  %y = call @apply_gate(%sum, %gate) : (f16, f16) -> f16
  return %y : f16
}

func.func @bias_gelu_doubled(%x: f16, %bias: f16) -> f16 {
  %sum = arith.addf %x, %bias fastmath<ninf> : f16
  %y = call @gelu_doubled(%sum) : (f16) -> f16
  return %y : f16
}

//===----------------------------------------------------------------------===//
// Layernorm
//===----------------------------------------------------------------------===//

// Only an instruction's first source can be broadcast, so rows are centred by a
// sum, and what is kept of a mean is its negation, the *offset*. A division is
// exact where all elements are equal, as a reciprocal would not be.
func.func @offset(%x: f16, %minus_count: f32, %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32) {
  %wide = arith.extf %x fastmath<ninf> : f16 to f32
  %next = arith.addf %sum, %wide fastmath<reassoc> : f32
  %offset = arith.divf %next, %minus_count : f32
  return %offset, %next : f32, f32
}

// No call may read a span that it writes, so the offset of a pair of moments is
// also kept where @variance can read it.
func.func @offset_twice(%x: f16, %minus_count: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f32, f32, f32) {
  %offset, %next = call @offset(%x, %minus_count, %sum) : (f16, f32, f32) -> (f32, f32)
  return %offset, %offset, %next : f32, f32, f32
}

func.func @add_offset(%x: f16, %offset: f32) -> f32 {
  %wide = arith.extf %x fastmath<ninf> : f16 to f32
  %centred = arith.addf %offset, %wide : f32
  return %centred : f32
}

func.func @centre(%x: f16, %middle: f32) -> f32 {
  %offset = arith.negf %middle : f32
  %centred = call @add_offset(%x, %offset) : (f16, f32) -> f32
  return %centred : f32
}

// The *pivot* is the F16 nearest to the offset. Distances from it are F16, which
// is exact where they are small beside it, and are halved if they could overflow.
// Their squares and sums are F32.
func.func @variance(%x: f16, %offset: f32, %share: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f32, f32) {
  %harmless = arith.constant 8.0 : f32
  %one = arith.constant 1.0 : f32
  %one_half = arith.constant 0.5 : f32
  %size = math.absf %offset : f32
  %is_large = arith.cmpf ogt, %size, %harmless : f32
  %wide_unit = arith.select %is_large, %one_half, %one : f32
  %unit = arith.truncf %wide_unit fastmath<ninf> : f32 to f16
  %scaled_offset = arith.mulf %wide_unit, %offset : f32
  %pivot = arith.truncf %scaled_offset fastmath<ninf> : f32 to f16
  %rounded = arith.extf %pivot fastmath<ninf> : f16 to f32
  %rest = arith.subf %scaled_offset, %rounded : f32

  %scaled = arith.mulf %unit, %x fastmath<ninf> : f16
  %distance = arith.addf %pivot, %scaled fastmath<ninf> : f16
  %wide = arith.extf %distance fastmath<ninf> : f16 to f32
  %square = arith.mulf %wide, %wide : f32
  %next = arith.addf %sum, %square fastmath<reassoc> : f32

  %excess = arith.mulf %rest, %rest : f32
  %about_pivot = arith.mulf %next, %share : f32
  %in_units = arith.subf %about_pivot, %excess : f32
  %unit_square = arith.mulf %wide_unit, %wide_unit : f32
  %variance = arith.divf %in_units, %unit_square : f32
  return %variance, %next : f32, f32
}

func.func @to_factor(%variance: f32, %epsilon: f32) -> f32 {
  %guarded = arith.addf %variance, %epsilon : f32
  %factor = math.rsqrt %guarded : f32
  return %factor : f32
}

func.func @factor(%x: f16, %offset: f32, %share: f32, %epsilon: f32,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32) {
  %variance, %next = call @variance(%x, %offset, %share, %sum) : (f16, f32, f32, f32) -> (f32, f32)
  %factor = call @to_factor(%variance, %epsilon) : (f32, f32) -> f32
  return %factor, %next : f32, f32
}

// The offset and factor of a row from the moments of its equal parts. Offsets
// are measured from the first part's, so that a large common one cancels exactly.
func.func @join_moments(%part_offset: f32, %part_variance: f32, %first: f32, %share: f32,
    %epsilon: f32, %sum: f32 {mid.initial = 0.0 : f32}, %squares: f32 {mid.initial = 0.0 : f32})
    -> (f32, f32, f32, f32) {
  %distance = arith.subf %part_offset, %first : f32
  %next_sum = arith.addf %sum, %distance : f32
  %square = arith.mulf %distance, %distance : f32
  %spread = arith.addf %square, %part_variance : f32
  %next_squares = arith.addf %squares, %spread : f32
  %shift = arith.mulf %next_sum, %share : f32
  %offset = arith.addf %first, %shift : f32
  %about_first = arith.mulf %next_squares, %share : f32
  %excess = arith.mulf %shift, %shift : f32
  %variance = arith.subf %about_first, %excess : f32
  %factor = call @to_factor(%variance, %epsilon) : (f32, f32) -> f32
  return %offset, %factor, %next_sum, %next_squares : f32, f32, f32, f32
}

func.func @normalize(%x: f16, %scale: f16, %shift: f16, %offset: f32, %factor: f32) -> f16
    attributes {overflow_to_nan, checks = "overflow_flag", saturates} {
  %centred = call @add_offset(%x, %offset) : (f16, f32) -> f32
  %wide = arith.mulf %factor, %centred : f32
  %normal = arith.truncf %wide fastmath<ninf> : f32 to f16
  %scaled = arith.mulf %normal, %scale fastmath<ninf> : f16
  %y = arith.addf %scaled, %shift fastmath<ninf> : f16
  return %y : f16
}

// For a result that FP8 rounds far more coarsely than these steps do. The factor
// must fit F16. Below `least_factor` a row is so wide that a distance could
// overflow, so it gets no pivot.
func.func @normalize_in_f16(%x: f16, %scale: f16, %shift: f16, %offset: f32, %factor: f32,
    %least_factor: f32) -> f16 attributes {overflow_to_nan, checks = "overflow_flag", saturates} {
  %zero = arith.constant 0.0 : f32
  %is_narrow = arith.cmpf ogt, %factor, %least_factor : f32
  %first = arith.select %is_narrow, %offset, %zero : f32
  %pivot = arith.truncf %first fastmath<ninf> : f32 to f16
  %rounded = arith.extf %pivot fastmath<ninf> : f16 to f32
  %rest = arith.subf %offset, %rounded : f32
  %slope = arith.truncf %factor fastmath<ninf> : f32 to f16
  %true_slope = arith.extf %slope fastmath<ninf> : f16 to f32
  %wide_level = arith.mulf %true_slope, %rest : f32
  %level = arith.truncf %wide_level fastmath<ninf> : f32 to f16

  %distance = arith.addf %pivot, %x fastmath<ninf> : f16
  %sloped = arith.mulf %slope, %distance fastmath<ninf> : f16
  %normal = arith.addf %level, %sloped fastmath<ninf> : f16
  %scaled = arith.mulf %normal, %scale fastmath<ninf> : f16
  %y = arith.addf %scaled, %shift fastmath<ninf> : f16
  return %y : f16
}

//===----------------------------------------------------------------------===//
// RMS norm
//===----------------------------------------------------------------------===//

func.func @squares(%x: f16, %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32) {
  %wide = arith.extf %x fastmath<ninf> : f16 to f32
  %square = arith.mulf %wide, %wide : f32
  %next = arith.addf %sum, %square fastmath<reassoc> : f32
  return %next, %next : f32, f32
}

func.func @rms_factor(%x: f16, %share: f32, %epsilon: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f32, f32) {
  %next:2 = call @squares(%x, %sum) : (f16, f32) -> (f32, f32)
  %mean = arith.mulf %next#0, %share : f32
  %factor = call @to_factor(%mean, %epsilon) : (f32, f32) -> f32
  return %factor, %next#1 : f32, f32
}

func.func @join_squares(%part: f32, %share: f32, %epsilon: f32,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32) {
  %next = arith.addf %sum, %part : f32
  %mean = arith.mulf %next, %share : f32
  %factor = call @to_factor(%mean, %epsilon) : (f32, f32) -> f32
  return %factor, %next : f32, f32
}

func.func @rms_norm(%x: f16, %scale: f16, %factor: f32) -> f16
    attributes {overflow_to_nan, checks = "overflow_flag", saturates} {
  %wide = arith.extf %x fastmath<ninf> : f16 to f32
  %quotient = arith.mulf %factor, %wide : f32
  %normal = arith.truncf %quotient fastmath<ninf> : f32 to f16
  %y = arith.mulf %normal, %scale fastmath<ninf> : f16
  return %y : f16
}

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

// Gives the maximum twice, as @mean_twice does. It is never minus infinity. A
// NaN that it passes over still reaches the sum.
func.func @maximum(%x: f16, %held: f16 {mid.initial = -65504.0 : f16}) -> (f32, f32, f16) {
  %next = arith.maxnumf %held, %x fastmath<nnan> : f16
  %maximum = arith.extf %next fastmath<ninf> : f16 to f32
  return %maximum, %maximum, %next : f32, f32, f16
}

func.func @below_maximum(%x: f16, %maximum: f32) -> f16 {
  %negated = arith.negf %maximum : f32
  %offset = arith.truncf %negated fastmath<ninf> : f32 to f16
  %distance = arith.addf %offset, %x fastmath<ninf> : f16
  return %distance : f16
}

func.func @scaled_weight(%x: f16, %maximum: f32, %scale: f16) -> f16 {
  %distance = call @below_maximum(%x, %maximum) : (f16, f32) -> f16
  %exponent = arith.mulf %scale, %distance fastmath<ninf> : f16
  %weight = math.exp %exponent fastmath<ninf> : f16
  return %weight : f16
}

func.func @unless_hidden(%x: f16, %weight: f16) -> f16 {
  %zero = arith.constant 0.0 : f16
  %hidden = arith.constant 0xFC00 : f16
  %is_hidden = arith.cmpf oeq, %x, %hidden : f16
  %y = arith.select %is_hidden, %zero, %weight : f16
  return %y : f16
}

func.func @add_weight(%sum: f32, %weight: f16) -> f32 {
  %wide = arith.extf %weight fastmath<ninf> : f16 to f32
  %next = arith.addf %sum, %wide fastmath<reassoc> : f32
  return %next : f32
}

// Each of these five gives a weight, and the sum of its row.
func.func @exp(%x: f16, %maximum: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f16, f32, f32) {
  %distance = call @below_maximum(%x, %maximum) : (f16, f32) -> f16
  %weight = math.exp %distance fastmath<ninf> : f16
  %next = call @add_weight(%sum, %weight) : (f32, f16) -> f32
  return %weight, %next, %next : f16, f32, f32
}

func.func @exp_scaled(%x: f16, %maximum: f32, %scale: f16,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f16, f32, f32) {
  %weight = call @scaled_weight(%x, %maximum, %scale) : (f16, f32, f16) -> f16
  %next = call @add_weight(%sum, %weight) : (f32, f16) -> f32
  return %weight, %next, %next : f16, f32, f32
}

func.func @exp_masked(%x: f16, %maximum: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f16, f32, f32) {
  %distance = call @below_maximum(%x, %maximum) : (f16, f32) -> f16
  %unmasked = math.exp %distance fastmath<ninf> : f16
  %weight = call @unless_hidden(%x, %unmasked) : (f16, f16) -> f16
  %next = call @add_weight(%sum, %weight) : (f32, f16) -> f32
  return %weight, %next, %next : f16, f32, f32
}

func.func @exp_scaled_masked(%x: f16, %maximum: f32, %scale: f16,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f16, f32, f32) {
  %unmasked = call @scaled_weight(%x, %maximum, %scale) : (f16, f32, f16) -> f16
  %weight = call @unless_hidden(%x, %unmasked) : (f16, f16) -> f16
  %next = call @add_weight(%sum, %weight) : (f32, f16) -> f32
  return %weight, %next, %next : f16, f32, f32
}

// For a scale that F16 cannot hold, or so small that a saturated distance from
// the maximum would still weigh something.
func.func @exp_wide(%x: f16, %maximum: f32, %scale: f32,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f16, f32, f32) {
  %distance = call @centre(%x, %maximum) : (f16, f32) -> f32
  %exponent = arith.mulf %scale, %distance : f32
  %wide = math.exp %exponent : f32
  %unmasked = arith.truncf %wide fastmath<ninf> : f32 to f16
  %weight = call @unless_hidden(%x, %unmasked) : (f16, f16) -> f16
  %next = call @add_weight(%sum, %weight) : (f32, f16) -> f32
  return %weight, %next, %next : f16, f32, f32
}

// A row of minus infinity has no weight, and stays zero if its sum is positive.
// Any other has a sum of 1 or more, which this does not change.
func.func @guard(%sum: f32) -> f32 {
  %tiny = arith.constant 0x0D800000 : f32 // 2^-100
  %divisor = arith.addf %sum, %tiny : f32
  return %divisor : f32
}

func.func @exp_masked_guarded(%x: f16, %maximum: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f16, f32, f32) {
  %row:3 = call @exp_masked(%x, %maximum, %sum) : (f16, f32, f32) -> (f16, f32, f32)
  %divisor = call @guard(%row#1) : (f32) -> f32
  return %row#0, %divisor, %row#2 : f16, f32, f32
}

func.func @exp_scaled_masked_guarded(%x: f16, %maximum: f32, %scale: f16,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f16, f32, f32) {
  %row:3 = call @exp_scaled_masked(%x, %maximum, %scale, %sum) : (f16, f32, f16, f32) -> (f16, f32, f32)
  %divisor = call @guard(%row#1) : (f32) -> f32
  return %row#0, %divisor, %row#2 : f16, f32, f32
}

func.func @exp_wide_guarded(%x: f16, %maximum: f32, %scale: f32,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f16, f32, f32) {
  %row:3 = call @exp_wide(%x, %maximum, %scale, %sum) : (f16, f32, f32, f32) -> (f16, f32, f32)
  %divisor = call @guard(%row#1) : (f32) -> f32
  return %row#0, %divisor, %row#2 : f16, f32, f32
}

func.func @divide(%x: f16, %sum: f32) -> f16 attributes {overflow_to_nan} {
  %one = arith.constant 1.0 : f32
  %factor = arith.divf %one, %sum : f32
  %wide = arith.extf %x fastmath<ninf> : f16 to f32
  %quotient = arith.mulf %factor, %wide : f32
  %y = arith.truncf %quotient fastmath<ninf> : f32 to f16
  return %y : f16
}
