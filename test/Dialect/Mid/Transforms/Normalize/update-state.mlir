// RUN: tile-opt %s --mid-simplify --mid-update-state | FileCheck %s

!t = tensor<1x8x4xf32>
!row = tensor<1x1x4xf32>
!at = tensor<1x1x1xi32>
mid.global @a : !t
mid.global @b : !t

// Each version that has other readers is loaded while the global holds it.
// CHECK-LABEL: @chain
// CHECK-NEXT: %[[OLD:.*]] = mid.load [@a]
// CHECK-NEXT: mid.store_at %arg0 at %arg1 to [@a]
// CHECK-NEXT: %[[BETWEEN:.*]] = mid.load [@a]
// CHECK-NEXT: mid.store_at %arg0 at %arg2 to [@a]
// CHECK-NEXT: return %[[OLD]], %[[BETWEEN]]
func.func @chain(%x: !row, %i: !at, %j: !at) -> (!t, !t) {
  %old = mid.load [@a] : !t
  %between = mid.update %x at %i into %old : !row, !at into !t
  %new = mid.update %x at %j into %between : !row, !at into !t
  mid.store %new to [@a] : !t
  return %old, %between : !t, !t
}

// CHECK-LABEL: @carried
// CHECK-NEXT: mid.repeat 3 carried(%[[H:.*]] = %arg0 : tensor<1x1x4xf32>) {
// CHECK-NEXT:   mid.store_at %[[H]] at %arg1 to [@a]
// CHECK-NOT: mid.store
func.func @carried(%x: !row, %i: !at) {
  %old = mid.load [@a] : !t
  %r:2 = mid.repeat 3 carried(%t = %old : !t, %h = %x : !row) {
    %new = mid.update %h at %i into %t : !row, !at into !t
    %next = math.sin %h : !row
    mid.yield %new, %next : !t, !row
  }
  mid.store %r#0 to [@a] : !t
  return
}

// A branch that is not taken moves the position outside.
// CHECK-LABEL: @branch
// CHECK:      arith.constant dense<-1>
// CHECK:      arith.select {{.*}}xi32>
// CHECK-NOT:  mid.load
// CHECK:      mid.store_at
// CHECK-NEXT: return
func.func @branch(%x: !row, %i: !at, %taken: tensor<1xi1>) {
  %old = mid.load [@a] : !t
  %all = mid.view %taken <[1] to [1, 8, 4] at (d0, d1, d2) -> (0)> : tensor<1xi1> -> tensor<1x8x4xi1>
  %new = mid.update %x at %i into %old : !row, !at into !t
  %chosen = arith.select %all, %new, %old : tensor<1x8x4xi1>, !t
  mid.store %chosen to [@a] : !t
  return
}

// The update of one global that goes to another is a copy.
// CHECK-LABEL: @elsewhere
// CHECK-NEXT: mid.load [@a]
// CHECK-NEXT: mid.update
// CHECK-NEXT: mid.store %{{.*}} to [@b]
// CHECK-NEXT: math.sin
func.func @elsewhere(%x: !row, %i: !at) -> !row {
  %old = mid.load [@a] : !t
  %new = mid.update %x at %i into %old : !row, !at into !t
  %y = math.sin %x : !row
  mid.store %new to [@b] : !t
  return %y : !row
}

// The loop must still see the old value.
// CHECK-LABEL: @read_between
// CHECK: mid.update
// CHECK: mid.repeat
// CHECK: mid.store %
func.func @read_between(%x: !row, %i: !at, %start: !t) -> !t {
  %old = mid.load [@a] : !t
  %new = mid.update %x at %i into %old : !row, !at into !t
  %r = mid.repeat 3 carried(%h = %start : !t) {
    %seen = mid.load [@a] : !t
    %sum = arith.addf %h, %seen : !t
    mid.yield %sum : !t
  }
  mid.store %new to [@a] : !t
  return %r : !t
}
