// RUN: tile-opt %s --split-input-file --mid-promote-types --canonicalize | FileCheck %s --check-prefixes=CHECK,KEEP
// RUN: tile-opt %s --split-input-file --mid-promote-types=demote-f64 --canonicalize | FileCheck %s --check-prefixes=CHECK,DEMOTE

// CHECK: mid.notes = ["bf16 is computed in F32"]
// CHECK-LABEL: @chain
// CHECK-DAG: %[[X:.*]] = arith.extf %arg0 : tensor<4x4xbf16> to tensor<4x4xf32>
// CHECK-DAG: %[[HALF:.*]] = arith.constant dense<5.000000e-01> : tensor<4x4xf32>
// CHECK: %[[PRODUCT:.*]] = mid.gemm %[[X]], %[[X]] : {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %[[PRODUCT]], %[[HALF]]
// CHECK-NEXT: arith.truncf %[[SUM]] : tensor<4x4xf32> to tensor<4x4xbf16>
func.func @chain(%x: tensor<4x4xbf16>) -> tensor<4x4xbf16> {
  %half = arith.constant dense<0.5> : tensor<4x4xbf16>
  %product = mid.gemm %x, %x : tensor<4x4xbf16>, tensor<4x4xbf16> -> tensor<4x4xbf16>
  %sum = arith.addf %product, %half : tensor<4x4xbf16>
  return %sum : tensor<4x4xbf16>
}

// -----

// CHECK-LABEL: @roundings
// CHECK-NEXT: %[[ROUNDED:.*]] = arith.truncf %arg0 : tensor<4xf32> to tensor<4xf8E5M2>
// CHECK-NEXT: %[[WIDE:.*]] = arith.extf %[[ROUNDED]] : tensor<4xf8E5M2> to tensor<4xf32>
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[WIDE]], %[[WIDE]]
// CHECK-NEXT: %[[AGAIN:.*]] = arith.truncf %[[SQUARE]] : tensor<4xf32> to tensor<4xf8E5M2>
// CHECK-NEXT: arith.extf %[[AGAIN]]
func.func @roundings(%x: tensor<4xf32>) -> tensor<4xf32> {
  %asked = arith.truncf %x : tensor<4xf32> to tensor<4xf8E5M2>
  %square = arith.mulf %asked, %asked : tensor<4xf8E5M2>
  %wide = arith.extf %square : tensor<4xf8E5M2> to tensor<4xf32>
  return %wide : tensor<4xf32>
}

// -----

// Only the product that arithmetic reads is rounded.
// CHECK-LABEL: @layers
// CHECK-NOT:  arith.truncf
// CHECK:      mid.gemm
// CHECK-NEXT: arith.addf
// CHECK-NEXT: arith.maximumf
// CHECK-NEXT: %[[SECOND:.*]] = mid.gemm
// CHECK-NEXT: arith.truncf %[[SECOND]]
func.func @layers(%x: tensor<4x4xbf16>) -> tensor<4x4xbf16> {
  %half = arith.constant dense<0.5> : tensor<4x4xbf16>
  %first = mid.gemm %x, %x : tensor<4x4xbf16>, tensor<4x4xbf16> -> tensor<4x4xbf16>
  %biased = arith.addf %first, %half : tensor<4x4xbf16>
  %clamped = arith.maximumf %biased, %half : tensor<4x4xbf16>
  %second = mid.gemm %clamped, %x : tensor<4x4xbf16>, tensor<4x4xbf16> -> tensor<4x4xbf16>
  %y = arith.subf %second, %x : tensor<4x4xbf16>
  return %y : tensor<4x4xbf16>
}

// -----

// CHECK-LABEL: @bits
// CHECK-NEXT: %[[FRONT:.*]] = mid.view %arg0 {{.*}} -> tensor<2xbf16>
// CHECK-NEXT: arith.bitcast %[[FRONT]]
func.func @bits(%x: tensor<4xbf16>) -> tensor<2xi16> {
  %front = mid.view %x <[4] to [2] at (d0) -> (d0)> : tensor<4xbf16> -> tensor<2xbf16>
  %bits = arith.bitcast %front : tensor<2xbf16> to tensor<2xi16>
  return %bits : tensor<2xi16>
}

// -----

