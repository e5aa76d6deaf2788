// A fault fails the call and names its line, and nothing else does. The script has the data.
// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/faults.py %s

//===----------------------------------------------------------------------===//
// Assertions
//===----------------------------------------------------------------------===//

func.func @assertion(%holds: tensor<7x13xi1>, %x: tensor<4xf32>) -> tensor<4xf32> {
  mid.assert %holds, "all must hold" : tensor<7x13xi1> // FAILS
  return %x : tensor<4xf32>
}

func.func @two_assertions(%first: tensor<1xi1>, %second: tensor<1xi1>) -> tensor<1xi1> {
  mid.assert %first, "the first" : tensor<1xi1> // FAILS
  mid.assert %second, "the second" : tensor<1xi1>
  return %first : tensor<1xi1>
}

// The assertion holds again in the last iteration, and nothing reads the loop's result.
func.func @in_loop(%x: tensor<5xi32>) -> tensor<5xi32> {
  %unused = mid.repeat 4 carried(%n = %x : tensor<5xi32>) {
    %holds = mid.map %n : tensor<5xi32> -> tensor<5xi1> {
    ^bb0(%a: i32):
      %zero = arith.constant 0 : i32
      %differs = arith.cmpi ne, %a, %zero : i32
      mid.yield %differs : i1
    }
    mid.assert %holds, "it passed zero" : tensor<5xi1> // FAILS
    %next = mid.map %n : tensor<5xi32> -> tensor<5xi32> {
    ^bb0(%a: i32):
      %one = arith.constant 1 : i32
      %sum = arith.addi %a, %one : i32
      mid.yield %sum : i32
    }
    mid.yield %next : tensor<5xi32>
  }
  return %x : tensor<5xi32>
}

//===----------------------------------------------------------------------===//
// Overflow
//===----------------------------------------------------------------------===//

!x = tensor<7x13xf16>
!row = tensor<1x13xf16>
!square = tensor<16x16xf16>

func.func @gemm(%a: tensor<27x100xf16>, %b: tensor<100x40xf16>) -> tensor<27x40xf16> {
  %y = mid.gemm %a, %b : tensor<27x100xf16>, tensor<100x40xf16> -> tensor<27x40xf16> // FAILS
  return %y : tensor<27x40xf16>
}

func.func @add(%x: !x, %y: !x) -> !x {
  %sum = mid.add %x, %y : !x, !x -> !x // FAILS
  return %sum : !x
}

// The second product needs zeros in the padding of the sum.
func.func @add_between(%x: tensor<1x24xf16>, %w: tensor<24x24xf16>) -> tensor<1x24xf16> {
  %h = mid.gemm %x, %w : tensor<1x24xf16>, tensor<24x24xf16> -> tensor<1x24xf16>
  %twice = mid.add %h, %h : tensor<1x24xf16>, tensor<1x24xf16> -> tensor<1x24xf16>
  %y = mid.gemm %twice, %w : tensor<1x24xf16>, tensor<24x24xf16> -> tensor<1x24xf16>
  return %y : tensor<1x24xf16>
}

func.func @bias_gelu(%x: !x, %bias: !row) -> !x {
  %y = mid.gelu %x, %bias : !x, !row -> !x // FAILS
  return %y : !x
}

func.func @layernorm(%x: !square, %scale: tensor<1x16xf16>, %shift: tensor<1x16xf16>) -> !square {
  %y = mid.layernorm %x, %scale, %shift epsilon 1.0e-5 // FAILS
      : !square, tensor<1x16xf16>, tensor<1x16xf16> -> !square
  return %y : !square
}

func.func @rms_norm(%x: !square, %scale: tensor<1x16xf16>) -> !square {
  %y = mid.rms_norm %x, %scale epsilon 1.0e-5 : !square, tensor<1x16xf16> // FAILS
  return %y : !square
}

