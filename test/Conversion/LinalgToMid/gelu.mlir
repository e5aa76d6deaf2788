// DEFINE: %{import} = tile-opt %s --convert-linalg-to-mid
// RUN: %{import}='narrow entry=erf' | FileCheck %s --check-prefix=KERNEL
// RUN: %{import}='narrow entry=sigmoid' | FileCheck %s --check-prefix=KERNEL
// RUN: %{import}='narrow entry=biased' | FileCheck %s --check-prefix=BIAS
// RUN: %{import}='entry=erf' | FileCheck %s --check-prefix=MAP
// RUN: %{import}='narrow entry=quick' | FileCheck %s --check-prefix=MAP
// RUN: %{import}='narrow entry=one_exception' | FileCheck %s --check-prefix=MAP

// KERNEL-NOT: mid.map
// KERNEL: mid.gelu %{{[0-9]+}} : tensor<4x8xf16>
// KERNEL-NOT: mid.map
// BIAS-NOT: mid.add
// BIAS: mid.gelu {{.*}} : tensor<4x8xf16>, tensor<1x8xf16>
// MAP-NOT: mid.gelu
// MAP: mid.map %arg0 : tensor<4x8xf32> -> tensor<4x8xf32>

!x = tensor<4x8xf32>

func.func @erf(%x: !x) -> !x {
  %root = arith.constant dense<1.41421354> : !x
  %half = arith.constant dense<0.5> : !x
  %0 = arith.divf %x, %root : !x
  %1 = math.erf %0 : !x
  %2 = math.fma %1, %x, %x : !x
  %3 = arith.mulf %2, %half : !x
  return %3 : !x
}

func.func @biased(%x: !x, %bias: tensor<8xf32>) -> !x {
  %rows = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%x : !x) dimensions = [0]
  %sum = arith.addf %rows, %x : !x
  %y = call @erf(%sum) : (!x) -> !x
  return %y : !x
}

// x / (1 + exp(linear * x + cubic * x^3))
func.func private @gate(%x: !x, %linear: !x, %cubic: !x) -> !x {
  %one = arith.constant dense<1.0> : !x
  %three = arith.constant dense<3.0> : !x
  %0 = math.powf %x, %three : !x
  %1 = arith.mulf %0, %cubic : !x
  %2 = math.fma %x, %linear, %1 : !x
  %3 = math.exp %2 : !x
  %4 = arith.addf %3, %one : !x
  %5 = arith.divf %x, %4 : !x
  return %5 : !x
}

func.func @sigmoid(%x: !x) -> !x {
  %linear = arith.constant dense<-1.5957691> : !x
  %cubic = arith.constant dense<-0.0713548> : !x
  %y = call @gate(%x, %linear, %cubic) : (!x, !x, !x) -> !x
  return %y : !x
}

func.func @quick(%x: !x) -> !x {
  %linear = arith.constant dense<-1.702> : !x
  %cubic = arith.constant dense<0.0> : !x
  %y = call @gate(%x, %linear, %cubic) : (!x, !x, !x) -> !x
  return %y : !x
}

// A GELU for every input but 77.
func.func @one_exception(%x: !x) -> !x {
  %odd = arith.constant dense<77.0> : !x
  %usual = arith.constant dense<-1.5957691> : !x
  %cubic = arith.constant dense<-0.0713548> : !x
  %hit = arith.cmpf oeq, %x, %odd : !x
  %huge = arith.constant dense<1000.0> : !x
  %linear = arith.select %hit, %huge, %usual : tensor<4x8xi1>, !x
  %y = call @gate(%x, %linear, %cubic) : (!x, !x, !x) -> !x
  return %y : !x
}
