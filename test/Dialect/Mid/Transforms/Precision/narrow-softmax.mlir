// RUN: tile-opt %s --mid-narrow --mid-simplify | FileCheck %s

!x = tensor<2x8x8xf32>
!flags = tensor<2x8x8xi1>
!half = tensor<8x8xf16>

// CHECK-LABEL: @attention
// CHECK: %[[SCORES:.*]] = mid.gemm
// CHECK-NEXT: %[[P:.*]], %[[SUMS:.*]] = mid.softmax_exp %[[SCORES]] scale 2.500000e-01 {guarded}
// CHECK-NEXT: %[[WEIGHTS:.*]] = mid.softmax_divide %[[P]], %[[SUMS]]
// CHECK: mid.gemm %[[WEIGHTS]]
func.func @attention(%q: !x, %k: !x, %v: !x) -> !x attributes {mid.narrow} {
  %scores = mid.gemm %q, %k : !x, !x -> !x
  %p = mid.softmax %scores scale 0.25 guarded : !x
  %y = mid.gemm %p, %v : !x, !x -> !x
  return %y : !x
}

// A mask that all queries share is prepared at its own small size.
// CHECK-LABEL: @padded
// CHECK: mid.reduce [8] {{.*}} -> tensor<2x1xf32>
// CHECK: arith.truncf {{.*}} to tensor<16xf16>
// CHECK: mid.add {{.*}} {hiding}
// CHECK: mid.softmax_exp {{.*}} scale 2.500000e-01
func.func @padded(%q: !x, %k: !x, %padding: tensor<2x8xf32>) -> !x attributes {mid.narrow} {
  %scale = arith.constant dense<0.25> : !x
  %mask = mid.view %padding <[2, 8] to [2, 8, 8] at (b, i, j) -> (b, j)> : tensor<2x8xf32> -> !x
  %product = mid.gemm %q, %k : !x, !x -> !x
  %scaled = arith.mulf %product, %scale : !x
  %scores = arith.addf %mask, %scaled : !x
  %p = mid.softmax %scores scale 1.0 : !x
  return %p : !x
}

// One number in place of some scores only has to saturate.
// CHECK-LABEL: @causal
// CHECK: arith.constant dense<-6.550400e+04>
// CHECK-NOT: mid.reduce
// CHECK: mid.softmax_exp
func.func @causal(%q: !x, %k: !x, %hidden: !flags) -> !x attributes {mid.narrow} {
  %lowest = arith.constant dense<-3.40282347E+38> : !x
  %product = mid.gemm %q, %k : !x, !x -> !x
  %scores = arith.select %hidden, %lowest, %product : !flags, !x
  %p = mid.softmax %scores scale 1.0 : !x
  return %p : !x
}

// A mask of 0 and -inf is exact in F16, whichever queries share it.
// CHECK-LABEL: @boolean
// CHECK-NOT: mid.reduce
// CHECK: mid.add {{.*}} {hiding}
// CHECK-NOT: mid.reduce
// CHECK: mid.softmax_exp {{.*}} scale 2.500000e-01
func.func @boolean(%q: !x, %k: !x, %shown: !flags) -> !x attributes {mid.narrow} {
  %scale = arith.constant dense<0.25> : !x
  %zero = arith.constant dense<0.0> : !x
  %lowest = arith.constant dense<0xFF800000> : !x
  %mask = arith.select %shown, %zero, %lowest : !flags, !x
  %product = mid.gemm %q, %k : !x, !x -> !x
  %scaled = arith.mulf %product, %scale : !x
  %scores = arith.addf %scaled, %mask : !x
  %p = mid.softmax %scores scale 1.0 : !x
  return %p : !x
}

// Any other mask is added in F32, and the row's maximum is subtracted there.
// CHECK-LABEL: @masked
// CHECK-NOT: mid.add
// CHECK: arith.addf {{.*}}xf32>
// CHECK: mid.reduce [8] {{.*}} -> tensor<16x1xf32>
// CHECK: arith.subf {{.*}}xf32>
// CHECK: mid.softmax_exp
func.func @masked(%q: !x, %k: !x, %mask: !x) -> !x attributes {mid.narrow} {
  %product = mid.gemm %q, %k : !x, !x -> !x
  %scores = arith.addf %product, %mask : !x
  %p = mid.softmax %scores scale 1.0 : !x
  return %p : !x
}

// Factors that keep the product in range stay before it, as one.
// CHECK-LABEL: @prescaled
// CHECK: arith.constant dense<1.250000e-01>
// CHECK-COUNT-1: arith.mulf
// CHECK-NOT: arith.mulf
// CHECK: mid.softmax_exp {{.*}} scale 1.000000e+00
func.func @prescaled(%x: !x, %wq: !x, %wk: !x) -> !x attributes {mid.narrow} {
  %half = arith.constant dense<0.5> : !x
  %quarter = arith.constant dense<0.25> : !x
  %q = mid.gemm %x, %wq : !x, !x -> !x
  %k = mid.gemm %x, %wk : !x, !x -> !x
  %a = arith.mulf %q, %half : !x
  %b = arith.mulf %k, %quarter : !x
  %scores = mid.gemm %a, %b : !x, !x -> !x
  %p = mid.softmax %scores scale 1.0 : !x
  return %p : !x
}

// CHECK-LABEL: @magnified
// CHECK-NEXT: %[[SCORES:.*]] = mid.gemm %arg0, %arg1
// CHECK-NEXT: mid.softmax_exp %[[SCORES]] scale 2.000000e+00
func.func @magnified(%q: !half, %k: !half) -> !half {
  %two = arith.constant dense<2.0> : !half
  %doubled = arith.mulf %q, %two : !half
  %scores = mid.gemm %doubled, %k : !half, !half -> !half
  %p = mid.softmax %scores scale 1.0 : !half
  return %p : !half
}

// CHECK-LABEL: @long_rows
// CHECK-NOT: mid.softmax_exp
// CHECK: math.exp {{.*}}xf32>
func.func @long_rows(%x: tensor<2x50000xf16>) -> tensor<2x50000xf16> {
  %p = mid.softmax %x scale 1.0 : tensor<2x50000xf16>
  return %p : tensor<2x50000xf16>
}
