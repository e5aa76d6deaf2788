// Ops keep their meaning at NaN, at the ends of their types, and where masks
// meet. Each function has a case of its name in corners.py.

// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/corners.py %s

!x = tensor<4xf32>
!half = tensor<4xf16>
!ids = tensor<4xi32>

func.func @skip_nan(%x: tensor<4x100xf32>, %start: !x) -> (!x, !x, !x, !x) {
  %low = arith.constant dense<0xFF800000> : !x
  %high = arith.constant dense<0x7F800000> : !x
  %from_start = linalg.reduce {arith.maxnumf} ins(%x : tensor<4x100xf32>) outs(%start : !x) dimensions = [1]
  %from_low = linalg.reduce {arith.maxnumf} ins(%x : tensor<4x100xf32>) outs(%low : !x) dimensions = [1]
  %max = arith.maxnumf %start, %low : !x
  %min = arith.minnumf %high, %start : !x
  return %from_start, %from_low, %max, %min : !x, !x, !x, !x
}

func.func @half_range(%x: !half, %y: !half, %n: !ids) -> (!half, !half, !half) {
  %fused = math.fma %x, %x, %y : !half
  %large = arith.constant dense<1.0e6> : !x
  %infinite = arith.truncf %large : !x to !half
  %scaled = arith.mulf %x, %infinite : !half
  %minus = arith.constant dense<-1.0> : !half
  %sign = math.fpowi %minus, %n : !half, !ids
  return %fused, %scaled, %sign : !half, !half, !half
}

func.func @lowest_double(%x: tensor<4xf64>) -> (tensor<4xi1>, tensor<4xf64>) {
  %lowest = arith.constant dense<-1.7976931348623157E+308> : tensor<4xf64>
  %above = arith.cmpf ogt, %x, %lowest : tensor<4xf64>
  return %above, %lowest : tensor<4xi1>, tensor<4xf64>
}

func.func @unsigned_loop(%x: !ids) -> !ids {
  %first = arith.constant 100 : i8
  %end = arith.constant 200 : i8
  %step = arith.constant 20 : i8
  %sum = scf.for unsigned %i = %first to %end step %step iter_args(%total = %x) -> !ids : i8 {
    %wide = arith.extui %i : i8 to i32
    %all = tensor.splat %wide : !ids
    %next = arith.addi %total, %all : !ids
    scf.yield %next : !ids
  }
  return %sum : !ids
}

