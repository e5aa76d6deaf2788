// The rounding of an F16 GEMM's F32 sums gets a map of its own, which need keep
// no infinity unless a bias may bring one.

// RUN: tile-opt %s --split-input-file --convert-linalg-to-mid --mid-relax-infinities | FileCheck %s

// CHECK-LABEL: func @plain
// CHECK:       mid.gemm
// CHECK-NEXT:  mid.map
// CHECK-NEXT:  ^bb0
// CHECK-NEXT:  arith.truncf %{{.*}} fastmath<ninf>
// CHECK-NEXT:  mid.yield
// CHECK:       math.sin
func.func @plain(%a: tensor<2x2xf16>) -> tensor<2x2xf16> {
  %sums = mid.gemm %a, %a : tensor<2x2xf16>, tensor<2x2xf16> -> tensor<2x2xf32>
  %rounded = arith.truncf %sums : tensor<2x2xf32> to tensor<2x2xf16>
  %y = math.sin %rounded : tensor<2x2xf16>
  return %y : tensor<2x2xf16>
}

// -----

!half = tensor<2x2xf16>
!wide = tensor<2x2xf32>

func.func private @linear(%a: !half, %bias: !half) -> !half {
  %sums = mid.gemm %a, %a : !half, !half -> !wide
  %addend = arith.extf %bias : !half to !wide
  %biased = arith.addf %sums, %addend : !wide
  %y = arith.truncf %biased : !wide to !half
  return %y : !half
}

// An unknown bias, a finite one, an infinite one, and one that only a GEMM sees.
// CHECK-LABEL: func @biased
// CHECK:       arith.truncf %{{[^ ]*}} : f32
// CHECK:       arith.truncf %{{[^ ]*}} fastmath<ninf>
// CHECK:       arith.truncf %{{[^ ]*}} : f32
// CHECK:       arith.truncf %{{[^ ]*}} fastmath<ninf>
func.func @biased(%a: !half, %unknown: !half, %other: !half) -> (!half, !half, !half, !half) {
  %finite = mid.constant "finite" = dense<[[1.0, 2.0], [3.0, 4.0]]> : !half
  %infinite = mid.constant "infinite" = dense<[[1.0, 2.0], [3.0, 0xFC00]]> : !half
  %first = call @linear(%a, %unknown) : (!half, !half) -> !half
  %second = call @linear(%a, %finite) : (!half, !half) -> !half
  %third = call @linear(%a, %infinite) : (!half, !half) -> !half
  %hidden = call @linear(%a, %other) : (!half, !half) -> !half
  %fourth = mid.gemm %hidden, %a : !half, !half -> !half
  return %first, %second, %third, %fourth : !half, !half, !half, !half
}
