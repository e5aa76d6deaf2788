// RUN: tile-opt %s --split-input-file --verify-diagnostics --convert-mid-to-exchange | FileCheck %s

!x = tensor<8x60xf16, #mid.layout<[[4, 4], [32, 28]], left 16, tiles [2, 1], pad [1, 16] zero>>
!home = tensor<60x32xf16, #mid.layout<[[32, 28], [32]], weight 16, tiles [1, 0], pad [16, 16] zero, spread 2 by 2>>
!w = tensor<60x32xf16, #mid.layout<[[32, 28], [32]], weight 16, tiles [1, 0], pad [16, 16] zero, copies 2 by 2>>
!parts = tensor<2x8x32xf16, #mid.layout<[[1, 1], [4, 4], [32]], left 16, tiles [1, 2, 0], pad [1, 1, 16] undefined>>
!y = tensor<8x32xf16, #mid.layout<[[4, 4], [16, 16]], left 16, tiles [2, 1], pad [1, 16] undefined>>

// CHECK-LABEL: worker.kernel @gemm_f16_0 "gemm_f16"
// CHECK:       worker.kernel @reduce_f16_0
// CHECK:       mid.nest
// CHECK-LABEL: func @gemm()
// CHECK:       exchange.bind input 0 "arg0"
// CHECK:       exchange.bind parameter 1 "w"
// CHECK:       } holds tensor<60x32xf16, #layout{{[0-9]*}}>
// CHECK:       exchange.phase "w"
// CHECK-NEXT:    256 words from 0 %{{.*}} to 0, 2 %
// CHECK:       tiles 0-3: @gemm_f16_0(%{{.*}} size 256, %{{.*}} size 256, %{{.*}} size 2048)
// CHECK-SAME:  } uses ["arg0", "w"] grids [3]
// CHECK:       exchange.phase "reduce"
// CHECK-NEXT:    32 words from 1 %{{.*}} to 0 %
// Each owner adds to its own partial sum where that lies.
// CHECK:       tiles 1, 3: @reduce_f16_0(%{{.*}} size 128, %{{.*}} + 128 size 128,
// CHECK:       exchange.bind output 0
// CHECK:       exchange.bind input 2 "arg2" : tensor<1xf32>{{$}}
func.func @gemm(%a: tensor<8x60xf16>, %b: tensor<60x32xf16> {mid.parameter, mid.name = "w"},
                %unused: tensor<1xf32>) -> tensor<8x32xf16> {
  %x = mid.upload %a : tensor<8x60xf16> -> !x
  %home = mid.upload %b : tensor<60x32xf16> -> !home
  %w = mid.relayout %home : !home -> !w
  %parts = mid.partial_gemm %x, %w interleaved {mid.gemm_numbers = array<i64: 3>} : !x, !w -> !parts
  %y = mid.reduce_scatter %parts : !parts -> !y
  %result = mid.download %y : !y -> tensor<8x32xf16>
  return %result : tensor<8x32xf16>
}

// -----

// Each head takes columns from both sides of a shard boundary.
!matrix = tensor<2x12xf16, #mid.layout<[[2], [6, 6]], row_major, tiles [0, 1]>>
!heads = tensor<3x2x4xf16, #mid.layout<[[3 * 1], [2], [4]], row_major, tiles [1, 0, 0], first 2>>

// CHECK-LABEL: func @rank_three_view
// CHECK:       1 words from 0 %{{.*}} + 8 to 3 %{{[a-z0-9_]*$}}
// CHECK-NEXT:  1 words from 1 %{{[a-z0-9_]*}} to 3 %{{.*}} + 4
// CHECK-NEXT:  1 words from 0 %{{.*}} + 20 to 3 %{{.*}} + 8
// CHECK-NEXT:  1 words from 1 %{{.*}} + 12 to 3 %{{.*}} + 12
func.func @rank_three_view(%a: tensor<2x12xf16>) {
  %x = mid.upload %a : tensor<2x12xf16> -> !matrix
  %y = mid.relayout %x through <[2, 12] to [3, 2, 4] at (h, r, i) -> (r, 4 * h + i)> : !matrix -> !heads
  return
}

// -----