func.func @clamp_and_rescale(%x: !x, %n: !ids) -> (!x, !ids) {
  %low = arith.constant dense<0.0> : !x
  %high = arith.constant dense<1.0> : !x
  %clamped = math.clampf %x to [%low, %high] : !x
  %multiplier = "tosa.const"() {values = dense<1073741824> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<32> : tensor<1xi8>} : () -> tensor<1xi8>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %quarter = tosa.rescale %n, %multiplier, %shift, %zero, %zero {
    scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false,
    input_unsigned = false, output_unsigned = false
  } : (!ids, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> !ids
  return %clamped, %quarter : !x, !ids
}

// None of these arguments is, as a whole, an index into one table.
func.func @indices(%table: tensor<3x256xf32>, %pairs: tensor<4x2xi32>, %bytes: tensor<4xi8>,
                   %maybe: !ids) -> !x {
  %y = tensor.generate {
  ^bb0(%i: index):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %first = tensor.extract %pairs[%i, %c0] : tensor<4x2xi32>
    %second = tensor.extract %pairs[%i, %c1] : tensor<4x2xi32>
    %row = arith.index_cast %first : i32 to index
    %column = arith.index_cast %second : i32 to index
    %a = tensor.extract %table[%row, %column] : tensor<3x256xf32>
    %byte = tensor.extract %bytes[%i] : tensor<4xi8>
    %code = arith.index_castui %byte : i8 to index
    %b = tensor.extract %table[%c0, %code] : tensor<3x256xf32>
    %sum = arith.addf %a, %b : f32
    %id = tensor.extract %maybe[%i] : !ids
    %at = arith.index_cast %id : i32 to index
    %counts = arith.cmpi sge, %at, %c0 : index
    %value = scf.if %counts -> f32 {
      %c = tensor.extract %table[%c1, %at] : tensor<3x256xf32>
      scf.yield %c : f32
    } else {
      scf.yield %sum : f32
    }
    tensor.yield %value : f32
  } : !x
  return %y : !x
}

// A step reads one id, but the loop reads them all. It fills its result from the end.
func.func @scan(%table: tensor<10x64xf32>, %ids: tensor<200xi32>) -> tensor<200x64xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = arith.constant 199 : index
  %steps = arith.constant 200 : index
  %empty = tensor.empty() : tensor<200x64xf32>
  %zero = arith.constant dense<0.0> : tensor<64xf32>
  %end:2 = scf.for %i = %c0 to %steps step %c1 iter_args(%all = %empty, %state = %zero)
      -> (tensor<200x64xf32>, tensor<64xf32>) {
    %id = tensor.extract %ids[%i] : tensor<200xi32>
    %row = arith.index_cast %id : i32 to index
    %x = tensor.extract_slice %table[%row, 0] [1, 64] [1, 1] : tensor<10x64xf32> to tensor<64xf32>
    %next = arith.addf %x, %state : tensor<64xf32>
    %place = arith.subi %last, %i : index
    %more = tensor.insert_slice %next into %all[%place, 0] [1, 64] [1, 1] : tensor<64xf32> into tensor<200x64xf32>
    scf.yield %more, %next : tensor<200x64xf32>, tensor<64xf32>
  }
  return %end#0 : tensor<200x64xf32>
}

// These slices have as many elements as the tensor, but overlap.
func.func @overlap(%x: tensor<16xf32>, %part: tensor<2xf32>) -> tensor<16xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %y = scf.for %i = %c0 to %c8 step %c1 iter_args(%all = %x) -> tensor<16xf32> {
    %more = tensor.insert_slice %part into %all[%i] [2] [1] : tensor<2xf32> into tensor<16xf32>
    scf.yield %more : tensor<16xf32>
  }
  return %y : tensor<16xf32>
}

!narrow = tensor<3x1xf16>
!wide = tensor<3x5xf16>
func.func @many_parts(%a: !narrow, %b: !wide, %c: !narrow) -> tensor<3x28xf16> {
  %y = tensor.concat dim(1) %a, %b, %c, %c, %b, %a, %b, %a, %c, %a, %b, %c
    : (!narrow, !wide, !narrow, !narrow, !wide, !narrow, !wide, !narrow, !narrow, !narrow, !wide, !narrow)
    -> tensor<3x28xf16>
  return %y : tensor<3x28xf16>
}

!scores = tensor<64x64xf16>
!sums = tensor<64x64xf32>
func.func @two_masks(%scores: !scores, %visible: tensor<64x64xi1>, %bias: tensor<64xf32>) -> !scores {
  %hidden = arith.constant dense<0xFC00> : !scores
  %causal = arith.select %visible, %scores, %hidden : tensor<64x64xi1>, !scores
  %wide = arith.extf %causal : !scores to !sums
  %keys = linalg.broadcast ins(%bias : tensor<64xf32>) outs(%wide : !sums) dimensions = [0]
  %both = arith.addf %wide, %keys : !sums
  %p = linalg.softmax dimension(1) ins(%both : !sums) outs(%wide : !sums) -> !sums
  %y = arith.truncf %p : !sums to !scores
  return %y : !scores
}

func.func @key_mask(%q: !scores, %mask: tensor<64xf16>) -> !scores {
  %zero = arith.constant dense<0.0> : !scores
  %scores = linalg.matmul ins(%q, %q : !scores, !scores) outs(%zero : !scores) -> !scores
  %keys = linalg.broadcast ins(%mask : tensor<64xf16>) outs(%zero : !scores) dimensions = [0]
  %masked = arith.addf %scores, %keys : !scores
  %y = linalg.softmax dimension(1) ins(%masked : !scores) outs(%zero : !scores) -> !scores
  return %y : !scores
}

