// Models that strain one tile's room for code, or its interleaved memory.

// DEFINE: %{entry} =
// DEFINE: %{check} = tile-compile %s --entry %{entry} --tiles 1 -o %t.ipuexe \
// DEFINE:   && tile-run %t.ipuexe --random-inputs --check %s --entry %{entry}

// REDEFINE: %{entry} = sines
// RUN: %{check}
// REDEFINE: %{entry} = pendulum
// RUN: %{check}
// REDEFINE: %{entry} = halves
// RUN: %{check}
// REDEFINE: %{entry} = tall_product
// RUN: %{check}

!x = tensor<5x7xf32>
!half = tensor<5x7xf16>

// Loops that do not start at 0 are unrolled, here into more code than one
// kernel may have.
func.func @sines(%x: !x) -> !x {
  %one = arith.constant 1 : index
  %end = arith.constant 257 : index
  %y = scf.for %i = %one to %end step %one iter_args(%angle = %x) -> !x {
    %next = math.sin %angle : !x
    scf.yield %next : !x
  }
  return %y : !x
}

// Two values cross each cut of the chain.
func.func @pendulum(%x: !x, %v: !x) -> !x {
  %one = arith.constant 1 : index
  %end = arith.constant 201 : index
  %dt = arith.constant dense<0.01> : !x
  %y:2 = scf.for %i = %one to %end step %one iter_args(%angle = %x, %speed = %v) -> (!x, !x) {
    %force = math.sin %angle : !x
    %push = arith.mulf %force, %dt : !x
    %next_speed = arith.subf %speed, %push : !x
    %turn = arith.mulf %next_speed, %dt : !x
    %next_angle = arith.addf %angle, %turn : !x
    scf.yield %next_angle, %next_speed : !x, !x
  }
  return %y#0 : !x
}

// Keeping infinities makes even sums and products long in F16.
func.func @halves(%x: !half) -> !half {
  %one = arith.constant 1 : index
  %end = arith.constant 1025 : index
  %decay = arith.constant dense<0.5> : !half
  %y = scf.for %i = %one to %end step %one iter_args(%sum = %x) -> !half {
    %kept = arith.mulf %sum, %decay : !half
    %next = arith.addf %kept, %x : !half
    scf.yield %next : !half
  }
  return %y : !half
}

// It fits only swapped, and with the kernel's weights in ordinary memory.
!tall = tensor<2200x33xf32>
!weights = tensor<33x17xf32>
!product = tensor<2200x17xf32>
func.func @tall_product(%x: !tall, %w: !weights {mid.parameter}) -> !product {
  %zero = arith.constant dense<0.0> : !product
  %y = linalg.matmul ins(%x, %w : !tall, !weights) outs(%zero : !product) -> !product
  return %y : !product
}
