// RUN: tile-opt %s --mid-stage-reductions | FileCheck %s

// 1009 is prime, so the runs are padded, with what a maximum ignores.
// CHECK-LABEL: @padded
// CHECK: mid.view %arg0 <[2, 1009] to [2, 1032]
// CHECK: arith.select
// CHECK: mid.reduce [24] from [0xFF800000 : f32]
// CHECK: mid.reduce [43] from [0xFF800000 : f32]
func.func @padded(%x: tensor<2x1009xf32>) -> tensor<2x1xf32> {
  %y = mid.reduce [1009] from [0xFF800000 : f32] %x : tensor<2x1009xf32> -> tensor<2x1xf32> {
  ^bb0(%a: f32, %top: f32):
    %next = arith.maximumf %top, %a : f32
    mid.yield %next : f32
  }
  return %y : tensor<2x1xf32>
}

// CHECK-LABEL: @in_order
// CHECK-NEXT: mid.reduce [1000]
func.func @in_order(%x: tensor<2x1000xf32>) -> tensor<2x1xf32> {
  %y = mid.reduce [1000] from [0.0 : f32] %x : tensor<2x1000xf32> -> tensor<2x1xf32> {
  ^bb0(%a: f32, %state: f32):
    %next = arith.subf %a, %state : f32
    mid.yield %next : f32
  }
  return %y : tensor<2x1xf32>
}

// CHECK-LABEL: @enough_rows
// CHECK-NEXT: mid.reduce [1000]
func.func @enough_rows(%x: tensor<9000x1000xf32>) -> tensor<9000x1xf32> {
  %y = mid.reduce [1000] from [0.0 : f32] %x : tensor<9000x1000xf32> -> tensor<9000x1xf32> {
  ^bb0(%a: f32, %total: f32):
    %next = arith.addf %total, %a : f32
    mid.yield %next : f32
  }
  return %y : tensor<9000x1xf32>
}

// Padding would store the squares, and 300 workers have a run already.
// CHECK-LABEL: @computed_terms
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: mid.reduce [1009]
func.func @computed_terms(%x: tensor<300x1009xf32>) -> tensor<300x1xf32> {
  %squares = arith.mulf %x, %x : tensor<300x1009xf32>
  %y = mid.reduce [1009] from [0.0 : f32] %squares : tensor<300x1009xf32> -> tensor<300x1xf32> {
  ^bb0(%a: f32, %total: f32):
    %next = arith.addf %total, %a : f32
    mid.yield %next : f32
  }
  return %y : tensor<300x1xf32>
}

// CHECK-LABEL: @few_computed_runs
// CHECK: mid.view {{.*}} to [2, 1032]
// CHECK: mid.reduce [24]
func.func @few_computed_runs(%x: tensor<2x1009xf32>) -> tensor<2x1xf32> {
  %squares = arith.mulf %x, %x : tensor<2x1009xf32>
  %y = mid.reduce [1009] from [0.0 : f32] %squares : tensor<2x1009xf32> -> tensor<2x1xf32> {
  ^bb0(%a: f32, %total: f32):
    %next = arith.addf %total, %a : f32
    mid.yield %next : f32
  }
  return %y : tensor<2x1xf32>
}