func.func @wide_sums(%a: tensor<4x1xf16>, %b: !half, %long: tensor<4x4096xf16>) -> (!x, !x, !half, !half) {
  %column = arith.extf %a : tensor<4x1xf16> to tensor<4x1xf32>
  %start = arith.extf %b : !half to !x
  %sum = linalg.reduce {arith.addf} ins(%column : tensor<4x1xf32>) outs(%start : !x) dimensions = [1]
  %one = arith.constant dense<1.0> : !x
  %flat = tensor.collapse_shape %column [[0, 1]] : tensor<4x1xf32> into !x
  %fused = math.fma %flat, %one, %start : !x
  %rounded = arith.truncf %sum : !x to !half
  %zero = arith.constant dense<0.0> : !half
  %squares = linalg.reduce ins(%long : tensor<4x4096xf16>) outs(%zero : !half) dimensions = [1]
    (%x: f16, %total: f16) {
      %next = math.fma %x, %x, %total : f16
      linalg.yield %next : f16
    }
  return %sum, %fused, %rounded, %squares : !x, !x, !half, !half
}

!square = tensor<16x16xf32>
func.func @rounded_result(%x: !square) -> tensor<16x16xf16> {
  %zero = arith.constant dense<0.0> : !square
  %product = linalg.matmul ins(%x, %x : !square, !square) outs(%zero : !square) -> !square
  %y = arith.truncf %product : !square to tensor<16x16xf16>
  return %y : tensor<16x16xf16>
}

func.func private @rounded_layer(%x: !square, %w: !square) -> !square {
  %zero = arith.constant dense<0.0> : !square
  %narrow = arith.truncf %w : !square to tensor<16x16xf16>
  %rounded = arith.extf %narrow : tensor<16x16xf16> to !square
  %y = linalg.matmul ins(%x, %rounded : !square, !square) outs(%zero : !square) -> !square
  return %y : !square
}

func.func @rounded_layers(%x: !square, %a: !square {mid.parameter}, %b: !square {mid.parameter},
                          %c: !square {mid.parameter}, %d: !square {mid.parameter}) -> !square {
  %0 = call @rounded_layer(%x, %a) : (!square, !square) -> !square
  %1 = call @rounded_layer(%0, %b) : (!square, !square) -> !square
  %2 = call @rounded_layer(%1, %c) : (!square, !square) -> !square
  %3 = call @rounded_layer(%2, %d) : (!square, !square) -> !square
  return %3 : !square
}

func.func @rounded_loop(%x: !square, %all: tensor<4x16x16xf32> {mid.parameter}) -> !square {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %y = scf.for %i = %c0 to %c4 step %c1 iter_args(%h = %x) -> !square {
    %w = tensor.extract_slice %all[%i, 0, 0] [1, 16, 16] [1, 1, 1] : tensor<4x16x16xf32> to !square
    %next = func.call @rounded_layer(%h, %w) : (!square, !square) -> !square
    scf.yield %next : !square
  }
  return %y : !square
}

func.func @rounded_slices(%x: !square, %all: tensor<4x16x16xf32> {mid.parameter}) -> !square {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %y = scf.for %i = %c1 to %c4 step %c1 iter_args(%h = %x) -> !square {
    %w = tensor.extract_slice %all[%i, 0, 0] [1, 16, 16] [1, 1, 1] : tensor<4x16x16xf32> to !square
    %next = func.call @rounded_layer(%h, %w) : (!square, !square) -> !square
    scf.yield %next : !square
  }
  return %y : !square
}

func.func @large_operand(%x: !square) -> !square {
  %zero = arith.constant dense<0.0> : !square
  %factor = arith.constant dense<1.0e5> : !square
  %large = arith.mulf %x, %factor : !square
  %y = linalg.matmul ins(%large, %x : !square, !square) outs(%zero : !square) -> !square
  return %y : !square
}