// The maps of these two use the hardware's F16 steps, and its flag.
func.func @gated(%x: !square, %w: !square {mid.parameter}, %v: !square {mid.parameter}) -> !square {
  %gate = mid.gemm %x, %w : !square, !square -> !square
  %up = mid.gemm %x, %v : !square, !square -> !square
  %y = mid.map %gate, %up : !square, !square -> !square {
  ^bb0(%a: f16, %b: f16):
    %product = arith.mulf %a, %b : f16
    mid.yield %product : f16
  }
  return %y : !square
}

func.func @rotated(%x: !square, %w: !square, %table: tensor<16x16xf32>) -> !square {
  %q = mid.gemm %x, %w : !square, !square -> !square
  %turned = mid.map %q, %table : !square, tensor<16x16xf32> -> !square { // FAILS
  ^bb0(%a: f16, %b: f32):
    %wide = arith.extf %a : f16 to f32
    %product = arith.mulf %wide, %b : f32
    %rounded = arith.truncf %product : f32 to f16
    mid.yield %rounded : f16
  }
  %y = mid.gemm %turned, %w : !square, !square -> !square
  return %y : !square
}

func.func @masked(%q: !square, %k: !square, %mask: !square) -> !square {
  %scores = mid.gemm %q, %k : !square, !square -> !square
  %masked = mid.add %scores, %mask : !square, !square -> !square // FAILS
  %e, %sums = mid.softmax_exp %masked scale 1.0 : !square -> !square, tensor<16x2xf32>
  %y = mid.softmax_divide %e, %sums : !square, tensor<16x2xf32> -> !square
  return %y : !square
}

// Unlike a product, these scores might be infinite themselves.
func.func @masked_input(%scores: !square, %mask: !square) -> !square {
  %masked = mid.add %scores, %mask : !square, !square -> !square // FAILS
  %e, %sums = mid.softmax_exp %masked scale 1.0 : !square -> !square, tensor<16x2xf32>
  %y = mid.softmax_divide %e, %sums : !square, tensor<16x2xf32> -> !square
  return %y : !square
}

// Zeros in the padding would overflow.
func.func @quotient(%x: !x, %y: !x) -> !x {
  %z = mid.map %x, %y : !x, !x -> !x {
  ^bb0(%a: f16, %b: f16):
    %tiny = arith.constant 1.0e-7 : f16
    %one = arith.constant 1.0 : f16
    %top = arith.maximumf %a, %one : f16
    %bottom = arith.maximumf %b, %tiny : f16
    %q = arith.divf %top, %bottom : f16
    mid.yield %q : f16
  }
  return %z : !x
}

// The first product may overflow where the sum hides it.
func.func @chain(%x: !x, %y: !x) -> !x {
  %z = mid.map %x, %y : !x, !x -> !x {
  ^bb0(%a: f16, %b: f16):
    %square = arith.mulf %a, %a : f16
    %difference = arith.subf %square, %b : f16
    mid.yield %difference : f16
  }
  return %z : !x
}

// The exponential overflows where it is discarded.
func.func @elu(%x: !x) -> !x {
  %y = mid.map %x : !x -> !x {
  ^bb0(%a: f16):
    %zero = arith.constant 0.0 : f16
    %grown = math.expm1 %a : f16
    %positive = arith.cmpf ogt, %a, %zero : f16
    %chosen = arith.select %positive, %a, %grown : f16
    mid.yield %chosen : f16
  }
  return %y : !x
}

// F32's own overflow is the model's.
func.func @narrowed(%x: tensor<7x13xf32>) -> !x {
  %y = mid.map %x : tensor<7x13xf32> -> !x {
  ^bb0(%a: f32):
    %square = arith.mulf %a, %a : f32
    %half = arith.truncf %square : f32 to f16
    mid.yield %half : f16
  }
  return %y : !x
}

