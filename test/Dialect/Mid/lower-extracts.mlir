// RUN: tile-opt %s --mid-lower-extracts --mid-simplify | FileCheck %s

// CHECK-LABEL: @rows
// CHECK: arith.trunci %{{.*}} : tensor<3x1xi64> to tensor<3x1xi32>
// CHECK: mid.gather %arg0, %{{.*}} : tensor<100x8xf32>, tensor<3x1xi32> -> tensor<3x8xf32>
func.func @rows(%table: tensor<100x8xf32>, %tokens: tensor<3xi64>) -> tensor<24xf32> {
  %rows = mid.view %tokens <[3] to [3, 8] at (d0, d1) -> (d0) to [24]> : tensor<3xi64> -> tensor<24xi64>
  %columns = mid.iota 0 + [3, 8] by [0, 1] : tensor<24xi64>
  %y = mid.extract %table[%rows, %columns] : tensor<100x8xf32> -> tensor<24xf32>
  return %y : tensor<24xf32>
}

// CHECK-LABEL: @elements
// CHECK: mid.iota 0 + [3] by [8]
// CHECK: mid.gather %{{.*}} : tensor<24x1xf32>, tensor<3x1xi32> -> tensor<3x1xf32>
func.func @elements(%table: tensor<3x8xf32>, %columns: tensor<3xi64>) -> tensor<3xf32> {
  %rows = mid.iota 0 + [3] by [1] : tensor<3xi64>
  %y = mid.extract %table[%rows, %columns] : tensor<3x8xf32> -> tensor<3xf32>
  return %y : tensor<3xf32>
}
