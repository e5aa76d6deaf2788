// RUN: tile-opt %s --split-input-file --mid-form-repeat | FileCheck %s

!t = tensor<4x4xf16>
mid.global @a : !t
mid.global @b : !t
mid.global @c : !t
mid.global @last : !t

// CHECK-LABEL: @own
// CHECK-NEXT: mid.repeat 3
// CHECK-NEXT:   mid.load [@a, @b, @c]
// CHECK-NEXT:   mid.gemm
// CHECK-NEXT:   mid.store %{{.*}} to [@a, @b, @c]
// CHECK-NEXT:   mid.store %{{.*}} to [@last]
func.func @own(%x: !t) -> !t {
  %a = mid.load [@a] : !t
  %0 = mid.gemm %x, %a : !t, !t -> !t
  mid.store %0 to [@a] : !t
  mid.store %0 to [@last] : !t
  %b = mid.load [@b] : !t
  %1 = mid.gemm %0, %b : !t, !t -> !t
  mid.store %1 to [@b] : !t
  mid.store %1 to [@last] : !t
  %c = mid.load [@c] : !t
  %2 = mid.gemm %1, %c : !t, !t -> !t
  mid.store %2 to [@c] : !t
  mid.store %2 to [@last] : !t
  return %2 : !t
}

// -----

!t = tensor<4x4xf16>
mid.global @a : !t
mid.global @b : !t
mid.global @c : !t

// CHECK-LABEL: @also_elsewhere
// CHECK-NOT: mid.repeat
// CHECK: mid.load [@a]
// CHECK: mid.load [@b]
// CHECK: mid.load [@c]
// CHECK: mid.store %{{.*}} to [@b]
func.func @also_elsewhere(%x: !t) -> !t {
  %a = mid.load [@a] : !t
  %0 = mid.gemm %x, %a : !t, !t -> !t
  %b = mid.load [@b] : !t
  %1 = mid.gemm %0, %b : !t, !t -> !t
  %c = mid.load [@c] : !t
  %2 = mid.gemm %1, %c : !t, !t -> !t
  mid.store %2 to [@b] : !t
  return %2 : !t
}

// -----

!t = tensor<4x4xf16>
mid.global @a : !t

// The first layer must read before the store, and the others after it.
// CHECK-LABEL: @store_between
// CHECK-NEXT: mid.load [@a]
// CHECK-NEXT: mid.gemm
// CHECK-NEXT: mid.store
func.func @store_between(%x: !t) -> !t {
  %a = mid.load [@a] : !t
  %0 = mid.gemm %x, %a : !t, !t -> !t
  mid.store %x to [@a] : !t
  %b = mid.load [@a] : !t
  %1 = mid.gemm %0, %b : !t, !t -> !t
  %c = mid.load [@a] : !t
  %2 = mid.gemm %1, %c : !t, !t -> !t
  return %2 : !t
}
