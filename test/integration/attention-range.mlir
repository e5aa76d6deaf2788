// Attention is finite and accurate wherever the model as written is.

// DEFINE: %{entry} =
// DEFINE: %{precision} =
// DEFINE: %{data} =
// DEFINE: %{check} = tile-compile %s --entry %{entry} --tiles 4 %{precision} -o %t.ipuexe > %t.log \
// DEFINE:   && tile-run %t.ipuexe --check %s --entry %{entry} --weights %t/%{data}.npz
// RUN: rm -rf %t && mkdir %t && %python %S/Inputs/attention_range.py %t

// The values' plain sum overflows F16, or a 512th of each is subnormal.
// REDEFINE: %{entry} = many_keys
// REDEFINE: %{data} = large_values
// RUN: %{check}
// REDEFINE: %{data} = small_values
// RUN: %{check}

// The only FP8 scales that hold these values would overflow the product.
// REDEFINE: %{data} = large_values
// REDEFINE: %{precision} = --precision=fp8 --fp8-scale=2
// RUN: %{check} --tolerance 0.01
// REDEFINE: %{precision} = --precision=fp8 --calibrate %t/large_values.npz
// RUN: %{check} --tolerance 0.01

// REDEFINE: %{data} = plain_values
// REDEFINE: %{precision} = --precision=fp8 --calibrate %t/plain_values.npz
// RUN: %{check} --tolerance 0.06 && FileCheck %s < %t.log
// CHECK: 1 of 1 GEMMs are in FP8

// REDEFINE: %{precision} = --precision=f16
// REDEFINE: %{entry} = prescaled
// REDEFINE: %{data} = large_product
// RUN: %{check}
// REDEFINE: %{entry} = hidden_key
// REDEFINE: %{data} = large_hidden_score
// RUN: %{check}

// Rounded weights can add up to more than 1, and the largest values still pass.
// REDEFINE: %{precision} = --grid 1x1x1+streamed --grid auto
// REDEFINE: %{entry} = streamed
// REDEFINE: %{data} = largest_values
// RUN: %{check}
// REDEFINE: %{precision} = --grid 1x4x1+streamed --grid auto
// RUN: %{check}

!scores = tensor<8x512xf16>
!values = tensor<512x8xf16>
!mixed = tensor<8x8xf16>
!x = tensor<8x8xf32>

func.func @many_keys(%scores: !scores, %v: !values) -> !mixed {
  %zero = arith.constant dense<0.0> : !mixed
  %p = linalg.softmax dimension(1) ins(%scores : !scores) outs(%scores : !scores) -> !scores
  %y = linalg.matmul ins(%p, %v : !scores, !values) outs(%zero : !mixed) -> !mixed
  return %y : !mixed
}

func.func @streamed(%q: !mixed, %k: !scores, %v: !values) -> !mixed {
  %zero = arith.constant dense<0.0> : !scores
  %scores = linalg.matmul ins(%q, %k : !mixed, !scores) outs(%zero : !scores) -> !scores
  %y = call @many_keys(%scores, %v) : (!scores, !values) -> !mixed
  return %y : !mixed
}

func.func @prescaled(%q: !x, %k: !x) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %scale = arith.constant dense<0.125> : !x
  %scaled = arith.mulf %q, %scale : !x
  %scores = linalg.matmul ins(%scaled, %k : !x, !x) outs(%zero : !x) -> !x
  %p = linalg.softmax dimension(1) ins(%scores : !x) outs(%q : !x) -> !x
  return %p : !x
}

func.func @hidden_key(%x: !x, %addend: tensor<8xf32>) -> !x {
  %mask = linalg.broadcast ins(%addend : tensor<8xf32>) outs(%x : !x) dimensions = [0]
  %scores = arith.addf %x, %mask : !x
  %p = linalg.softmax dimension(1) ins(%scores : !x) outs(%x : !x) -> !x
  return %p : !x
}
