// RUN: tile-opt %s --mid-simplify | FileCheck %s

// A transpose, undone across two reshapes.
// CHECK-LABEL: @views_compose
// CHECK-NEXT: return %arg0
func.func @views_compose(%x: tensor<4x6xf32>) -> tensor<4x6xf32> {
  %0 = mid.view %x <[4, 6] to [6, 4] at (d0, d1) -> (d1, d0) to [24]> : tensor<4x6xf32> -> tensor<24xf32>
  %1 = mid.view %0 <[24] to [4, 2, 3] at (d0, d1, d2) -> (d0 + d1 * 12 + d2 * 4) to [4, 6]>
      : tensor<24xf32> -> tensor<4x6xf32>
  return %1 : tensor<4x6xf32>
}

// CHECK-LABEL: @spellings_meet
// CHECK: %[[Y:.*]] = math.exp
// CHECK-NEXT: return %[[Y]], %[[Y]]
func.func @spellings_meet(%x: tensor<4x6xf32>) -> (tensor<24xf32>, tensor<24xf32>) {
  %0 = mid.view %x <[4, 6] to [2, 12]> : tensor<4x6xf32> -> tensor<2x12xf32>
  %1 = mid.view %0 <[2, 12] to [24]> : tensor<2x12xf32> -> tensor<24xf32>
  %2 = mid.view %x <[4, 6] to [24]> : tensor<4x6xf32> -> tensor<24xf32>
  %a = math.exp %1 : tensor<24xf32>
  %b = math.exp %2 : tensor<24xf32>
  return %a, %b : tensor<24xf32>, tensor<24xf32>
}

// CHECK-LABEL: @broadcasts_sink
// CHECK-NEXT: %[[Y:.*]] = math.exp %arg0 : tensor<8xf32>
// CHECK-NEXT: mid.view %[[Y]] <[8] to [4, 8] at (d0, d1) -> (d1) to [32]>
func.func @broadcasts_sink(%row: tensor<8xf32>) -> tensor<32xf32> {
  %rows = mid.view %row <[8] to [4, 8] at (d0, d1) -> (d1) to [32]> : tensor<8xf32> -> tensor<32xf32>
  %y = math.exp %rows : tensor<32xf32>
  return %y : tensor<32xf32>
}

// CHECK-LABEL: @equal_rows_reduce_once
// CHECK: mid.reduce [8] {{.*}} : tensor<1x8xi32> -> tensor<1x1xi32>
func.func @equal_rows_reduce_once(%row: tensor<8xi32>) -> tensor<4x1xi32> {
  %rows = mid.view %row <[8] to [4, 8] at (d0, d1) -> (d1)> : tensor<8xi32> -> tensor<4x8xi32>
  %y = mid.reduce [8] from [0 : i32] %rows : tensor<4x8xi32> -> tensor<4x1xi32> {
  ^bb0(%a: i32, %total: i32):
    %next = arith.addi %total, %a : i32
    mid.yield %next : i32
  }
  return %y : tensor<4x1xi32>
}

