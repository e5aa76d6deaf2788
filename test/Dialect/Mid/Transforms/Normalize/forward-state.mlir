// RUN: tile-opt %s --mid-forward-state | FileCheck %s

!t = tensor<4xf32>
mid.global @a : !t

// CHECK-LABEL: @block
// CHECK-NEXT: %[[OLD:.*]] = mid.load [@a]
// CHECK-NEXT: mid.store %arg1 to [@a]
// CHECK-NEXT: return %[[OLD]], %[[OLD]], %arg0
func.func @block(%x: !t, %y: !t) -> (!t, !t, !t) {
  %first = mid.load [@a] : !t
  mid.store %first to [@a] : !t
  %second = mid.load [@a] : !t
  mid.store %x to [@a] : !t
  %third = mid.load [@a] : !t
  mid.store %y to [@a] : !t
  return %first, %second, %third : !t, !t, !t
}

// A loop may read what was stored before it, and may change it.
// CHECK-LABEL: @loop
// CHECK-NEXT: mid.store %arg0
// CHECK-NEXT: mid.repeat
// CHECK-NEXT:   mid.load
// CHECK-NEXT:   mid.store
// CHECK:      %[[LAST:.*]] = mid.load
// CHECK-NEXT: mid.store %arg0
// CHECK-NEXT: return %[[LAST]]
func.func @loop(%x: !t) -> !t {
  mid.store %x to [@a] : !t
  %r = mid.repeat 3 carried(%h = %x : !t) {
    %old = mid.load [@a] : !t
    mid.store %h to [@a] : !t
    mid.yield %old : !t
  }
  %last = mid.load [@a] : !t
  mid.store %x to [@a] : !t
  return %last : !t
}