func.func @widened(%x: !x) -> tensor<7xf32> {
  %zero = arith.constant dense<0.0> : tensor<7xf16>
  %sums = linalg.reduce { arith.addf } ins(%x : !x) outs(%zero : tensor<7xf16>) dimensions = [1]
  %wide = arith.extf %sums : tensor<7xf16> to tensor<7xf32>
  %y = math.log %wide : tensor<7xf32>
  return %y : tensor<7xf32>
}

func.func @to_integer(%x: !x, %y: !x) -> tensor<7x13xi32> {
  %product = arith.mulf %x, %y : !x // FAILS
  %z = arith.fptosi %product : !x to tensor<7x13xi32>
  return %z : tensor<7x13xi32>
}

func.func @clamped_to_integer(%x: !x, %y: !x) -> tensor<7x13xi32> {
  %most = arith.constant dense<127.0> : !x
  %product = arith.mulf %x, %y : !x
  %is_above = arith.cmpf ogt, %product, %most : !x
  %clamped = arith.select %is_above, %most, %product : tensor<7x13xi1>, !x
  %z = arith.fptosi %clamped : !x to tensor<7x13xi32>
  return %z : tensor<7x13xi32>
}

func.func @compared(%x: !x, %y: !x) -> tensor<7x13xi1> {
  %product = arith.mulf %x, %y : !x // FAILS
  %z = arith.cmpf ogt, %product, %y : !x
  return %z : tensor<7x13xi1>
}

func.func @to_double(%x: !x, %y: !x) -> tensor<7x13xf64> {
  %product = arith.mulf %x, %y : !x // FAILS
  %wide = arith.extf %product : !x to tensor<7x13xf64>
  %z = arith.addf %wide, %wide : tensor<7x13xf64>
  return %z : tensor<7x13xf64>
}

func.func @from_double(%x: tensor<7x13xf64>) -> !x {
  %y = arith.truncf %x : tensor<7x13xf64> to !x
  return %y : !x
}

func.func @rounded_input(%x: tensor<7x13xf32>) -> !x {
  %y = arith.truncf %x : tensor<7x13xf32> to !x
  return %y : !x
}

func.func @pooled_product(%x: tensor<1x1x4x40xf32>, %scales: tensor<1x1x4xf32>)
    -> tensor<1x1x1x40xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x1x1x40xf32>
  %window = tensor.empty() : tensor<1x4xf32>
  %spread = linalg.broadcast ins(%scales : tensor<1x1x4xf32>) outs(%x : tensor<1x1x4x40xf32>)
      dimensions = [3]
  %scaled = arith.mulf %x, %spread : tensor<1x1x4x40xf32>
  %y = linalg.pooling_nhwc_sum ins(%scaled, %window : tensor<1x1x4x40xf32>, tensor<1x4xf32>)
      outs(%zero : tensor<1x1x1x40xf32>) -> tensor<1x1x1x40xf32>
  return %y : tensor<1x1x1x40xf32>
}

func.func @product_of_logarithms(%x: !square, %w: !square) -> !square {
  %logarithms = math.log %x : !square // FAILS
  %y = mid.gemm %logarithms, %w : !square, !square -> !square
  return %y : !square
}

func.func @product_of_clamped(%x: !square, %w: !square) -> !square {
  %zero = arith.constant dense<0.0> : !square
  %clamped = arith.maximumf %x, %zero : !square // FAILS
  %y = mid.gemm %clamped, %w : !square, !square -> !square
  return %y : !square
}

func.func @product_of_gathered(%table: !square {mid.parameter}, %at: tensor<16x1xi32>,
                               %w: !square) -> !square {
  %rows = mid.gather %table, %at : !square, tensor<16x1xi32> -> !square // FAILS
  %y = mid.gemm %rows, %w : !square, !square -> !square
  return %y : !square
}