// DEMOTE: mid.notes = ["f64 is computed in F32"]
// CHECK-LABEL: @product
// KEEP: arith.mulf {{.*}} : tensor<24xf64>
// KEEP: mid.reduce [3] {{.*}} -> tensor<8x1xf64>
// DEMOTE: mid.gemm {{.*}} -> tensor<2x4xf32>
func.func @product(%a: tensor<2x3xf64>, %b: tensor<3x4xf64>) -> tensor<2x4xf64> {
  %c = mid.gemm %a, %b : tensor<2x3xf64>, tensor<3x4xf64> -> tensor<2x4xf64>
  return %c : tensor<2x4xf64>
}

// -----

// CHECK-LABEL: @comparison
// KEEP-NEXT: %[[BELOW:.*]] = arith.constant dense<0.099999994> : tensor<4xf32>
// KEEP-NEXT: arith.cmpf ogt, %arg0, %[[BELOW]]
// DEMOTE-NEXT: %[[NEAREST:.*]] = arith.constant dense<1.000000e-01> : tensor<4xf32>
// DEMOTE-NEXT: arith.cmpf oge, %arg0, %[[NEAREST]]
func.func @comparison(%x: tensor<4xf32>) -> tensor<4xi1> {
  %tenth = arith.constant dense<0.1> : tensor<4xf64>
  %wide = arith.extf %x : tensor<4xf32> to tensor<4xf64>
  %reaches = arith.cmpf oge, %wide, %tenth : tensor<4xf64>
  return %reaches : tensor<4xi1>
}

// -----

// CHECK-LABEL: @mask
// KEEP: arith.constant dense<-1.7976931348623157E+308> : tensor<4xf64>
// DEMOTE: arith.constant dense<-3.40282347E+38> : tensor<4xf32>
func.func @mask(%hides: tensor<4xi1>, %x: tensor<4xf64>) -> tensor<4xf64> {
  %lowest = arith.constant dense<-1.7976931348623157E+308> : tensor<4xf64>
  %masked = arith.select %hides, %lowest, %x : tensor<4xi1>, tensor<4xf64>
  return %masked : tensor<4xf64>
}

// -----

// CHECK-LABEL: @integers
// CHECK: arith.divf {{.*}} : tensor<4xf64>
// CHECK: arith.fptosi {{.*}} : tensor<4xf64> to tensor<4xi64>
// DEMOTE: math.sqrt {{.*}} : tensor<4xf32>
func.func @integers(%n: tensor<4xi64>) -> (tensor<4xi64>, tensor<4xf64>) {
  %sixty = arith.constant dense<60.0> : tensor<4xf64>
  %x = arith.sitofp %n : tensor<4xi64> to tensor<4xf64>
  %ratio = arith.divf %x, %sixty : tensor<4xf64>
  %whole = arith.fptosi %ratio : tensor<4xf64> to tensor<4xi64>
  %root = math.sqrt %ratio : tensor<4xf64>
  return %whole, %root : tensor<4xi64>, tensor<4xf64>
}

// -----

// CHECK-LABEL: @narrowed
// CHECK: arith.truncf %arg0 : {{.*}} to tensor<4x4xbf16>
// CHECK: %[[PRODUCT:.*]] = mid.gemm
// CHECK-NEXT: %[[ROOT:.*]] = math.sqrt %[[PRODUCT]]
// CHECK-NEXT: arith.truncf %[[ROOT]] : {{.*}} to tensor<4x4xbf16>
func.func @narrowed(%x: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {mid.narrow} {
  %input = arith.truncf %x : tensor<4x4xf32> to tensor<4x4xbf16>
  %sums = mid.gemm %input, %input : tensor<4x4xbf16>, tensor<4x4xbf16> -> tensor<4x4xf32>
  %product = arith.truncf %sums : tensor<4x4xf32> to tensor<4x4xbf16>
  %wide = arith.extf %product : tensor<4x4xbf16> to tensor<4x4xf32>
  %root = math.sqrt %wide : tensor<4x4xf32>
  %rounded = arith.truncf %root : tensor<4x4xf32> to tensor<4x4xbf16>
  %front = arith.extf %rounded : tensor<4x4xbf16> to tensor<4x4xf32>
  %rest = arith.subf %root, %front : tensor<4x4xf32>
  return %rest : tensor<4x4xf32>
}
