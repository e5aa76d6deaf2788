// RUN: tile-opt %s --convert-linalg-to-mid='narrow entry=sum' | FileCheck %s --check-prefix=SUM
// RUN: tile-opt %s --convert-linalg-to-mid='narrow entry=mean' | FileCheck %s --check-prefix=MEAN

!x = tensor<8x8xf32>
!terms = tensor<8x8x12xf32>

func.func private @pool(%terms: !terms, %divisor: !x, %w: !x) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %sums = linalg.reduce { arith.addf } ins(%terms : !terms) outs(%zero : !x) dimensions = [2]
  %pooled = arith.divf %sums, %divisor : !x
  %y = linalg.matmul ins(%pooled, %w : !x, !x) outs(%zero : !x) -> !x
  return %y : !x
}

// SUM: mid.gemm {{.*}} -> tensor<8x8xf32>
func.func @sum(%terms: !terms, %w: !x) -> !x {
  %two = arith.constant dense<2.0> : !x
  %y = call @pool(%terms, %two, %w) : (!terms, !x, !x) -> !x
  return %y : !x
}

// MEAN: mid.gemm {{.*}} -> tensor<8x8xf16>
func.func @mean(%terms: !terms, %w: !x) -> !x {
  %count = arith.constant dense<12.0> : !x
  %y = call @pool(%terms, %count, %w) : (!terms, !x, !x) -> !x
  return %y : !x
}
