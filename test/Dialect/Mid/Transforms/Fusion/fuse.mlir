// RUN: tile-opt %s --split-input-file --mid-fuse | FileCheck %s

// The body widens, and computes numbers and indices itself. The row stays one.
// CHECK-LABEL: @chain
// CHECK: mid.map %{{.*}}, %{{.*}} : tensor<4x8xf16>, tensor<1x8xf32> -> tensor<4x8xf32>
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.extf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: mid.index 0
// CHECK-NEXT: arith.sitofp
// CHECK-NEXT: arith.addf
// CHECK-NEXT: arith.constant 3.0
// CHECK-NEXT: arith.maximumf
// CHECK-NOT: mid.map
func.func @chain(%x: tensor<32xf16>, %row: tensor<8xf32>) -> tensor<32xf32> {
  %three = arith.constant dense<3.0> : tensor<32xf32>
  %rows = mid.view %row <[8] to [4, 8] at (d0, d1) -> (d1) to [32]> : tensor<8xf32> -> tensor<32xf32>
  %i = mid.iota 0 + [4, 8] by [1, 0] : tensor<32xi64>
  %wide = arith.extf %x : tensor<32xf16> to tensor<32xf32>
  %offset = arith.sitofp %i : tensor<32xi64> to tensor<32xf32>
  %0 = arith.mulf %wide, %rows : tensor<32xf32>
  %1 = arith.addf %0, %offset : tensor<32xf32>
  %2 = arith.maximumf %1, %three : tensor<32xf32>
  return %2 : tensor<32xf32>
}

// -----

// An exponential is stored for its two readers; a negation is done twice.
// CHECK-LABEL: @shared
// CHECK: math.exp
// CHECK-NEXT: mid.yield
// CHECK-COUNT-2: arith.negf
// CHECK-NOT: math.exp
!x = tensor<8xf32>
func.func @shared(%x: !x) -> (!x, !x) {
  %slow = math.exp %x : !x
  %quick = arith.negf %x : !x
  %a = arith.addf %slow, %quick : !x
  %b = arith.mulf %slow, %quick : !x
  return %a, %b : !x, !x
}

// -----

// CHECK-LABEL: @into_reduce
// CHECK-NOT: mid.map
// CHECK: mid.reduce [8]
// CHECK-NEXT: ^bb0
// CHECK-NEXT: math.exp
// CHECK-NEXT: arith.addf
func.func @into_reduce(%x: tensor<32xf32>) -> tensor<4x1xf32> {
  %terms = math.exp %x : tensor<32xf32>
  %runs = mid.view %terms <[32] to [4, 8]> : tensor<32xf32> -> tensor<4x8xf32>
  %y = mid.reduce [8] from [0.0 : f32] %runs : tensor<4x8xf32> -> tensor<4x1xf32> {
  ^bb0(%a: f32, %total: f32):
    %next = arith.addf %total, %a : f32
    mid.yield %next : f32
  }
  return %y : tensor<4x1xf32>
}

// -----

// CHECK-LABEL: @six_tensors
// CHECK: mid.map %{{[^,]*(, %[^,]*){4} }}:
// CHECK: mid.map %{{[^,]*}}, %{{[^,]*}} :
!x = tensor<8xi32>
func.func @six_tensors(%a: !x, %b: !x, %c: !x, %d: !x, %e: !x, %f: !x) -> !x {
  %0 = arith.addi %a, %b : !x
  %1 = arith.addi %0, %c : !x
  %2 = arith.addi %1, %d : !x
  %3 = arith.addi %2, %e : !x
  %4 = arith.addi %3, %f : !x
  return %4 : !x
}

// -----

// CHECK-LABEL: @host_casts
// CHECK-NEXT: mid.cast %arg0 : tensor<8xf32> -> tensor<8xf16>
// CHECK: mid.map %{{.*}} : tensor<1x8xf16> -> tensor<1x8xf16>
// CHECK: %[[Y:.*]] = mid.cast %{{.*}} : tensor<8xf16> -> tensor<8xf32>
// CHECK-NEXT: return %[[Y]]
func.func @host_casts(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = arith.truncf %x : tensor<8xf32> to tensor<8xf16>
  %1 = math.sin %0 : tensor<8xf16>
  %2 = arith.extf %1 : tensor<8xf16> to tensor<8xf32>
  return %2 : tensor<8xf32>
}
