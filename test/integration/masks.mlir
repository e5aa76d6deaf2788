// Attention in F16 gives what the model gives, under masks that F16 cannot hold
// and for rows in which every key is hidden.

// DEFINE: %{compile} = tile-compile %s --tiles 4 -o model.ipuexe --entry
// DEFINE: %{run} = tile-run model.ipuexe --output y.npy --input q.npy k.npy v.npy
// DEFINE: %{expect} = %python %S/Inputs/masks.py
// RUN: rm -rf %t && mkdir %t && cd %t && %{expect} write

// RUN: %{compile} keys --precision=f16
// RUN: %{run} lowest.npy && %{expect} lowest
// RUN: %{run} billion.npy && %{expect} billion
// RUN: %{run} infinite.npy && %{expect} infinite
// RUN: %{run} offset.npy && %{expect} offset
// RUN: %{run} graded.npy && %{expect} graded
// RUN: %{run} coarse.npy && %{expect} coarse

// RUN: %{compile} guarded_keys --precision=f16
// RUN: %{run} lowest.npy && %{expect} lowest guarded
// RUN: %{run} infinite.npy && %{expect} infinite guarded

// Calibration evaluates the hidden rows too.
// RUN: %{compile} guarded_keys --precision=fp8 --calibrate=sample.npz | FileCheck %s
// RUN: %{run} infinite.npy && %{expect} infinite guarded fp8
// CHECK: 1 of 2 GEMMs are in FP8

// RUN: %{compile} causal_keys --precision=f16
// RUN: %{run} lowest.npy && %{expect} lowest causal guarded
// RUN: %{run} infinite.npy && %{expect} infinite causal guarded

// RUN: %{compile} replaced --precision=f16
// RUN: %{run} lowest.npy && %{expect} lowest replaced guarded
// RUN: %{run} infinite.npy && %{expect} infinite replaced guarded

// RUN: %{compile} half
// RUN: %{run} half.npy && %{expect} half
// RUN: %{run} infinite.npy && %{expect} infinite half

!x = tensor<3x16x16xf32>
!half = tensor<3x16x16xf16>
!flags = tensor<3x16x16xi1>
!keys = tensor<3x16xf32>

func.func private @product(%a: !x, %b: !x) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %y = linalg.batch_matmul ins(%a, %b : !x, !x) outs(%zero : !x) -> !x
  return %y : !x
}

func.func private @masked_scores(%q: !x, %k: !x, %addend: !keys) -> !x {
  %scale = arith.constant dense<0.25> : !x
  %mask = linalg.broadcast ins(%addend : !keys) outs(%q : !x) dimensions = [1]
  %product = call @product(%q, %k) : (!x, !x) -> !x
  %scores = math.fma %product, %scale, %mask : !x
  return %scores : !x
}

// As PyTorch writes it, with zeros for a row of -inf.
func.func private @attend_guarded(%scores: !x, %v: !x) -> !x {
  %lowest = arith.constant dense<0xFF800000> : !x
  %zero = arith.constant dense<0.0> : !x
  %true = arith.constant dense<true> : tensor<3x16xi1>
  %p = linalg.softmax dimension(2) ins(%scores : !x) outs(%zero : !x) -> !x
  %hidden = arith.cmpf oeq, %scores, %lowest : !x
  %all = linalg.reduce { arith.andi } ins(%hidden : !flags) outs(%true : tensor<3x16xi1>) dimensions = [2]
  %rows = linalg.broadcast ins(%all : tensor<3x16xi1>) outs(%hidden : !flags) dimensions = [2]
  %safe = arith.select %rows, %zero, %p : !flags, !x
  %y = call @product(%safe, %v) : (!x, !x) -> !x
  return %y : !x
}

func.func @keys(%q: !x, %k: !x, %v: !x, %addend: !keys) -> !x {
  %scores = call @masked_scores(%q, %k, %addend) : (!x, !x, !keys) -> !x
  %p = linalg.softmax dimension(2) ins(%scores : !x) outs(%q : !x) -> !x
  %y = call @product(%p, %v) : (!x, !x) -> !x
  return %y : !x
}

func.func @guarded_keys(%q: !x, %k: !x, %v: !x, %addend: !keys) -> !x {
  %scores = call @masked_scores(%q, %k, %addend) : (!x, !x, !keys) -> !x
  %y = call @attend_guarded(%scores, %v) : (!x, !x) -> !x
  return %y : !x
}

func.func @causal_keys(%q: !x, %k: !x, %v: !x, %addend: !keys) -> !x {
  %lowest = arith.constant dense<0xFF800000> : !x
  %is_past = tensor.generate {
  ^bb0(%sequence: index, %query: index, %key: index):
    %flag = arith.cmpi sle, %key, %query : index
    tensor.yield %flag : i1
  } : !flags
  %padded = call @masked_scores(%q, %k, %addend) : (!x, !x, !keys) -> !x
  %scores = arith.select %is_past, %padded, %lowest : !flags, !x
  %y = call @attend_guarded(%scores, %v) : (!x, !x) -> !x
  return %y : !x
}

// The last addend replaces the scores of the hidden keys.
func.func @replaced(%q: !x, %k: !x, %v: !x, %addend: !keys) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %scale = arith.constant dense<0.25> : !x
  %last = tensor.extract_slice %addend[2, 15] [1, 1] [1, 1] : !keys to tensor<f32>
  %fill = linalg.broadcast ins(%last : tensor<f32>) outs(%q : !x) dimensions = [0, 1, 2]
  %mask = linalg.broadcast ins(%addend : !keys) outs(%q : !x) dimensions = [1]
  %hidden = arith.cmpf olt, %mask, %zero : !x
  %product = call @product(%q, %k) : (!x, !x) -> !x
  %scaled = arith.mulf %product, %scale : !x
  %scores = arith.select %hidden, %fill, %scaled : !flags, !x
  %y = call @attend_guarded(%scores, %v) : (!x, !x) -> !x
  return %y : !x
}

// The model's own F16 add rounds the scores under its mask away.
func.func @half(%q: !x, %k: !x, %v: !x, %addend: !keys) -> !x {
  %zero = arith.constant dense<0.0> : !half
  %scale = arith.constant dense<0.25> : !half
  %queries = arith.truncf %q : !x to !half
  %keys = arith.truncf %k : !x to !half
  %row = arith.truncf %addend : !keys to tensor<3x16xf16>
  %mask = linalg.broadcast ins(%row : tensor<3x16xf16>) outs(%zero : !half) dimensions = [1]
  %product = linalg.batch_matmul ins(%queries, %keys : !half, !half) outs(%zero : !half) -> !half
  %scaled = arith.mulf %product, %scale : !half
  %scores = arith.addf %scaled, %mask : !half
  %p = linalg.softmax dimension(2) ins(%scores : !half) outs(%zero : !half) -> !half
  %wide = arith.extf %p : !half to !x
  %y = call @product(%wide, %v) : (!x, !x) -> !x
  return %y : !x
}