// Reads x[i / 2, 3 - i % 2].
// CHECK-LABEL: @linear_indices
// CHECK-NEXT: mid.view %arg0 <[4, 4] to [4, 2] at (d0, d1) -> (d0, -d1 + 3) to [8]>
// CHECK-NEXT: return
func.func @linear_indices(%x: tensor<4x4xf32>) -> tensor<8xf32> {
  %two = arith.constant dense<2> : tensor<8xi64>
  %three = arith.constant dense<3> : tensor<8xi64>
  %i = mid.iota 0 + [8] by [1] : tensor<8xi64>
  %row = arith.divsi %i, %two : tensor<8xi64>
  %odd = arith.remsi %i, %two : tensor<8xi64>
  %column = arith.subi %three, %odd : tensor<8xi64>
  %inside = arith.cmpi ule, %column, %three : tensor<8xi64>
  mid.assert %inside, "out of range" : tensor<8xi1>
  %y = mid.extract %x[%row, %column] : tensor<4x4xf32> -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @wrapped_indices_stay
// CHECK: arith.remsi
// CHECK: mid.extract
func.func @wrapped_indices_stay(%x: tensor<8xf32>) -> tensor<8xf32> {
  %eight = arith.constant dense<8> : tensor<8xi64>
  %i = mid.iota 1 + [8] by [1] : tensor<8xi64>
  %next = arith.remsi %i, %eight : tensor<8xi64>
  %y = mid.extract %x[%next] : tensor<8xf32> -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// The host casts all of an argument, but the card only the part that is read.
// CHECK-LABEL: @casts_rise
// CHECK-DAG: arith.truncf %arg0 : tensor<8xf32>
// CHECK-DAG: arith.truncf %{{.*}} : tensor<4xf32>
func.func @casts_rise(%x: tensor<8xf32>) -> (tensor<4xf16>, tensor<4xf16>) attributes {mid.narrow} {
  %e = math.exp %x : tensor<8xf32>
  %0 = mid.view %x <[8] to [4] at (d0) -> (d0)> : tensor<8xf32> -> tensor<4xf32>
  %1 = mid.view %e <[8] to [4] at (d0) -> (d0)> : tensor<8xf32> -> tensor<4xf32>
  %a = arith.truncf %0 : tensor<4xf32> to tensor<4xf16>
  %b = arith.truncf %1 : tensor<4xf32> to tensor<4xf16>
  return %a, %b : tensor<4xf16>, tensor<4xf16>
}

// CHECK-LABEL: @numbers
// CHECK-DAG: %[[TENTH:.*]] = arith.constant dense<9.997550e-02> : tensor<4xf16>
// CHECK-DAG: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
// CHECK: arith.addf %[[SQUARE]], %[[TENTH]]
func.func @numbers(%x: tensor<4xf16>) -> tensor<4xf16> {
  %wide = arith.constant dense<0.1> : tensor<4xf64>
  %four = arith.constant dense<4.0> : tensor<4xf16>
  %tenth = arith.truncf %wide : tensor<4xf64> to tensor<4xf16>
  %two = math.sqrt %four : tensor<4xf16>
  %square = math.powf %x, %two : tensor<4xf16>
  %y = arith.addf %square, %tenth : tensor<4xf16>
  return %y : tensor<4xf16>
}

// Adding +0 would change a -0, which no sum is.
// CHECK-LABEL: @zero_addends
// CHECK: %[[SUMS:.*]] = mid.contract
// CHECK: %[[KEPT:.*]] = arith.addf %arg1
// CHECK: return %[[SUMS]], %[[KEPT]]
func.func @zero_addends(%x: tensor<4x8xf32>, %y: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %sums = mid.contract %x, %x : tensor<4x8xf32>, tensor<4x8xf32> -> tensor<4xf32>
  %a = arith.addf %sums, %zero : tensor<4xf32>
  %b = arith.addf %y, %zero : tensor<4xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @repeat
// CHECK-NEXT: math.exp
// CHECK-NEXT: mid.repeat 3 carried(%{{[^)]*}}) iterated(%[[W:[^ ]*]] = %arg1 : tensor<3x4xf32>) {
// CHECK-NEXT: arith.mulf %[[W]], %[[W]]
func.func @repeat(%x: tensor<4xf32>, %stack: tensor<3x4xf32> {mid.parameter},
                  %other: tensor<3x4xf32> {mid.parameter}) -> tensor<4xf32> {
  %y = mid.repeat 3 carried(%h = %x : tensor<4xf32>)
      iterated(%a = %stack : tensor<3x4xf32>, %b = %stack : tensor<3x4xf32>, %unused = %other : tensor<3x4xf32>) {
    %same = math.exp %x : tensor<4xf32>
    %0 = arith.mulf %a, %b : tensor<4xf32>
    %1 = arith.addf %0, %same : tensor<4xf32>
    %2 = arith.addf %1, %h : tensor<4xf32>
    mid.yield %2 : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @broadcast_conditions
// CHECK-NEXT: mid.assert %arg0, "bad" : tensor<4xi1>
func.func @broadcast_conditions(%holds: tensor<4xi1>) {
  %all = mid.view %holds <[4] to [4, 8] at (d0, d1) -> (d0)> : tensor<4xi1> -> tensor<4x8xi1>
  mid.assert %all, "bad" : tensor<4x8xi1>
  return
}

// CHECK-LABEL: @repeated_indices
// CHECK: %[[ROWS:.*]] = mid.gather %arg0, %{{.*}} -> tensor<4x8xf32>
// CHECK-NEXT: mid.view %[[ROWS]] {{.*}} -> tensor<12x8xf32>
func.func @repeated_indices(%table: tensor<5x8xf32>, %rows: tensor<4xi32>) -> tensor<12x8xf32> {
  %all = mid.view %rows <[4] to [3, 4] at (b, t) -> (t) to [12, 1]> : tensor<4xi32> -> tensor<12x1xi32>
  %y = mid.gather %table, %all : tensor<5x8xf32>, tensor<12x1xi32> -> tensor<12x8xf32>
  return %y : tensor<12x8xf32>
}
