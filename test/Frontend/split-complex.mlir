// RUN: tile-opt %s --frontend-split-complex --allow-unregistered-dialect | FileCheck %s \
// RUN:   --implicit-check-not='complex{{[.<]}}' --implicit-check-not=unrealized

!c = complex<f32>
!row = tensor<4x!c>

// CHECK-LABEL: @pairs(
// CHECK-SAME: tensor<4x2xf32> {tile.numbers = "complex"}) -> (tensor<4x2xf32> {tile.numbers = "complex"})
// CHECK: %[[RE:.*]] = tensor.extract_slice %arg0[0, 0] [4, 1] [1, 1]
// CHECK: %[[IM:.*]] = tensor.extract_slice %arg0[0, 1] [4, 1] [1, 1]
// CHECK: %[[Y:.*]]:2 = linalg.generic {{.*}} ins(%[[RE]], %[[IM]] :
// CHECK-NEXT: ^bb0(%[[A:[^:]*]]: f32, %[[B:[^:]*]]: f32,
// CHECK-NEXT: %[[NEGATED:.*]] = arith.negf %[[B]]
// CHECK-NEXT: linalg.yield %[[A]], %[[NEGATED]]
// CHECK: tensor.insert_slice %[[Y]]#0 into %{{.*}}[0, 0] [4, 1]
// CHECK: tensor.insert_slice %[[Y]]#1 into %{{.*}}[0, 1] [4, 1]
func.func @pairs(%x: !row) -> !row {
  %empty = tensor.empty() : !row
  %y = linalg.map { complex.conj } ins(%x : !row) outs(%empty : !row)
  return %y : !row
}

// CHECK-LABEL: @scalar(%arg0: tensor<2xf32>
// CHECK: tensor.from_elements
func.func @scalar(%x: !c) -> !c {
  %i = complex.constant [0.0 : f32, 1.0 : f32] : !c
  %y = complex.add %x, %i : !c
  return %y : !c
}

// CHECK-LABEL: @constants(
// CHECK: arith.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK: arith.constant dense<2.000000e+00> : tensor<4xf32>
// CHECK: arith.constant dense<{{\[\[}}1.000000e+00, 2.000000e+00], [3.000000e+00, 4.000000e+00]]>
// CHECK: arith.constant dense_resource<table> : tensor<4x2xf32>
// CHECK-COUNT-2: tensor.concat
func.func @constants() -> tensor<10x!c> {
  %splat = arith.constant dense<(1.0, 2.0)> : !row
  %dense = arith.constant dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2x!c>
  %resource = arith.constant dense_resource<table> : !row
  %all = tensor.concat dim(0) %splat, %dense, %resource : (!row, tensor<2x!c>, !row) -> tensor<10x!c>
  return %all : tensor<10x!c>
}

// CHECK-LABEL: @padded(
// CHECK: %[[RE:.*]] = tensor.extract %arg1
// CHECK: %[[IM:.*]] = tensor.extract %arg1
// CHECK: tensor.yield %[[RE]]
// CHECK: tensor.yield %[[IM]]
func.func @padded(%x: !row, %filler: !c) -> tensor<6x!c> {
  %y = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %filler : !c
  } : !row to tensor<6x!c>
  return %y : tensor<6x!c>
}

// CHECK-LABEL: @carried(
// CHECK: scf.for {{.*}} -> (tensor<4xf32>, tensor<4xf32>)
func.func @carried(%x: !row, %count: index) -> !row {
  %y = scf.for %i = %count to %count step %count iter_args(%state = %x) -> !row {
    scf.yield %state : !row
  }
  return %y : !row
}

// CHECK-LABEL: @product(
// CHECK: arith.negf %{{.*}} : tensor<4x4xf32>
// CHECK-COUNT-4: linalg.generic {{.*}}"reduction"]} ins({{.*}} : tensor<4x4xf32>, tensor<4xf32>) outs({{.*}} : tensor<4xf32>)
func.func @product(%a: tensor<4x4x!c>, %x: !row) -> !row {
  %y = linalg.matvec ins(%a, %x : tensor<4x4x!c>, !row) outs(%x : !row) -> !row
  return %y : !row
}

// CHECK-LABEL: @scatter(
// CHECK: "stablehlo.scatter"
// CHECK-NEXT: ^bb0(%{{.*}}: tensor<f32>, %{{.*}}: tensor<f32>, %[[RE:.*]]: tensor<f32>, %[[IM:.*]]: tensor<f32>):
// CHECK-NEXT: "stablehlo.return"(%[[RE]], %[[IM]])
// CHECK-NEXT: {index_vector_dim = 1 : i64}
func.func @scatter(%x: !row, %at: tensor<4x1xi32>) -> !row {
  %y = "stablehlo.scatter"(%x, %at, %x) ({
  ^bb0(%old: tensor<!c>, %update: tensor<!c>):
    "stablehlo.return"(%update) : (tensor<!c>) -> ()
  }) {index_vector_dim = 1} : (!row, tensor<4x1xi32>, !row) -> !row
  return %y : !row
}

// CHECK-LABEL: func.func @no_elements
// CHECK-NOT: _slice
// CHECK: return %{{.*}} : tensor<0x3x2xf32>
func.func @no_elements(%x: tensor<0x3x!c>) -> tensor<0x3x!c> {
  return %x : tensor<0x3x!c>
}
