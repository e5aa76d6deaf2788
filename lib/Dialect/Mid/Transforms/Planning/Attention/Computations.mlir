// What streamed attention computes besides its products and the softmax's own
// functions. Where F16 and F32 differ, the name ends in the type.

//===----------------------------------------------------------------------===//
// One range of keys
//===----------------------------------------------------------------------===//

func.func @hide_f16() -> f16 {
  %hidden = arith.constant 0xFC00 : f16
  return %hidden : f16
}

func.func @hide_f32() -> f32 {
  %hidden = arith.constant 0xFF800000 : f32
  return %hidden : f32
}

// Among finite scores this weighs nothing, and needs no test for infinity.
func.func @hide_finitely() -> f16 {
  %lowest = arith.constant -65504.0 : f16
  return %lowest : f16
}

func.func @is_late(%keys_after_last: i32) -> i1 {
  %zero = arith.constant 0 : i32
  %is_late = arith.cmpi sgt, %keys_after_last, %zero : i32
  return %is_late : i1
}

func.func @hide_late_f16(%x: f16, %keys_after_last: i32) -> f16 {
  %is_late = call @is_late(%keys_after_last) : (i32) -> i1
  %hidden = call @hide_f16() : () -> f16
  %y = arith.select %is_late, %hidden, %x : f16
  return %y : f16
}

func.func @hide_late_f32(%x: f32, %keys_after_last: i32) -> f32 {
  %is_late = call @is_late(%keys_after_last) : (i32) -> i1
  %hidden = call @hide_f32() : () -> f32
  %y = arith.select %is_late, %hidden, %x : f32
  return %y : f32
}

func.func @scale_query(%x: f16, %scale: f32) -> f16 {
  %y = call @take_share_f16(%x, %scale) : (f16, f32) -> f16
  return %y : f16
}

