// Small models that have every op between them. Each gives a seed at every level.

func.func @product(%x: tensor<12x40xf32>, %w: tensor<40x32xf16> {mid.parameter}) -> tensor<12x32xf16> {
  %half = mid.cast %x : tensor<12x40xf32> -> tensor<12x40xf16>
  %bias = mid.constant "bias" = dense<0.5> : tensor<1x32xf16>
  %h = mid.gemm %half, %w : tensor<12x40xf16>, tensor<40x32xf16> -> tensor<12x32xf16>
  %y = mid.gelu %h, %bias : tensor<12x32xf16>, tensor<1x32xf16> -> tensor<12x32xf16>
  return %y : tensor<12x32xf16>
}

// -----

!x = tensor<8x64xf16>
!w = tensor<64x64xf16>
func.func @layers(%x: !x, %w0: !w {mid.parameter}, %w1: !w {mid.parameter}) -> !x {
  %stack = mid.stack %w0, %w1 : !w -> tensor<2x64x64xf16>
  %y = mid.repeat 2 carried(%h = %x : !x) iterated(%w = %stack : tensor<2x64x64xf16>) {
    %step = mid.gemm %h, %w fp8_scale -4 : !x, !w -> !x
    %next = mid.add %h, %step : !x, !x -> !x
    mid.yield %next : !x
  }
  return %y : !x
}

// -----

!x = tensor<2x6x16xf16>
!scores = tensor<2x6x6xf16>
func.func @attention(%x: !x) -> !x {
  %keys = mid.view %x <[2, 6, 16] to [2, 16, 6] at (h, c, r) -> (h, r, c)> : !x -> tensor<2x16x6xf16>
  %scores = mid.gemm %x, %keys : !x, tensor<2x16x6xf16> -> !scores
  %e, %sums = mid.softmax_exp %scores scale 0.25 : !scores -> !scores, tensor<2x6x2xf32>
  %mixed = mid.gemm %e, %x : !scores, !x -> !x
  %y = mid.softmax_divide %mixed, %sums : !x, tensor<2x6x2xf32> -> !x
  return %y : !x
}

// -----

!row = tensor<1x2048xf16>
func.func @norm(%x: !row, %scale: !row {mid.parameter}, %unused: tensor<3xbf16>) -> !row {
  %shift = mid.constant "elided" : !row
  %y = mid.layernorm %x, %scale, %shift epsilon 1.0e-6 : !row, !row, !row -> !row
  return %y : !row
}

// -----

func.func @general(%table: tensor<20x8xf32> {mid.parameter}, %ids: tensor<5x1xi32> {mid.index_bound = 20})
    -> (tensor<7x1xf32>, tensor<7x6xi1>) {
  %rows = mid.gather %table, %ids : tensor<20x8xf32>, tensor<5x1xi32> -> tensor<5x8xf32>
  %box = mid.view %rows <[5, 8] to [7, 6] at (r, c) -> (r - 1, 7 - c)> : tensor<5x8xf32> -> tensor<7x6xf32>
  %sums = mid.reduce [6] from [0.0 : f32] %box : tensor<7x6xf32> -> tensor<7x1xf32> {
  ^bb0(%a: f32, %total: f32):
    %next = arith.addf %total, %a : f32
    mid.yield %next : f32
  }
  %flags = mid.map %box, %sums : tensor<7x6xf32>, tensor<7x1xf32> -> tensor<7x6xi1> {
  ^bb0(%a: f32, %sum: f32):
    %column = mid.index 1
    %two = arith.constant 2 : i64
    %half = arith.divsi %column, %two : i64
    %real = arith.sitofp %half : i64 to f32
    %bent = math.powf %a, %real : f32
    %less = arith.cmpf olt, %bent, %sum : f32
    mid.yield %less : i1
  }
  return %sums, %flags : tensor<7x1xf32>, tensor<7x6xi1>
}
