// DEFINE: %{import} = tile-opt %s --convert-linalg-to-mid
// RUN: %{import}='narrow entry=attention' | FileCheck %s --check-prefix=ATTENTION
// RUN: %{import}='narrow entry=guarded' | FileCheck %s --check-prefix=ATTENTION
// RUN: %{import}='narrow entry=padded' | FileCheck %s --check-prefix=PADDED
// RUN: %{import}='narrow entry=masked' | FileCheck %s --check-prefix=MASKED
// RUN: %{import}='narrow entry=given' | FileCheck %s --check-prefix=MASKED
// RUN: %{import}='narrow entry=causal' | FileCheck %s --check-prefix=CAUSAL --implicit-check-not=mid.reduce
// RUN: %{import}='narrow entry=prescaled' | FileCheck %s --check-prefix=PRESCALED --implicit-check-not=mid.map
// RUN: %{import}='entry=half' | FileCheck %s --check-prefix=HALF
// RUN: %{import}='narrow entry=columns' | FileCheck %s --check-prefix=GENERAL
// RUN: %{import}='narrow entry=wide' | FileCheck %s --check-prefix=GENERAL

!x = tensor<2x8x8xf32>

func.func private @product(%a: !x, %b: !x) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %y = linalg.batch_matmul ins(%a, %b : !x, !x) outs(%zero : !x) -> !x
  return %y : !x
}

func.func private @attend(%q: !x, %k: !x, %v: !x, %mask: !x) -> !x {
  %scale = arith.constant dense<0.25> : !x
  %scores = call @product(%q, %k) : (!x, !x) -> !x
  %masked = math.fma %scores, %scale, %mask : !x
  %p = linalg.softmax dimension(2) ins(%masked : !x) outs(%q : !x) -> !x
  %y = call @product(%p, %v) : (!x, !x) -> !x
  return %y : !x
}

// The scale goes into the softmax.
// ATTENTION-NOT: mid.map
// ATTENTION: %[[SCORES:.*]] = mid.gemm
// ATTENTION-NEXT: %[[P:.*]], %[[SUMS:.*]] = mid.softmax_exp %[[SCORES]] scale 2.500000e-01
// ATTENTION-NEXT: %[[WEIGHTS:.*]] = mid.softmax_divide %[[P]], %[[SUMS]]
// ATTENTION-NEXT: mid.gemm %[[WEIGHTS]]
func.func @attention(%q: !x, %k: !x, %v: !x) -> !x {
  %none = arith.constant dense<0.0> : !x
  %y = call @attend(%q, %k, %v, %none) : (!x, !x, !x, !x) -> !x
  return %y : !x
}

// As PyTorch writes it, with zeros for a row of -inf.
func.func @guarded(%q: !x, %k: !x, %v: !x) -> !x {
  %scale = arith.constant dense<0.25> : !x
  %lowest = arith.constant dense<0xFF800000> : !x
  %zero = arith.constant dense<0.0> : !x
  %true = arith.constant dense<true> : tensor<2x8xi1>
  %product = call @product(%q, %k) : (!x, !x) -> !x
  %scores = arith.mulf %product, %scale : !x
  %p = linalg.softmax dimension(2) ins(%scores : !x) outs(%q : !x) -> !x
  %hidden = arith.cmpf oeq, %scores, %lowest : !x
  %all = linalg.reduce { arith.andi } ins(%hidden : tensor<2x8x8xi1>) outs(%true : tensor<2x8xi1>) dimensions = [2]
  %rows = linalg.broadcast ins(%all : tensor<2x8xi1>) outs(%hidden : tensor<2x8x8xi1>) dimensions = [2]
  %safe = arith.select %rows, %zero, %p : tensor<2x8x8xi1>, !x
  %y = call @product(%safe, %v) : (!x, !x) -> !x
  return %y : !x
}

// Only the small mask takes the general path.
// PADDED: mid.map {{.*}} -> tensor<2x8xf16>
// PADDED: arith.select
// PADDED: %[[SUM:.*]] = mid.add {{.*}} -> tensor<2x8x8xf16>
// PADDED-NEXT: mid.softmax_exp %[[SUM]] scale 2.500000e-01
func.func @padded(%q: !x, %k: !x, %v: !x, %padding: tensor<2x8xi1>) -> !x {
  %lowest = arith.constant dense<-3.40282347E+38> : !x
  %none = arith.constant dense<0.0> : !x
  %empty = tensor.empty() : tensor<2x8x8xi1>
  %hidden = linalg.broadcast ins(%padding : tensor<2x8xi1>) outs(%empty : tensor<2x8x8xi1>) dimensions = [1]
  %mask = arith.select %hidden, %lowest, %none : tensor<2x8x8xi1>, !x
  %y = call @attend(%q, %k, %v, %mask) : (!x, !x, !x, !x) -> !x
  return %y : !x
}

