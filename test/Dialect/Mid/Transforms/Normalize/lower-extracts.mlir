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

// floor(i * 0.5) repeats each element.
// CHECK-LABEL: @upsampled
// CHECK-NEXT: %[[VIEW:.*]] = mid.view %arg0 <[3, 4] to [3, 4, 2] at (d0, d1, d2) -> (d0, d1) to [24]>
// CHECK-NEXT: return %[[VIEW]]
func.func @upsampled(%table: tensor<3x4xf32>) -> tensor<24xf32> {
  %rows = mid.iota 0 + [3, 8] by [1, 0] : tensor<24xi64>
  %i = mid.iota 0 + [3, 8] by [0, 1] : tensor<24xi64>
  %scale = arith.constant dense<0.5> : tensor<24xf32>
  %real = arith.sitofp %i : tensor<24xi64> to tensor<24xf32>
  %scaled = arith.mulf %real, %scale : tensor<24xf32>
  %columns = arith.fptosi %scaled : tensor<24xf32> to tensor<24xi64>
  %y = mid.extract %table[%rows, %columns] : tensor<3x4xf32> -> tensor<24xf32>
  return %y : tensor<24xf32>
}

// 0, 0, 1, 1, 2, 2, 2, 2 only starts as a linear function does.
// CHECK-LABEL: @clamped
// CHECK: mid.gather
func.func @clamped(%table: tensor<4xf32>) -> tensor<8xf32> {
  %halves = mid.iota 0 + [4, 2] by [1, 0] : tensor<8xi64>
  %last = arith.constant dense<2> : tensor<8xi64>
  %i = arith.minsi %halves, %last : tensor<8xi64>
  %y = mid.extract %table[%i] : tensor<4xf32> -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// The middle dimension is picked, and those on both sides make up the rows.
// CHECK-LABEL: @lines
// CHECK: %[[TABLE:.*]] = mid.view %arg0 <[1000, 7, 4] to [7, 1000, 4] at (d0, d1, d2) -> (d1, d0, d2) to [7, 4000]>
// CHECK: %[[LINES:.*]] = mid.gather %[[TABLE]], %{{.*}} : tensor<7x4000xf32>, tensor<5x1xi32>
// CHECK: mid.view %[[LINES]] <[5, 4000] to [1000, 5, 4] at (d0, d1, d2) -> (d1, d0 * 4 + d2) to [20000]>
func.func @lines(%table: tensor<1000x7x4xf32>, %picks: tensor<5xi64>) -> tensor<20000xf32> {
  %outer = mid.iota 0 + [1000, 20] by [1, 0] : tensor<20000xi64>
  %middle = mid.view %picks <[5] to [1000, 5, 4] at (d0, d1, d2) -> (d1) to [20000]> : tensor<5xi64> -> tensor<20000xi64>
  %inner = mid.iota 0 + [5000, 4] by [0, 1] : tensor<20000xi64>
  %y = mid.extract %table[%outer, %middle, %inner] : tensor<1000x7x4xf32> -> tensor<20000xf32>
  return %y : tensor<20000xf32>
}