func.func @product_of_pooled(%x: tensor<16x16x3xf16>, %w: !square) -> !square {
  %low = arith.constant dense<0xFC00> : !square
  %tops = linalg.reduce { arith.maximumf } ins(%x : tensor<16x16x3xf16>) outs(%low : !square) dimensions = [2]
  %y = mid.gemm %tops, %w : !square, !square -> !square
  return %y : !square
}

func.func @product_of_clamped_sum(%x: !square, %offset: !square, %w: !square) -> !square {
  %zero = arith.constant dense<0.0> : !square
  %product = mid.gemm %x, %w : !square, !square -> !square
  %sum = mid.add %product, %offset : !square, !square -> !square
  %clamped = arith.maximumf %sum, %zero : !square // FAILS
  %y = mid.gemm %clamped, %w : !square, !square -> !square
  return %y : !square
}

func.func @product_of_half(%x: tensor<16x32xf16>) -> !square {
  %left = tensor.extract_slice %x[0, 0] [16, 16] [1, 1] : tensor<16x32xf16> to !square
  %right = tensor.extract_slice %x[0, 16] [16, 16] [1, 1] : tensor<16x32xf16> to !square
  %square = mid.gemm %left, %left : !square, !square -> !square
  %y = arith.maximumf %square, %right : !square
  return %y : !square
}

func.func @logarithms_in_branch(%x: !square, %wanted: tensor<i1>) -> !square {
  %condition = tensor.extract %wanted[] : tensor<i1>
  %y = scf.if %condition -> !square {
    %logarithms = math.log %x : !square
    %square = mid.gemm %logarithms, %logarithms : !square, !square -> !square
    scf.yield %square : !square
  } else {
    scf.yield %x : !square
  }
  return %y : !square
}

func.func @layers(%x: !square, %a: !square {mid.parameter}, %b: !square {mid.parameter},
                  %c: !square {mid.parameter}, %d: !square {mid.parameter}) -> !square {
  %0 = mid.gemm %x, %a : !square, !square -> !square
  %1 = mid.gemm %0, %b : !square, !square -> !square
  %2 = mid.gemm %1, %c : !square, !square -> !square // FAILS
  %3 = mid.gemm %2, %d : !square, !square -> !square
  return %3 : !square
}

//===----------------------------------------------------------------------===//
// Indices and divisors
//===----------------------------------------------------------------------===//

func.func @shifted_index(%table: tensor<10xf32>, %at: tensor<5xi64>) -> tensor<5xf32> {
  %picked = tensor.generate {
  ^bb0(%i: index):
    %two = arith.constant 2 : index
    %given = tensor.extract %at[%i] : tensor<5xi64>
    %index = arith.index_cast %given : i64 to index
    %shifted = arith.addi %index, %two : index
    %value = tensor.extract %table[%shifted] : tensor<10xf32> // FAILS
    tensor.yield %value : f32
  } : tensor<5xf32>
  return %picked : tensor<5xf32>
}

// The host checks the indices that are read, and no others.
func.func @leading_indices(%table: tensor<10xf32>, %at: tensor<5xi64>) -> tensor<3xf32> {
  %picked = tensor.generate {
  ^bb0(%i: index):
    %given = tensor.extract %at[%i] : tensor<5xi64>
    %index = arith.index_cast %given : i64 to index
    %value = tensor.extract %table[%index] : tensor<10xf32>
    tensor.yield %value : f32
  } : tensor<3xf32>
  return %picked : tensor<3xf32>
}

func.func @discarded_element(%table: tensor<10xf32>, %at: tensor<5xi64>) -> tensor<5xf32> {
  %picked = tensor.generate {
  ^bb0(%i: index):
    %zero = arith.constant 0 : i64
    %fill = arith.constant -1.0 : f32
    %given = tensor.extract %at[%i] : tensor<5xi64>
    %index = arith.index_cast %given : i64 to index
    %value = tensor.extract %table[%index] : tensor<10xf32> // FAILS
    %is_padding = arith.cmpi slt, %given, %zero : i64
    %chosen = arith.select %is_padding, %fill, %value : f32
    tensor.yield %chosen : f32
  } : tensor<5xf32>
  return %picked : tensor<5xf32>
}