func.func @parity(%table: tensor<2xf32>, %ids: !ids) -> tensor<5xf32> {
  %empty = tensor.empty() : !x
  %y = linalg.map ins(%ids : !ids) outs(%empty : !x) (%id: i32, %_: f32) {
    %bit = arith.trunci %id : i32 to i1
    %at = arith.index_castui %bit : i1 to index
    %value = tensor.extract %table[%at] : tensor<2xf32>
    linalg.yield %value : f32
  }
  %minus_zero = arith.constant -0.0 : f32
  %padded = tensor.pad %y low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %minus_zero : f32
  } : !x to tensor<5xf32>
  %one = arith.constant dense<1.0> : tensor<5xf32>
  %inverse = arith.divf %one, %padded : tensor<5xf32>
  return %inverse : tensor<5xf32>
}

func.func private @gelu(%x: !x) -> !x {
  %root_half = arith.constant dense<0.70710678> : !x
  %half = arith.constant dense<0.5> : !x
  %scaled = arith.mulf %x, %root_half : !x
  %erf = math.erf %scaled : !x
  %share = math.fma %erf, %half, %half : !x
  %y = arith.mulf %x, %share : !x
  return %y : !x
}

func.func @masked_gelu(%x: !x, %keep: tensor<4xi1>) -> !x {
  %lowest = arith.constant dense<-1.0e8> : !x
  %masked = arith.select %keep, %x, %lowest : tensor<4xi1>, !x
  %y = call @gelu(%masked) : (!x) -> !x
  return %y : !x
}

func.func @guarded_gelu(%x: !half) -> !half {
  %zero = arith.constant dense<0.0> : !x
  %wide = arith.extf %x : !half to !x
  %is_nan = arith.cmpf uno, %wide, %wide : !x
  %guarded = arith.select %is_nan, %zero, %wide : tensor<4xi1>, !x
  %y = call @gelu(%guarded) : (!x) -> !x
  %rounded = arith.truncf %y : !x to !half
  return %rounded : !half
}

func.func @constant_bits(%x: !half) -> !ids {
  %number = arith.constant 1.5 : f16
  %filled = linalg.fill ins(%number : f16) outs(%x : !half) -> !half
  %wide = arith.extf %filled : !half to !x
  %bits = arith.bitcast %wide : !x to !ids
  return %bits : !ids
}

func.func @transposed_result(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<4x2xf32> {
  %zero = arith.constant dense<0.0> : tensor<4x2xf32>
  %y = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                       affine_map<(m, n, k) -> (n, m)>]
      ins(%a, %b : tensor<2x3xf32>, tensor<3x4xf32>) outs(%zero : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

func.func @compared_sum(%x: tensor<4x10xf16>) -> (tensor<4xi1>, tensor<4xi1>) {
  %zero = arith.constant dense<0.0> : !half
  %one = arith.constant dense<1.0> : !half
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<4x10xf16>) outs(%zero : !half) dimensions = [1]
  %is_one = arith.cmpf oeq, %sums, %one : !half
  %is_less = arith.cmpf olt, %sums, %one : !half
  return %is_one, %is_less : tensor<4xi1>, tensor<4xi1>
}

func.func @rounded_part(%x: tensor<4x8xf32>) -> tensor<4x4xf16> {
  %part = tensor.extract_slice %x[0, 0] [4, 4] [1, 1] : tensor<4x8xf32> to tensor<4x4xf32>
  %y = arith.truncf %part : tensor<4x4xf32> to tensor<4x4xf16>
  return %y : tensor<4x4xf16>
}

func.func @rounded_products(%a: !square, %b: !square) -> !square {
  %zero = arith.constant dense<0.0> : !square
  %y = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                       affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : !square, !square) outs(%zero : !square) {
  ^bb0(%left: f32, %right: f32, %sum: f32):
    %product = arith.mulf %left, %right : f32
    %rounded = arith.truncf %product : f32 to f16
    %term = arith.extf %rounded : f16 to f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> !square
  return %y : !square
}
