// Which F16 ops stay in F16, and which conversions must mind infinities.
// test/integration/arithmetic checks the numbers.

// RUN: tile-opt %s --worker-legalize-arithmetic | FileCheck %s

!h = vector<4xf16>
!s = vector<4xf32>

// CHECK-LABEL: @native
// CHECK-NEXT: arith.addf {{.*}} fastmath<ninf> : vector<4xf16>
// CHECK-NEXT: math.exp {{.*}} fastmath<ninf> : vector<4xf16>
// CHECK-NEXT: arith.negf
// CHECK-NEXT: arith.cmpf olt
// CHECK-NEXT: arith.select
// CHECK-NEXT: return
func.func @native(%x: !h, %y: !h) -> !h {
  %sum = arith.addf %x, %y fastmath<ninf> : !h
  %power = math.exp %sum fastmath<ninf> : !h
  %negated = arith.negf %power : !h
  %less = arith.cmpf olt, %negated, %x : !h
  %chosen = arith.select %less, %negated, %y : vector<4xi1>, !h
  return %chosen : !h
}

// CHECK-LABEL: @lacking
// CHECK-NEXT: arith.extf %arg0 fastmath<ninf>
// CHECK-NEXT: math.sqrt {{.*}} : vector<4xf32>
// CHECK-NEXT: arith.truncf {{.*}} fastmath<ninf>
// CHECK-NEXT: return
func.func @lacking(%x: !h) -> !h {
  %root = math.sqrt %x fastmath<ninf> : !h
  return %root : !h
}

// Sums and products alone are cheaper mended than converted.
// CHECK-LABEL: @mended
// CHECK-NOT: f32
// CHECK: arith.addf %arg0, %arg1 fastmath<ninf>
// CHECK-NOT: f32
// CHECK: return
func.func @mended(%x: !h, %y: !h) -> !h {
  %sum = arith.addf %x, %y : !h
  %product = arith.mulf %sum, %y : !h
  return %product : !h
}

// CHECK-LABEL: @chain
// CHECK: %[[INFINITY:.*]] = arith.constant dense<0x7C00>
// CHECK: arith.cmpf oeq, %{{.*}}, %[[INFINITY]]
// CHECK: %[[X:.*]] = arith.subf %{{.*}}, %{{[0-9]+}} : vector<4xf32>
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: %[[NEGATED:.*]] = arith.negf %[[SQUARE]]
// CHECK-NEXT: %[[BELL:.*]] = math.exp %[[NEGATED]]
// CHECK: %[[SATURATED:.*]] = arith.truncf %[[BELL]] fastmath<ninf>
// CHECK: %[[OVERFLOW:.*]] = math.copysign %[[INFINITY]], %[[SATURATED]]
// CHECK: arith.select %{{.*}}, %[[OVERFLOW]], %[[SATURATED]]
func.func @chain(%x: !h) -> !h {
  %square = arith.mulf %x, %x : !h
  %negated = arith.negf %square : !h
  %bell = math.exp %negated : !h
  return %bell : !h
}

// CHECK-LABEL: @explicit_rounding
// CHECK: %[[ROUNDED:.*]] = arith.truncf %arg0 fastmath<ninf>
// CHECK: %[[BACK:.*]] = arith.extf %[[ROUNDED]] fastmath<ninf>
// CHECK: %[[X:.*]] = arith.select %{{.*}}, %{{.*}}, %[[BACK]]
// CHECK: math.log %[[X]]
func.func @explicit_rounding(%x: !s) -> !h {
  %rounded = arith.truncf %x : !s to !h
  %log = math.log %rounded : !h
  return %log : !h
}

// CHECK-LABEL: @bounded
// CHECK: math.tanh {{.*}} fastmath<ninf> : vector<4xf16>
// CHECK-NEXT: arith.mulf {{.*}} fastmath<ninf> : vector<4xf16>
// CHECK-NEXT: arith.extf {{.*}} fastmath<ninf>
// CHECK-NEXT: return
func.func @bounded(%x: !h) -> !s {
  %tanh = math.tanh %x : !h
  %square = arith.mulf %tanh, %tanh : !h
  %wide = arith.extf %square : !h to !s
  return %wide : !s
}

// CHECK-LABEL: @mask
// CHECK-NOT: f32
// CHECK: arith.select %arg0, {{.*}} vector<4xf16>
// CHECK-NEXT: return
func.func @mask(%x: vector<4xi1>) -> !h {
  %ones = arith.uitofp %x : vector<4xi1> to !h
  return %ones : !h
}