func.func @splat_table(%at: tensor<5xi64>) -> tensor<5xf32> {
  %table = arith.constant dense<2.0> : tensor<10xf32>
  %picked = tensor.generate {
  ^bb0(%i: index):
    %given = tensor.extract %at[%i] : tensor<5xi64>
    %index = arith.index_cast %given : i64 to index
    %value = tensor.extract %table[%index] : tensor<10xf32>
    tensor.yield %value : f32
  } : tensor<5xf32>
  return %picked : tensor<5xf32>
}

func.func @slice_in_branch(%x: tensor<10xf32>, %at: tensor<i32>, %wanted: tensor<i1>)
    -> tensor<3xf32> {
  %given = tensor.extract %at[] : tensor<i32>
  %offset = arith.index_cast %given : i32 to index
  %condition = tensor.extract %wanted[] : tensor<i1>
  %y = scf.if %condition -> tensor<3xf32> {
    %part = tensor.extract_slice %x[%offset] [3] [2] : tensor<10xf32> to tensor<3xf32> // FAILS
    scf.yield %part : tensor<3xf32>
  } else {
    %zeros = arith.constant dense<0.0> : tensor<3xf32>
    scf.yield %zeros : tensor<3xf32>
  }
  return %y : tensor<3xf32>
}

func.func @remainder(%x: tensor<7x3xi16>, %y: tensor<7x3xi16>) -> tensor<7x3xi16> {
  %z = mid.map %x, %y : tensor<7x3xi16>, tensor<7x3xi16> -> tensor<7x3xi16> { // FAILS
  ^bb0(%a: i16, %b: i16):
    %rest = arith.remsi %a, %b : i16
    mid.yield %rest : i16
  }
  return %z : tensor<7x3xi16>
}

func.func @discarded_quotient(%x: tensor<3x4xi32>, %by: tensor<4xi32>) -> tensor<3x4xi32> {
  %zero = arith.constant dense<0> : tensor<3x4xi32>
  %hundred = arith.constant dense<100> : tensor<3x4xi32>
  %rows = linalg.broadcast ins(%by : tensor<4xi32>) outs(%x : tensor<3x4xi32>) dimensions = [0]
  %quotient = arith.divsi %hundred, %rows : tensor<3x4xi32>
  %is_zero = arith.cmpi eq, %rows, %zero : tensor<3x4xi32>
  %y = arith.select %is_zero, %x, %quotient : tensor<3x4xi1>, tensor<3x4xi32>
  return %y : tensor<3x4xi32>
}

// The divisor is what the earlier steps have left.
func.func @division_by_state(%x: tensor<3x4xi32>) -> tensor<3xi32> {
  %start = arith.constant dense<7> : tensor<3xi32>
  %y = linalg.reduce ins(%x : tensor<3x4xi32>) outs(%start : tensor<3xi32>) dimensions = [1]
    (%element: i32, %state: i32) {
      %next = arith.divsi %element, %state : i32
      linalg.yield %next : i32
    }
  return %y : tensor<3xi32>
}

func.func @guarded_step(%x: tensor<3x4xi32>) -> tensor<3xi32> {
  %start = arith.constant dense<1000> : tensor<3xi32>
  %y = linalg.reduce ins(%x : tensor<3x4xi32>) outs(%start : tensor<3xi32>) dimensions = [1]
    (%element: i32, %state: i32) {
      %zero = arith.constant 0 : i32
      %is_zero = arith.cmpi eq, %element, %zero : i32
      %quotient = arith.divsi %state, %element : i32
      %next = arith.select %is_zero, %state, %quotient : i32
      linalg.yield %next : i32
    }
  return %y : tensor<3xi32>
}

