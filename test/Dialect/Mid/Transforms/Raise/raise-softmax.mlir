// DEFINE: %{options} =
// DEFINE: %{prefix} =
// DEFINE: %{check} = tile-opt %s --mid-import='%{options}' --mid-flatten --mid-simplify --mid-raise \
// DEFINE:   --mid-simplify --remarks-filter-missed=mid-raise 2>&1 \
// DEFINE:   | FileCheck %s --check-prefix=%{prefix} --implicit-check-not='[Missed]' --implicit-check-not=mid.softmax

!x = tensor<4x8xf32>
!flags = tensor<4x8xi1>

// REDEFINE: %{options} = narrow entry=scaled
// REDEFINE: %{prefix} = SCALED
// RUN: %{check}
// SCALED: %[[Y:.*]] = mid.softmax %arg0 scale 2.500000e-01 : tensor<4x8xf32>
// SCALED-NEXT: return %[[Y]]
// REDEFINE: %{options} = entry=scaled
// REDEFINE: %{prefix} = SINGLE
// RUN: %{check}
// SINGLE: [Missed] softmax {{.*}}it is in f32
func.func @scaled(%x: !x) -> !x {
  %scale = arith.constant dense<4.0> : !x
  %scores = arith.divf %x, %scale : !x
  %p = linalg.softmax dimension(1) ins(%scores : !x) outs(%x : !x) -> !x
  return %p : !x
}

// In base 2, with no maximum, and with the reciprocal of the sum.
// REDEFINE: %{options} = entry=bare
// REDEFINE: %{prefix} = BARE
// RUN: %{check}
// BARE: mid.softmax %arg0 scale 0.693147182 : tensor<4x8xf16>
func.func @bare(%x: tensor<4x8xf16>) -> tensor<4x8xf16> {
  %zero = arith.constant dense<0.0> : tensor<4xf16>
  %one = arith.constant dense<1.0> : tensor<4xf16>
  %powers = math.exp2 %x : tensor<4x8xf16>
  %sums = linalg.reduce { arith.addf } ins(%powers : tensor<4x8xf16>) outs(%zero : tensor<4xf16>) dimensions = [1]
  %factors = arith.divf %one, %sums : tensor<4xf16>
  %spread = linalg.broadcast ins(%factors : tensor<4xf16>) outs(%x : tensor<4x8xf16>) dimensions = [1]
  %p = arith.mulf %spread, %powers : tensor<4x8xf16>
  return %p : tensor<4x8xf16>
}

// Zeros for each row in which all of `tested` is -inf, as PyTorch writes it.
func.func private @guard(%x: !x, %tested: !x) -> !x {
  %lowest = arith.constant dense<0xFF800000> : !x
  %zero = arith.constant dense<0.0> : !x
  %true = arith.constant dense<true> : tensor<4xi1>
  %p = linalg.softmax dimension(1) ins(%x : !x) outs(%x : !x) -> !x
  %hidden = arith.cmpf oeq, %tested, %lowest : !x
  %all = linalg.reduce { arith.andi } ins(%hidden : !flags) outs(%true : tensor<4xi1>) dimensions = [1]
  %rows = linalg.broadcast ins(%all : tensor<4xi1>) outs(%hidden : !flags) dimensions = [1]
  %safe = arith.select %rows, %zero, %p : !flags, !x
  return %safe : !x
}

// REDEFINE: %{options} = narrow entry=guarded
// REDEFINE: %{prefix} = GUARDED
// RUN: %{check}
// GUARDED: %[[Y:.*]] = mid.softmax %arg0 scale 1.000000e+00 guarded
// GUARDED-NEXT: return %[[Y]]
func.func @guarded(%x: !x) -> !x {
  %p = call @guard(%x, %x) : (!x, !x) -> !x
  return %p : !x
}

