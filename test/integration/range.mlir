// Values that are in range in the model stay in range on the card.

// DEFINE: %{entry} =
// DEFINE: %{precision} = --precision=f16
// DEFINE: %{check} = tile-compile %s --entry %{entry} --tiles 4 %{precision} -o %t.ipuexe \
// DEFINE:   && tile-run %t.ipuexe --random-inputs --check %s --entry %{entry}

// REDEFINE: %{entry} = offset
// RUN: %{check}
// REDEFINE: %{entry} = two_masks
// RUN: %{check}
// REDEFINE: %{entry} = many_keys
// RUN: %{check}
// REDEFINE: %{entry} = sum_into_gemm
// RUN: %{check}
// REDEFINE: %{entry} = squares
// RUN: %{check}

// REDEFINE: %{precision} =
// REDEFINE: %{entry} = signed_zero
// RUN: %{check}
// REDEFINE: %{entry} = clamped_sum
// RUN: %{check}

// Narrowed, this product overflows. No figures of a pass come before the error.
// REDEFINE: %{precision} = --precision=f16
// REDEFINE: %{entry} = overflow
// RUN: tile-compile %s --entry %{entry} --tiles 4 %{precision} -o %t.ipuexe
// RUN: not tile-run %t.ipuexe --random-inputs --check %s --entry %{entry} 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=cosine
// CHECK: range.mlir:{{.*}}: F16 overflow

!x = tensor<8x8xf32>
!long = tensor<8x2048xf32>
!tall = tensor<2048x8xf32>

func.func @offset(%x: !x) -> !x {
  %offset = arith.constant dense<5000.0> : !x
  %scores = arith.addf %x, %offset : !x
  %p = linalg.softmax dimension(1) ins(%scores : !x) outs(%x : !x) -> !x
  return %p : !x
}

// The keys under the smaller mask share all of the weight.
func.func @two_masks(%x: !x) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %low = arith.constant dense<-1.0e9> : !x
  %lowest = arith.constant dense<-3.4e38> : !x
  %kept = arith.cmpf ogt, %x, %zero : !x
  %scores = arith.select %kept, %low, %lowest : tensor<8x8xi1>, !x
  %p = linalg.softmax dimension(1) ins(%scores : !x) outs(%x : !x) -> !x
  return %p : !x
}

func.func @many_keys(%x: !long) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %small = arith.constant dense<0.01> : !long
  %values = arith.constant dense<40.0> : !tall
  %scores = arith.mulf %x, %small : !long
  %p = linalg.softmax dimension(1) ins(%scores : !long) outs(%x : !long) -> !long
  %y = linalg.matmul ins(%p, %values : !long, !tall) outs(%zero : !x) -> !x
  return %y : !x
}

func.func @sum_into_gemm(%x: tensor<8x8x64xf32>, %w: !x, %bias: !x) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %large = arith.constant dense<2000.0> : tensor<8x8x64xf32>
  %terms = arith.addf %x, %large : tensor<8x8x64xf32>
  %sums = linalg.reduce { arith.addf } ins(%terms : tensor<8x8x64xf32>) outs(%zero : !x) dimensions = [2]
  %y = linalg.matmul ins(%sums, %w : !x, !x) outs(%bias : !x) -> !x
  return %y : !x
}

func.func @squares(%x: !long) -> tensor<8x1xf32> {
  %zero = arith.constant dense<0.0> : tensor<8x1xf32>
  %ones = arith.constant dense<1.0> : tensor<2048x1xf32>
  %large = arith.constant dense<20.0> : !long
  %terms = arith.addf %x, %large : !long
  %squares = arith.mulf %terms, %terms : !long
  %y = linalg.matmul ins(%squares, %ones : !long, tensor<2048x1xf32>) outs(%zero : tensor<8x1xf32>) -> tensor<8x1xf32>
  return %y : tensor<8x1xf32>
}

// Adding +0 to a zero of either sign gives +0.
func.func @signed_zero(%x: !x) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %zeros = arith.mulf %x, %zero : !x
  %positive = arith.addf %zeros, %zero : !x
  %y = math.copysign %x, %positive : !x
  return %y : !x
}

// Both products fit F16, but their sum does not. A later clamp does not undo that.
!half = tensor<8x8xf16>
func.func @clamped_sum(%x: !half) -> !half {
  %zero = arith.constant dense<0.0> : !half
  %offset = arith.constant dense<100.0> : !half
  %some = arith.constant dense<50.0> : !half
  %more = arith.constant dense<60.0> : !half
  %most = arith.constant dense<64000.0> : !half
  %terms = arith.addf %x, %offset : !half
  %a = linalg.matmul ins(%terms, %some : !half, !half) outs(%zero : !half) -> !half
  %b = linalg.matmul ins(%terms, %more : !half, !half) outs(%zero : !half) -> !half
  %sum = arith.addf %a, %b : !half
  %y = arith.minimumf %sum, %most : !half
  return %y : !half
}

func.func @overflow(%x: !x) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %large = arith.constant dense<60000.0> : !x
  %terms = arith.addf %x, %large : !x
  %y = linalg.matmul ins(%terms, %large : !x, !x) outs(%zero : !x) -> !x
  return %y : !x
}