func.func @division_in_scan(%x: tensor<4x3xi32>) -> tensor<4x3xi32> {
  %y = mid.scan %x along 0 : tensor<4x3xi32> {
  ^bb0(%state: i32, %element: i32):
    %next = arith.divsi %element, %state : i32
    mid.yield %next : i32
  }
  return %y : tensor<4x3xi32>
}

func.func @division_in_scatter(%x: tensor<4xi32>, %by: tensor<3xi32>, %at: tensor<3xi64>)
    -> tensor<4xi32> {
  %y = mid.scatter %by into %x[%at] : (tensor<3xi32>, tensor<4xi32>, tensor<3xi64>) -> tensor<4xi32> {
  ^bb0(%held: i32, %update: i32):
    %next = arith.divsi %update, %held : i32 // FAILS
    mid.yield %next : i32
  }
  return %y : tensor<4xi32>
}

func.func @division_in_sort(%x: tensor<5xi32>) -> tensor<5xi32> {
  %y = mid.sort %x along 0 : tensor<5xi32> {
  ^bb0(%a: i32, %b: i32):
    %hundred = arith.constant 100 : i32
    %left = arith.remsi %hundred, %a : i32
    %right = arith.remsi %hundred, %b : i32
    %first = arith.cmpi slt, %left, %right : i32
    mid.yield %first : i1
  }
  return %y : tensor<5xi32>
}

func.func @division_in_loop(%x: tensor<4xi32>, %by: tensor<4xi32>, %wanted: tensor<i1>)
    -> tensor<4xi32> {
  %first = tensor.extract %wanted[] : tensor<i1>
  %y = scf.while (%goes_on = %first, %sum = %x) : (i1, tensor<4xi32>) -> tensor<4xi32> {
    scf.condition(%goes_on) %sum : tensor<4xi32>
  } do {
  ^bb0(%sum: tensor<4xi32>):
    %quotient = arith.divsi %x, %by : tensor<4xi32> // FAILS
    %next = arith.addi %sum, %quotient : tensor<4xi32>
    %head = arith.constant 0 : index
    %limit = arith.constant 10 : i32
    %reached = tensor.extract %next[%head] : tensor<4xi32>
    %is_below = arith.cmpi slt, %reached, %limit : i32
    scf.yield %is_below, %next : i1, tensor<4xi32>
  }
  return %y : tensor<4xi32>
}

func.func @mid_in_branch(%x: tensor<2x4xi32>, %holds: tensor<4xi1>, %wanted: tensor<i1>)
    -> tensor<2x4xi32> {
  %condition = tensor.extract %wanted[] : tensor<i1>
  %y = scf.if %condition -> tensor<2x4xi32> {
    mid.assert %holds, "all must hold" : tensor<4xi1>
    %ones = mid.map %x : tensor<2x4xi32> -> tensor<2x4xi32> {
    ^bb0(%a: i32):
      %quotient = arith.divsi %a, %a : i32
      mid.yield %quotient : i32
    }
    scf.yield %ones : tensor<2x4xi32>
  } else {
    scf.yield %x : tensor<2x4xi32>
  }
  return %y : tensor<2x4xi32>
}

func.func @product_in_branch(%x: tensor<8x8xf16>, %wanted: tensor<i1>) -> tensor<8x8xf16> {
  %zero = arith.constant dense<0.0> : tensor<8x8xf16>
  %condition = tensor.extract %wanted[] : tensor<i1>
  %y = scf.if %condition -> tensor<8x8xf16> {
    %square = linalg.matmul ins(%x, %x : tensor<8x8xf16>, tensor<8x8xf16>) // FAILS
        outs(%zero : tensor<8x8xf16>) -> tensor<8x8xf16>
    scf.yield %square : tensor<8x8xf16>
  } else {
    scf.yield %x : tensor<8x8xf16>
  }
  return %y : tensor<8x8xf16>
}
