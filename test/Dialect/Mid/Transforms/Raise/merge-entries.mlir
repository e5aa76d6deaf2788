// RUN: tile-opt %s --split-input-file --verify-diagnostics --mid-merge-entries | FileCheck %s

!t = tensor<4xf32>

// Parameters are shared by name, and inputs never. Constants are shared by value,
// or by name if they have none.
// CHECK:      mid.entry_point "a" arguments [0, 1] results [0]
// CHECK-NEXT: mid.entry_point "b" arguments [1, 2] results [1, 2, 3, 4]
// CHECK-NEXT: func.func @entries(%arg0: tensor<4xf32> {mid.name = "x"},
// CHECK-SAME:   %arg1: tensor<4xi32> {mid.index_bound = 5 : i64, mid.name = "w", mid.parameter},
// CHECK-SAME:   %arg2: tensor<4xf32> {mid.name = "x"})
// CHECK-NEXT:   %[[ONES:.*]] = mid.constant "c'" = dense<1.0
// CHECK-NEXT:   %[[ELIDED:.*]] = mid.constant "e" :
// CHECK-NEXT:   %[[OTHER:.*]] = mid.constant "c" :
// CHECK-NEXT:   mid.case 0
// CHECK-NEXT:     arith.addf %[[ONES]], %[[ELIDED]]
// CHECK:        mid.case 1
// CHECK-NEXT:     mid.return %arg2, %[[ONES]], %[[ELIDED]], %[[OTHER]]
// CHECK-NOT:  @unused
mid.entry_point "a" arguments [0, 1] results [0]
mid.entry_point "b" arguments [0, 1] results [0, 1, 2, 3]
func.func @a(%x: !t {mid.name = "x"},
             %w: tensor<4xi32> {mid.name = "w", mid.parameter, mid.index_bound = 5}) -> !t {
  %ones = mid.constant "c" = dense<1.0> : !t
  %elided = mid.constant "e" : !t
  %sum = arith.addf %ones, %elided : !t
  return %sum : !t
}
func.func @b(%w: tensor<4xi32> {mid.name = "w", mid.parameter, mid.index_bound = 9},
             %x: !t {mid.name = "x"}) -> (!t, !t, !t, !t) {
  %ones = mid.constant "d" = dense<1.0> : !t
  %elided = mid.constant "e" : !t
  %other = mid.constant "c" : !t
  return %x, %ones, %elided, %other : !t, !t, !t, !t
}
func.func @unused() {
  return
}

// -----

!t = tensor<4xf32>

// The recipe computes once what both want.
// CHECK:      mid.recipe {
// CHECK-NEXT:   %[[W:.*]] = mid.argument 1 "w"
// CHECK-NEXT:   %[[ROOT:.*]] = math.sqrt %[[W]]
// CHECK-NEXT:   mid.provide "first" = %[[ROOT]]
// CHECK-NEXT:   %[[EXP:.*]] = math.exp %[[W]]
// CHECK-NEXT:   mid.provide "third" = %[[EXP]]
// CHECK-NEXT: }
// CHECK:      %[[FIRST:.*]] = mid.constant "first"
// CHECK-NEXT: %[[THIRD:.*]] = mid.constant "third"
// CHECK:      mid.return %[[FIRST]] :
// CHECK:      mid.return %[[FIRST]], %[[THIRD]] :
mid.entry_point "a" arguments [0, 1] results [0]
mid.entry_point "b" arguments [0] results [0, 1]
mid.recipe {
  %0 = mid.argument 1 "w" : !t
  %1 = math.sqrt %0 : !t
  mid.provide "first" = %1 : !t
  %2 = mid.argument 0 "w" : !t
  %3 = math.sqrt %2 : !t
  mid.provide "second" = %3 : !t
  %4 = math.exp %2 : !t
  mid.provide "third" = %4 : !t
}
func.func @a(%x: !t, %w: !t {mid.name = "w", mid.parameter}) -> !t {
  %root = mid.constant "first" : !t
  return %root : !t
}
func.func @b(%w: !t {mid.name = "w", mid.parameter}) -> (!t, !t) {
  %root = mid.constant "second" : !t
  %exp = mid.constant "third" : !t
  return %root, %exp : !t, !t
}

// -----

// Without entry points, functions stay apart.
// CHECK: func.func @first
// CHECK: func.func @second
func.func @first() {
  return
}
func.func @second() {
  return
}

// -----

mid.entry_point "a" arguments [0] results []
mid.entry_point "b" arguments [0] results []
// expected-note @+1 {{it is also declared here}}
func.func @a(%w: tensor<4xf32> {mid.name = "w", mid.parameter}) {
  return
}
// expected-error @+1 {{entry points share the parameter "w", but give it different types}}
func.func @b(%w: tensor<4xf16> {mid.name = "w", mid.parameter}) {
  return
}

// -----

mid.entry_point "a" arguments [] results []
mid.entry_point "b" arguments [] results []
func.func @a() {
  %w = mid.constant "w" : tensor<4xf32>
  return
}
func.func @b() {
  // expected-error @+1 {{entry points share the constant "w", but give it different types}}
  %w = mid.constant "w" : tensor<8xf32>
  return
}

// -----

mid.entry_point "a" arguments [] results []
// expected-error @+1 {{must name a function of its own, as one of at most 256}}
mid.entry_point "c" arguments [] results []
func.func @a() {
  return
}
func.func @b() {
  return
}

// -----

mid.entry_point "a" arguments [] results []
mid.entry_point "b" arguments [] results []
func.func @a() {
  return
}
// expected-error @+1 {{must have one block, to be an entry point}}
func.func private @b()