!here = tensor<2x2xf16, #mid.layout<[[2], [2]], row_major, tiles [0, 0]>>
!there = tensor<2x2xf16, #mid.layout<[[2], [2]], row_major, tiles [0, 0], first 1>>
!flat = tensor<4xf16, #mid.layout<[[4]], row_major, tiles [0]>>

// A reshape in place takes no step. A transpose splits words, so it is staged.
// CHECK-LABEL: func @words
// CHECK:       exchange.bind
// CHECK-NOT:   exchange.call
// CHECK:       2 words from 0
// CHECK:       tiles 1: @copy_0(
func.func @words(%a: tensor<4xf16>) {
  %flat = mid.upload %a : tensor<4xf16> -> !flat
  %x = mid.relayout %flat through <[4] to [2, 2]> : !flat -> !here
  %y = mid.relayout %x through <[2, 2] to [2, 2] at (i, j) -> (j, i)> : !here -> !there
  return
}

// -----

!v = tensor<64xf16, #mid.layout<[[64]], row_major, tiles [0]>>

// The body's last op writes the carried buffer itself.
// CHECK-LABEL: func @repeat
// CHECK:       exchange.bind parameter 1 {{.*}} first 0 count 1
// CHECK:       exchange.bind parameter 2 {{.*}} first 1 count 1
// CHECK:       @copy_0(%[[CARRIED:[a-z0-9_]*]] size
// CHECK:       exchange.repeat 2
// CHECK:       @gelu_f16_0(%[[CARRIED]] size
// CHECK-NOT:   copy
// CHECK:       return
func.func @repeat(%a: tensor<64xf16>, %b: tensor<64xf16> {mid.parameter}, %c: tensor<64xf16> {mid.parameter}) {
  %x = mid.upload %a : tensor<64xf16> -> !v
  %stack = mid.stack %b, %c : tensor<64xf16> -> tensor<2x64xf16>
  %biases = mid.upload %stack members 2 : tensor<2x64xf16> -> !v
  %y = mid.repeat 2 carried(%h = %x : !v) {
    %bias = mid.member %biases : !v
    %sum = mid.add %h, %bias : !v, !v -> !v
    %next = mid.gelu %sum : !v -> !v
    mid.yield %next : !v
  }
  return
}

// -----

!column = tensor<20x1xf16, #mid.layout<[[20], [1]], row_major, tiles [0, 0], pad [1, 4] undefined>>

// A map runs over the padding of a single column, in its operand as in its result.
// CHECK-LABEL: func @padded_column
// CHECK:       @map_0(%{{.*}} size 160, %{{.*}} size 160)
func.func @padded_column(%a: tensor<20x1xf16>) {
  %x = mid.upload %a : tensor<20x1xf16> -> !column
  %y = mid.map %x : !column -> !column {
  ^bb0(%v: f16):
    %negated = arith.negf %v : f16
    mid.yield %negated : f16
  }
  return
}

// -----

!x = tensor<2x64xf16, #mid.layout<[[2], [64]], row_major, tiles [0, 0]>>
!row = tensor<1x64xf16, #mid.layout<[[1], [64]], row_major, tiles [0, 0]>>
!long = tensor<2x128xf16, #mid.layout<[[2], [128]], row_major, tiles [0, 0]>>

// Functions and sizes share a kernel. A layernorm's moments pass through scratch.
// CHECK-LABEL: worker.kernel @gelu_f16_0
// CHECK-NOT:   worker.kernel @gelu
// CHECK-LABEL: func @first
// CHECK:       @gelu_f16_0(
// CHECK:       @moments_f16_0(%[[SCRATCH:[0-9]+]] size
// CHECK:       @layernorm_f16_0({{.*}}, %[[SCRATCH]] size 8, %[[SCRATCH]] + 8 size 8)
// CHECK-LABEL: func @second
// CHECK:       @gelu_f16_0(
func.func @first(%a: tensor<2x64xf16>, %b: tensor<1x64xf16>) {
  %x = mid.upload %a : tensor<2x64xf16> -> !x
  %row = mid.upload %b : tensor<1x64xf16> -> !row
  %h = mid.gelu %x : !x -> !x
  %y = mid.layernorm %h, %row, %row epsilon 1.0e-6 : !x, !row, !row -> !x
  return
}
func.func @second(%a: tensor<2x128xf16>) {
  %x = mid.upload %a : tensor<2x128xf16> -> !long
  %y = mid.gelu %x : !long -> !long
  return
}

