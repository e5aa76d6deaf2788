// RUN: tile-opt %s --inline --mid-simplify --mid-raise --remarks-filter-missed=mid-raise 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY --implicit-check-not=remark: < %t

!x = tensor<32xf32>
!half = tensor<32xf16>

// CHECK-LABEL: @erf
// CHECK-NEXT: %[[Y:.*]] = mid.gelu %arg0
// CHECK-NEXT: return %[[Y]]
func.func @erf(%x: !half) -> !half {
  %root = arith.constant dense<1.41421354> : !x
  %half = arith.constant dense<0.5> : !x
  %wide = arith.extf %x : !half to !x
  %0 = arith.divf %wide, %root : !x
  %1 = math.erf %0 : !x
  %2 = arith.mulf %1, %wide : !x
  %3 = arith.addf %2, %wide : !x
  %4 = arith.mulf %3, %half : !x
  %y = arith.truncf %4 : !x to !half
  return %y : !half
}

// x / (1 + exp(linear * x + cubic * x^3))
func.func private @gate(%x: !x, %linear: !x, %cubic: !x) -> !x {
  %one = arith.constant dense<1.0> : !x
  %three = arith.constant dense<3.0> : !x
  %0 = math.powf %x, %three : !x
  %1 = arith.mulf %0, %cubic : !x
  %2 = arith.mulf %x, %linear : !x
  %3 = arith.addf %1, %2 : !x
  %4 = math.exp %3 : !x
  %5 = arith.addf %4, %one : !x
  %y = arith.divf %x, %5 : !x
  return %y : !x
}

func.func private @gelu(%x: !x) -> !x {
  %linear = arith.constant dense<-1.5957691> : !x
  %cubic = arith.constant dense<-0.0713548> : !x
  %y = call @gate(%x, %linear, %cubic) : (!x, !x, !x) -> !x
  return %y : !x
}

// The input may be computed too.
// CHECK-LABEL: @sigmoid
// CHECK-NEXT: %[[X:.*]] = math.sin %arg0
// CHECK-NEXT: %[[Y:.*]] = mid.gelu %[[X]]
// CHECK-NEXT: return %[[Y]]
func.func @sigmoid(%x: !x) -> !x attributes {mid.narrow} {
  %sine = math.sin %x : !x
  %y = call @gelu(%sine) : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @kept_in_f32
// CHECK-NOT: mid.gelu
// WHY-DAG: remark: [Missed] gelu {{.*}}it is in f32, and the kernel is in f16; --precision=f16 allows that
func.func @kept_in_f32(%x: !x) -> !x {
  %y = call @gelu(%x) : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @quick
// CHECK-NOT: mid.gelu
// WHY-DAG: remark: [Missed] gelu {{.*}}it has another value at 0.
func.func @quick(%x: !x) -> !x attributes {mid.narrow} {
  %linear = arith.constant dense<-1.702> : !x
  %cubic = arith.constant dense<0.0> : !x
  %y = call @gate(%x, %linear, %cubic) : (!x, !x, !x) -> !x
  return %y : !x
}

// CHECK-LABEL: @one_exception
// CHECK-NOT: mid.gelu
// WHY-DAG: remark: [Missed] gelu {{.*}}it has another value at 77
func.func @one_exception(%x: !x) -> !x attributes {mid.narrow} {
  %odd = arith.constant dense<77.0> : !x
  %usual = arith.constant dense<-1.5957691> : !x
  %cubic = arith.constant dense<-0.0713548> : !x
  %huge = arith.constant dense<1000.0> : !x
  %hit = arith.cmpf oeq, %x, %odd : !x
  %linear = arith.select %hit, %huge, %usual : tensor<32xi1>, !x
  %y = call @gate(%x, %linear, %cubic) : (!x, !x, !x) -> !x
  return %y : !x
}

// A quantisation is part of the model, so the GELU ends before it.
// CHECK-LABEL: @quantised
// CHECK-NEXT: %[[Y:.*]] = mid.gelu %arg0
// CHECK-NEXT: arith.truncf %[[Y]]
func.func @quantised(%x: !x) -> !x attributes {mid.narrow} {
  %y = call @gelu(%x) : (!x) -> !x
  %coarse = arith.truncf %y : !x to tensor<32xf8E5M2>
  %wide = arith.extf %coarse : tensor<32xf8E5M2> to !x
  return %wide : !x
}