// The same guard once "all" is decomposed: no score of the row is another.
// REDEFINE: %{options} = narrow entry=negated_guard
// REDEFINE: %{prefix} = GUARDED
// RUN: %{check}
func.func @negated_guard(%x: !x) -> !x {
  %false = arith.constant dense<false> : tensor<4xi1>
  %p = call @guard_by_any(%x, %false) : (!x, tensor<4xi1>) -> !x
  return %p : !x
}

// This one zeroes the rows that show a score, and is no guard.
// REDEFINE: %{options} = narrow entry=inverted_guard
// REDEFINE: %{prefix} = FOREIGN
// RUN: %{check}
func.func @inverted_guard(%x: !x) -> !x {
  %true = arith.constant dense<true> : tensor<4xi1>
  %p = call @guard_by_any(%x, %true) : (!x, tensor<4xi1>) -> !x
  return %p : !x
}

func.func private @guard_by_any(%x: !x, %zeroed_if: tensor<4xi1>) -> !x {
  %lowest = arith.constant dense<0xFF800000> : !x
  %zero = arith.constant dense<0.0> : !x
  %true = arith.constant dense<true> : !flags
  %false = arith.constant dense<false> : tensor<4xi1>
  %p = linalg.softmax dimension(1) ins(%x : !x) outs(%x : !x) -> !x
  %hidden = arith.cmpf oeq, %x, %lowest : !x
  %shown = arith.xori %hidden, %true : !flags
  %any = linalg.reduce { arith.ori } ins(%shown : !flags) outs(%false : tensor<4xi1>) dimensions = [1]
  %zeroed = arith.cmpi eq, %any, %zeroed_if : tensor<4xi1>
  %rows = linalg.broadcast ins(%zeroed : tensor<4xi1>) outs(%hidden : !flags) dimensions = [1]
  %safe = arith.select %rows, %zero, %p : !flags, !x
  return %safe : !x
}

// REDEFINE: %{options} = narrow entry=foreign_guard
// REDEFINE: %{prefix} = FOREIGN
// RUN: %{check}
// FOREIGN: mid.softmax %arg0 scale 1.000000e+00 :
// FOREIGN: arith.select
func.func @foreign_guard(%x: !x, %other: !x) -> !x {
  %p = call @guard(%x, %other) : (!x, !x) -> !x
  return %p : !x
}

// The factor stays before a rounding that the model asks for.
// REDEFINE: %{options} = narrow entry=quantised
// REDEFINE: %{prefix} = QUANTISED
// RUN: %{check}
// QUANTISED: arith.truncf {{.*}}f8E5M2>
// QUANTISED: mid.softmax {{.*}} scale 1.000000e+00
func.func @quantised(%x: !x) -> !x {
  %scale = arith.constant dense<3.0> : !x
  %scaled = arith.mulf %x, %scale : !x
  %coarse = arith.truncf %scaled : !x to tensor<4x8xf8E5M2>
  %scores = arith.extf %coarse : tensor<4x8xf8E5M2> to !x
  %p = linalg.softmax dimension(1) ins(%scores : !x) outs(%x : !x) -> !x
  return %p : !x
}

// REDEFINE: %{options} = narrow entry=columns
// REDEFINE: %{prefix} = COLUMNS
// RUN: %{check}
// COLUMNS: [Missed] softmax {{.*}}its sum is not along the last dimension
func.func @columns(%x: !x) -> !x {
  %p = linalg.softmax dimension(0) ins(%x : !x) outs(%x : !x) -> !x
  return %p : !x
}

!wide = tensor<400000xf32>
// REDEFINE: %{options} = narrow entry=wide
// REDEFINE: %{prefix} = WIDE
// RUN: %{check}
// WIDE: [Missed] softmax {{.*}}its rows have 400000 elements, and the kernel takes 16384
func.func @wide(%x: !wide) -> !wide {
  %p = linalg.softmax dimension(0) ins(%x : !wide) outs(%x : !wide) -> !wide
  return %p : !wide
}