// -----

func.func @unplanned(%a: tensor<4xf16>) {
  // expected-error@+1 {{is not planned; run mid-select-grids first}}
  %y = mid.gelu %a : tensor<4xf16> -> tensor<4xf16>
  return
}

// -----

!here = tensor<4xf16, #mid.layout<[[4]], row_major, tiles [0]>>
!there = tensor<4xf16, #mid.layout<[[4]], row_major, tiles [0], first 1>>
func.func @apart(%a: tensor<4xf16>) {
  %x = mid.upload %a : tensor<4xf16> -> !here
  // expected-error@+1 {{has layouts that do not suit its kernel}}
  %y = mid.gelu %x : !here -> !there
  return
}

// -----

module attributes {mid.tiles = 1} {
  func.func @too_few_tiles(%a: tensor<4xf16>) {
    // expected-error@+1 {{the layout does not fit on 1 tiles}}
    %x = mid.upload %a : tensor<4xf16> -> tensor<4xf16, #mid.layout<[[2, 2]], row_major, tiles [1]>>
    return
  }
}

// -----

func.func @no_download(%a: tensor<4xf16>) -> tensor<4xf16> {
  // expected-error@+1 {{must return the results of mid.download}}
  return %a : tensor<4xf16>
}

// -----

!v = tensor<4xf16, #mid.layout<[[4]], row_major, tiles [0]>>
func.func @member_outside(%a: tensor<2x4xf16> {mid.parameter}) {
  %all = mid.upload %a members 2 : tensor<2x4xf16> -> !v
  // expected-error@+1 {{must be in a repeat with an iteration per member}}
  %one = mid.member %all : !v
  return
}

// -----

!v = tensor<4xf16, #mid.layout<[[4]], row_major, tiles [0]>>
// CHECK-LABEL: @input_sequence
// CHECK: exchange.buffer input members 2
func.func @input_sequence(%a: tensor<2x4xf16>) {
  %all = mid.upload %a members 2 : tensor<2x4xf16> -> !v
  return
}

// -----

!flag = tensor<1xi1, #mid.layout<[[1]], row_major, tiles [0]>>

// CHECK-LABEL: @conditional
// CHECK: exchange.phase "condition"
// CHECK: exchange.repeat 9 while
// CHECK: exchange.phase "condition"
module attributes {mid.tiles = 4} {
  func.func @conditional(%a: tensor<1xi1>) {
    %first = mid.upload %a : tensor<1xi1> -> !flag
    %last = mid.repeat 9 conditional carried(%more = %first : !flag) {
      mid.yield %more : !flag
    }
    return
  }
}

// -----

func.func @whole_stack(%a: tensor<4xf16> {mid.parameter}) {
  %stack = mid.stack %a, %a : tensor<4xf16> -> tensor<2x4xf16>
  // expected-error@+1 {{can take a stack only as it is, as a sequence}}
  %all = mid.upload %stack : tensor<2x4xf16> -> tensor<2x4xf16, #mid.layout<[[2], [4]], row_major, tiles [0, 0]>>
  return
}

// -----

!v = tensor<4xf16, #mid.layout<[[4]], row_major, tiles [0]>>
func.func @late_upload(%a: tensor<4xf16>) {
  %x = mid.upload %a : tensor<4xf16> -> !v
  %y = mid.repeat 2 carried(%h = %x : !v) {
    // expected-error@+1 {{must be outside any repeat}}
    %again = mid.upload %a : tensor<4xf16> -> !v
    mid.yield %again : !v
  }
  return
}

// -----

!v = tensor<4xf16, #mid.layout<[[4]], row_major, tiles [0]>>
func.func @not_uploaded(%a: !v) -> tensor<4xf16> {
  // expected-error@+1 {{is not planned}}
  %y = mid.download %a : !v -> tensor<4xf16>
  return %y : tensor<4xf16>
}

// -----

func.func @to_integers(%a: tensor<4xf16>) {
  // expected-error@+1 {{can convert only between floating-point types}}
  %x = mid.upload %a : tensor<4xf16> -> tensor<4xi32, #mid.layout<[[4]], row_major, tiles [0]>>
  return
}
