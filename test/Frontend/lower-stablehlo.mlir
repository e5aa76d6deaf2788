// RUN: tile-opt %s --allow-unregistered-dialect --frontend-lower-stablehlo | FileCheck %s

!x = tensor<4xf32>
!n = tensor<i32>

// CHECK-LABEL: @while
// CHECK: %[[FIRST:.*]] = tensor.extract %arg1[]
// CHECK: scf.while ({{.*}} = %arg0, {{.*}} = %[[FIRST]]) : (tensor<4xf32>, i32)
// CHECK: scf.condition
// CHECK: math.sin
// CHECK: scf.yield
func.func @while(%x: !x, %first: !n, %end: !n) -> !x {
  %y:2 = "stablehlo.while"(%x, %first) ({
  ^bb0(%h: !x, %i: !n):
    %more = arith.cmpi slt, %i, %end : !n
    "stablehlo.return"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%h: !x, %i: !n):
    %next = math.sin %h : !x
    %twice = arith.addi %i, %i : !n
    "stablehlo.return"(%next, %twice) : (!x, !n) -> ()
  }) : (!x, !n) -> (!x, !n)
  return %y#0 : !x
}

// Any number but 0 and 1, even a negative one, chooses the last branch.
// CHECK-LABEL: @case
// CHECK: %[[EARLY:.*]] = arith.cmpi ule, %[[CHOICE:.*]], %c1_i32
// CHECK: scf.if %[[EARLY]]
// CHECK: arith.cmpi ule, %[[CHOICE]], %c0_i32
// CHECK: scf.yield %arg1
// CHECK: scf.yield %arg2
// CHECK: scf.yield %arg3
func.func @case(%choice: !n, %a: !x, %b: !x, %c: !x) -> !x {
  %y = "stablehlo.case"(%choice) ({ "stablehlo.return"(%a) : (!x) -> () },
                                 { "stablehlo.return"(%b) : (!x) -> () },
                                 { "stablehlo.return"(%c) : (!x) -> () }) : (!n) -> !x
  return %y : !x
}

// CHECK-LABEL: @hints
// CHECK-NEXT: return %arg1, %arg0
func.func @hints(%a: !x, %b: !x) -> (!x, !x) {
  %held:2 = "stablehlo.optimization_barrier"(%a, %b) : (!x, !x) -> (!x, !x)
  %c = "sdy.sharding_constraint"(%held#1) : (!x) -> !x
  %d = "stablehlo.custom_call"(%held#0) <{call_target_name = "Sharding"}> : (!x) -> !x
  return %c, %d : !x, !x
}

// CHECK-LABEL: @reduce_nothing
// CHECK: linalg.generic {{.*}} ins(%arg1 : tensor<f32>) outs({{.*}} : tensor<4xf32>)
func.func @reduce_nothing(%none: tensor<0x4xf32>, %start: tensor<f32>) -> !x {
  %y = "stablehlo.reduce"(%none, %start) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    "stablehlo.return"(%a) : (tensor<f32>) -> ()
  }) : (tensor<0x4xf32>, tensor<f32>) -> !x
  return %y : !x
}

// CHECK-LABEL: @malformed
// CHECK: stablehlo.while
// CHECK: stablehlo.case
// CHECK: stablehlo.optimization_barrier
// CHECK: stablehlo.custom_call
func.func @malformed(%x: !x, %n: !n) {
  "stablehlo.while"(%x) : (!x) -> !x
  "stablehlo.case"(%n) ({ "stablehlo.return"(%n) : (!n) -> () }, {}) : (!n) -> !x
  "stablehlo.optimization_barrier"(%x) : (!x) -> !n
  "stablehlo.custom_call"(%x) <{call_target_name = "lapack_spotrf_ffi"}> : (!x) -> !x
  return
}

// CHECK-LABEL: @reduce_along_nothing
// CHECK-NEXT: return %arg0
func.func @reduce_along_nothing(%x: tensor<4xi1>, %start: tensor<i1>) -> tensor<4xi1> {
  %0 = "stablehlo.reduce"(%x, %start) <{dimensions = array<i64>}> ({
  ^bb0(%a: tensor<i1>, %b: tensor<i1>):
    %any = arith.ori %a, %b : tensor<i1>
    "stablehlo.return"(%any) : (tensor<i1>) -> ()
  }) : (tensor<4xi1>, tensor<i1>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}