// These give the top as it is, and scaled. Neither is ever minus infinity.
func.func @top_f16(%x: f16, %scale: f32, %held: f16 {mid.initial = -65504.0 : f16})
    -> (f32, f32, f16) {
  %top:3 = call @maximum(%x, %held) : (f16, f16) -> (f32, f32, f16)
  %scaled = call @scale_top(%top#0, %scale) : (f32, f32) -> f32
  return %top#0, %scaled, %top#2 : f32, f32, f16
}

// With a scale of 1, those two are the same.
func.func @top_unscaled(%x: f16, %held: f16 {mid.initial = -65504.0 : f16}) -> (f32, f16) {
  %top:3 = call @maximum(%x, %held) : (f16, f16) -> (f32, f32, f16)
  return %top#0, %top#2 : f32, f16
}

// A mask of minus infinity makes a NaN, which a maximum passes over.
func.func @top_shown(%x: f16, %mask: f16, %scale: f32, %held: f16 {mid.initial = -65504.0 : f16})
    -> (f32, f32, f16) {
  %shown = arith.addf %x, %mask fastmath<ninf> : f16
  %top:3 = call @top_f16(%shown, %scale, %held) : (f16, f32, f16) -> (f32, f32, f16)
  return %top#0, %top#1, %top#2 : f32, f32, f16
}

func.func @top_f32(%x: f32, %scale: f32, %held: f32 {mid.initial = 0xFF7FFFFF : f32})
    -> (f32, f32, f32) {
  %next = arith.maxnumf %held, %x fastmath<nnan> : f32
  %scaled = call @scale_top(%next, %scale) : (f32, f32) -> f32
  return %next, %scaled, %next : f32, f32, f32
}

func.func @scale_top(%top: f32, %scale: f32) -> f32 {
  %lowest = call @no_top() : () -> f32
  %scaled = arith.mulf %scale, %top : f32
  %finite = arith.maxnumf %scaled, %lowest fastmath<nnan> : f32
  return %finite : f32
}

// The top of a range that a row does not see.
func.func @no_top() -> f32 {
  %lowest = arith.constant 0xFF7FFFFF : f32
  return %lowest : f32
}

func.func @if_shown(%weight: f16, %mask: f16) -> f16 {
  %zero = arith.constant 0.0 : f16
  %is_shown = arith.cmpf oeq, %mask, %zero fastmath<ninf> : f16
  %y = arith.select %is_shown, %weight, %zero : f16
  return %y : f16
}

// As @exp and @exp_scaled. A hidden score may lie far above the top, and saturate.
func.func @exp_shown(%x: f16, %mask: f16, %top: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f16, f32, f32) {
  %distance = call @below_maximum(%x, %top) : (f16, f32) -> f16
  %unmasked = math.exp %distance fastmath<ninf> : f16
  %weight = call @if_shown(%unmasked, %mask) : (f16, f16) -> f16
  %next = call @add_weight(%sum, %weight) : (f32, f16) -> f32
  return %weight, %next, %next : f16, f32, f32
}

func.func @exp_scaled_shown(%x: f16, %mask: f16, %top: f32, %scale: f16,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f16, f32, f32) {
  %unmasked = call @scaled_weight(%x, %top, %scale) : (f16, f32, f16) -> f16
  %weight = call @if_shown(%unmasked, %mask) : (f16, f16) -> f16
  %next = call @add_weight(%sum, %weight) : (f32, f16) -> f32
  return %weight, %next, %next : f16, f32, f32
}

// Minus infinity must come into F16's range, and a NaN must stay.
func.func @exp_f32(%x: f32, %top: f32, %scale: f32, %sum: f32 {mid.initial = 0.0 : f32})
    -> (f16, f32, f32) {
  %far = arith.constant -100.0 : f32
  %offset = arith.negf %top : f32
  %distance = arith.addf %offset, %x : f32
  %scaled = arith.mulf %scale, %distance : f32
  %is_far = arith.cmpf olt, %scaled, %far : f32
  %near = arith.select %is_far, %far, %scaled : f32
  %exponent = arith.truncf %near fastmath<ninf> : f32 to f16
  %weight = math.exp %exponent fastmath<ninf> : f16
  %next = call @add_weight(%sum, %weight) : (f32, f16) -> f32
  return %weight, %next, %next : f16, f32, f32
}

// A sum is 1 or more, unless all of its weights are zero.
func.func @reciprocal_of_sum(%sum: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %divisor = arith.maxnumf %sum, %one fastmath<nnan> : f32
  %factor = arith.divf %one, %divisor : f32
  return %factor : f32
}

func.func @divide_weight(%sum: f32, %weight: f16) -> f16 {
  %wide = call @reciprocal_of_sum(%sum) : (f32) -> f32
  %factor = arith.truncf %wide fastmath<ninf> : f32 to f16
  %y = arith.mulf %factor, %weight fastmath<ninf> : f16
  return %y : f16
}

//===----------------------------------------------------------------------===//
// Several ranges
//===----------------------------------------------------------------------===//

// What a weight of 1 in a range comes to beside a higher top.
func.func @fading(%own_top: f32, %top: f32) -> f32 {
  %distance = arith.subf %own_top, %top : f32
  %fading = math.exp %distance : f32
  return %fading : f32
}

func.func @join_sums(%top_a: f32, %sum_a: f32, %top_b: f32, %sum_b: f32)
    -> (f32, f32, f32, f32) {
  %top = arith.maxnumf %top_a, %top_b fastmath<nnan> : f32
  %fading_a = call @fading(%top_a, %top) : (f32, f32) -> f32
  %fading_b = call @fading(%top_b, %top) : (f32, f32) -> f32
  %mass_a = arith.mulf %fading_a, %sum_a : f32
  %mass_b = arith.mulf %fading_b, %sum_b : f32
  %sum = arith.addf %mass_a, %mass_b : f32
  return %top, %sum, %fading_a, %fading_b : f32, f32, f32, f32
}

// As @join_sums, which ends in the factors of the two parts.
func.func @join_sums_divided(%top_a: f32, %sum_a: f32, %top_b: f32, %sum_b: f32)
    -> (f32, f32, f32, f32) {
  %joint:4 = call @join_sums(%top_a, %sum_a, %top_b, %sum_b)
      : (f32, f32, f32, f32) -> (f32, f32, f32, f32)
  %factor = call @reciprocal_of_sum(%joint#1) : (f32) -> f32
  %mass_a = arith.mulf %joint#2, %sum_a : f32
  %mass_b = arith.mulf %joint#3, %sum_b : f32
  %share_a = arith.mulf %mass_a, %factor : f32
  %share_b = arith.mulf %mass_b, %factor : f32
  return %joint#0, %joint#1, %share_a, %share_b : f32, f32, f32, f32
}

// Shares add up to 1, so only rounding can pass the largest F16. That saturates.
func.func @take_share_f16(%part: f16, %share: f32) -> f16 {
  %factor = arith.truncf %share fastmath<ninf> : f32 to f16
  %y = arith.mulf %factor, %part fastmath<ninf> : f16
  return %y : f16
}

func.func @join_parts_f16(%a: f16, %share_a: f32, %b: f16, %share_b: f32) -> f16 {
  %from_a = call @take_share_f16(%a, %share_a) : (f16, f32) -> f16
  %from_b = call @take_share_f16(%b, %share_b) : (f16, f32) -> f16
  %y = arith.addf %from_a, %from_b fastmath<ninf> : f16
  return %y : f16
}

func.func @join_parts_f32(%a: f32, %share_a: f32, %b: f32, %share_b: f32) -> f32 {
  %from_a = arith.mulf %share_a, %a : f32
  %from_b = arith.mulf %share_b, %b : f32
  %y = arith.addf %from_a, %from_b : f32
  return %y : f32
}

func.func @top_of_ranges(%own_top: f32, %top: f32 {mid.initial = 0xFF7FFFFF : f32}) -> (f32, f32) {
  %next = arith.maxnumf %top, %own_top fastmath<nnan> : f32
  return %next, %next : f32, f32
}

// What a range's part counts for, and the reciprocal of its row's whole sum. `tiny`
// is added to that sum, as in @guard.
func.func @mass(%own_top: f32, %own_sum: f32, %top: f32, %tiny: f32, %most: f32,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32, f32) {
  %fading = call @fading(%own_top, %top) : (f32, f32) -> f32
  %mass = call @faded_mass(%fading, %own_sum, %most) : (f32, f32, f32) -> f32
  %term = arith.mulf %fading, %own_sum : f32
  %next = arith.addf %sum, %term : f32
  %factor = call @guarded_reciprocal(%next, %tiny) : (f32, f32) -> f32
  return %mass, %factor, %next : f32, f32, f32
}

// As @mass, for parts that are divided by their own sums.
func.func @mass_divided(%own_top: f32, %own_sum: f32, %top: f32, %tiny: f32,
    %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32, f32) {
  %fading = call @fading(%own_top, %top) : (f32, f32) -> f32
  %mass = arith.mulf %fading, %own_sum : f32
  %next = arith.addf %sum, %mass : f32
  %factor = call @guarded_reciprocal(%next, %tiny) : (f32, f32) -> f32
  return %mass, %factor, %next : f32, f32, f32
}

func.func @guarded_reciprocal(%sum: f32, %tiny: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %divisor = arith.addf %sum, %tiny : f32
  %factor = arith.divf %one, %divisor : f32
  return %factor : f32
}

func.func @faded_mass(%fading: f32, %own_sum: f32, %most: f32) -> f32 {
  %divisor = arith.minnumf %own_sum, %most fastmath<nnan> : f32
  %mass = arith.mulf %fading, %divisor : f32
  return %mass : f32
}

// A range without weight has no share, and a row without any has 0 / 0.
func.func @faded_share(%fading: f32, %own_sum: f32, %sum: f32, %most: f32) -> f32 {
  %mass = call @faded_mass(%fading, %own_sum, %most) : (f32, f32, f32) -> f32
  %share = arith.divf %mass, %sum : f32
  return %share : f32
}

func.func @two_shares(%top_a: f32, %sum_a: f32, %top_b: f32, %sum_b: f32, %tiny: f32, %most: f32)
    -> (f32, f32) {
  %joint:4 = call @join_sums(%top_a, %sum_a, %top_b, %sum_b)
      : (f32, f32, f32, f32) -> (f32, f32, f32, f32)
  %sum = arith.addf %joint#1, %tiny : f32
  %share_a = call @faded_share(%joint#2, %sum_a, %sum, %most) : (f32, f32, f32, f32) -> f32
  %share_b = call @faded_share(%joint#3, %sum_b, %sum, %most) : (f32, f32, f32, f32) -> f32
  return %share_a, %share_b : f32, f32
}

func.func @share_f32(%mass: f32, %factor: f32) -> f32 {
  %share = arith.mulf %factor, %mass : f32
  return %share : f32
}

func.func @share_f16(%mass: f32, %factor: f32) -> f16 {
  %wide = call @share_f32(%mass, %factor) : (f32, f32) -> f32
  %share = arith.truncf %wide fastmath<ninf> : f32 to f16
  return %share : f16
}

func.func @mix_f16(%part: f16, %share: f16, %sum: f32 {mid.initial = 0.0 : f32}) -> (f16, f32) {
  %term = arith.mulf %share, %part fastmath<ninf> : f16
  %next = call @add_weight(%sum, %term) : (f32, f16) -> f32
  %y = arith.truncf %next fastmath<ninf> : f32 to f16
  return %y, %next : f16, f32
}

func.func @mix_f32(%part: f32, %share: f32, %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32) {
  %term = arith.mulf %share, %part : f32
  %next = arith.addf %sum, %term fastmath<reassoc> : f32
  return %next, %next : f32, f32
}