// Any other mask is added in F32, and the row's maximum is subtracted there.
// MASKED-NOT: mid.add
// MASKED: arith.addf {{.*}} : f32
// MASKED: arith.maximumf {{.*}} : f32
// MASKED: %[[SUM:.*]] = mid.map {{.*}} -> tensor<2x8x8xf16>
// MASKED: arith.subf {{.*}} : f32
// MASKED: arith.constant -6.550400e+04
// MASKED: mid.softmax_exp %[[SUM]]
func.func @masked(%q: !x, %k: !x, %v: !x, %hidden: tensor<2x8x8xi1>) -> !x {
  %lowest = arith.constant dense<-3.40282347E+38> : !x
  %none = arith.constant dense<0.0> : !x
  %mask = arith.select %hidden, %lowest, %none : tensor<2x8x8xi1>, !x
  %y = call @attend(%q, %k, %v, %mask) : (!x, !x, !x, !x) -> !x
  return %y : !x
}

func.func @given(%q: !x, %k: !x, %v: !x, %mask: !x) -> !x {
  %y = call @attend(%q, %k, %v, %mask) : (!x, !x, !x, !x) -> !x
  return %y : !x
}

// One number in place of some scores only has to saturate.
// CAUSAL: arith.select
// CAUSAL: arith.constant -6.550400e+04
// CAUSAL: mid.softmax_exp
func.func @causal(%q: !x, %k: !x, %hidden: tensor<2x8x8xi1>) -> !x {
  %lowest = arith.constant dense<-3.40282347E+38> : !x
  %scores = call @product(%q, %k) : (!x, !x) -> !x
  %masked = arith.select %hidden, %lowest, %scores : tensor<2x8x8xi1>, !x
  %p = linalg.softmax dimension(2) ins(%masked : !x) outs(%q : !x) -> !x
  return %p : !x
}

// Factors that keep the product in range stay before it, in one map.
// PRESCALED: %[[SCALED:.*]] = mid.map
// PRESCALED: arith.constant 1.250000e-01
// PRESCALED: %[[SCORES:.*]] = mid.gemm %[[SCALED]]
// PRESCALED: mid.softmax_exp %[[SCORES]] scale 1.000000e+00
func.func @prescaled(%x: !x, %wq: !x, %wk: !x) -> !x {
  %half = arith.constant dense<0.5> : !x
  %quarter = arith.constant dense<0.25> : !x
  %q = call @product(%x, %wq) : (!x, !x) -> !x
  %k = call @product(%x, %wk) : (!x, !x) -> !x
  %a = arith.mulf %q, %half : !x
  %b = arith.mulf %k, %quarter : !x
  %scores = call @product(%a, %b) : (!x, !x) -> !x
  %p = linalg.softmax dimension(2) ins(%scores : !x) outs(%q : !x) -> !x
  return %p : !x
}

// With types kept, the factor that keeps the product in range stays before it.
// HALF: %[[SCALED:.*]] = mid.map
// HALF: %[[SCORES:.*]] = mid.gemm %[[SCALED]]
// HALF: mid.softmax_exp %[[SCORES]] scale 1.000000e+00
!half = tensor<8x8xf16>
func.func @half(%q: !half, %k: !half) -> !half {
  %zero = arith.constant dense<0.0> : !half
  %scale = arith.constant dense<0.125> : !half
  %scaled = arith.mulf %q, %scale : !half
  %scores = linalg.matmul ins(%scaled, %k : !half, !half) outs(%zero : !half) -> !half
  %p = linalg.softmax dimension(1) ins(%scores : !half) outs(%q : !half) -> !half
  return %p : !half
}

// GENERAL-NOT: mid.softmax_exp
// GENERAL: mid.reduce
// GENERAL-NOT: mid.softmax_exp
func.func @columns(%x: !x) -> !x {
  %p = linalg.softmax dimension(1) ins(%x : !x) outs(%x : !x) -> !x
  return %p : !x
}

!wide = tensor<400000xf32>
func.func @wide(%x: !wide) -> !wide {
  %p = linalg.softmax dimension(0) ins(%x : !wide) outs(%x : !wide) -> !wide
  return %p : !wide
}
