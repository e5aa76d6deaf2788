// RUN: tile-opt %s --mid-import --split-input-file | FileCheck %s

// Tensors of rank 0 become scalars, and constants move into the body.
// CHECK-LABEL: @comparator
// CHECK: mid.sort %arg0 along 1 : tensor<2x8xi32> {
// CHECK-NEXT: ^bb0(%[[A:.*]]: i32, %[[B:.*]]: i32):
// CHECK-NEXT: %[[MASK:.*]] = arith.constant 15 : i32
// CHECK-DAG: %[[LEFT:.*]] = arith.andi %[[A]], %[[MASK]] : i32
// CHECK-DAG: %[[RIGHT:.*]] = arith.andi %[[B]], %[[MASK]] : i32
// CHECK-NEXT: %[[LESS:.*]] = arith.cmpi slt, %[[LEFT]], %[[RIGHT]] : i32
// CHECK-NEXT: mid.yield %[[LESS]]
func.func @comparator(%x: tensor<2x8xi32>) -> tensor<2x8xi32> {
  %mask = arith.constant dense<15> : tensor<i32>
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %left = arith.andi %a, %mask : tensor<i32>
    %right = arith.andi %b, %mask : tensor<i32>
    %less = arith.cmpi slt, %left, %right : tensor<i32>
    "stablehlo.return"(%less) : (tensor<i1>) -> ()
  }) : (tensor<2x8xi32>) -> tensor<2x8xi32>
  return %0 : tensor<2x8xi32>
}

// -----

// The update is torch-mlir's first argument, and mid's second.
// CHECK-LABEL: @torch_scatter
// CHECK: mid.assert %{{.*}}, "a scatter's index is out of range" : tensor<3xi1>
// CHECK: mid.scatter %arg2 into %arg0[
// CHECK-NEXT: ^bb0(%[[OLD:.*]]: f32, %[[UPDATE:.*]]: f32):
// CHECK-NEXT: arith.divf %[[UPDATE]], %[[OLD]]
func.func @torch_scatter(%x: tensor<8xf32>, %i: tensor<3x1xi32>, %u: tensor<3xf32>) -> tensor<8xf32> {
  %0 = "tm_tensor.scatter"(%u, %i, %x) <{dimension_map = array<i64: 0>}> ({
  ^bb0(%update: f32, %old: f32):
    %ratio = arith.divf %update, %old : f32
    "tm_tensor.yield"(%ratio) : (f32) -> ()
  }) : (tensor<3xf32>, tensor<3x1xi32>, tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

func.func @greater(%a: tensor<f32>, %b: tensor<f32>) -> tensor<i1> {
  %0 = arith.cmpf ogt, %a, %b : tensor<f32>
  "stablehlo.return"(%0) : (tensor<i1>) -> ()
}

// CHECK-LABEL: @approximate
// CHECK: %[[SORTED:.*]] = mid.sort %arg0 along 0
// CHECK: arith.cmpf ogt
// CHECK: mid.view %[[SORTED]] {{.*}} -> tensor<3xf32>
func.func @approximate(%x: tensor<100xf32>, %start: tensor<f32>) -> tensor<3xf32> {
  %0 = "stablehlo.custom_call"(%x, %start)
      <{call_target_name = "ApproxTopK", called_computations = [@greater]}>
      {mhlo.backend_config = {reduction_dim = 0, top_k = 3}}
      : (tensor<100xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

// Windows are a scan only if their padding is neutral.
// CHECK-LABEL: @windows
// CHECK: mid.scan %arg0 along 0 associative
// CHECK-NOT: mid.scan
#sums = {indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>,
                          affine_map<(i, k) -> (i)>],
         iterator_types = ["parallel", "reduction"]}
func.func @windows(%x: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %zero = arith.constant 0 : i32
  %padded = tensor.pad %x low[3] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<4xi32> to tensor<7xi32>
  %0 = linalg.generic #sums ins(%padded, %x : tensor<7xi32>, tensor<4xi32>) outs(%x : tensor<4xi32>) {
  ^bb0(%term: i32, %unused: i32, %total: i32):
    %sum = arith.addi %total, %term : i32
    linalg.yield %sum : i32
  } -> tensor<4xi32>
  %1 = linalg.generic #sums ins(%padded, %x : tensor<7xi32>, tensor<4xi32>) outs(%x : tensor<4xi32>) {
  ^bb0(%term: i32, %unused: i32, %total: i32):
    %larger = arith.maxsi %total, %term : i32
    linalg.yield %larger : i32
  } -> tensor<4xi32>
  return %0, %1 : tensor<4xi32>, tensor<4xi32>
}
