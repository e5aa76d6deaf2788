// RUN: tile-opt %s --mid-sink-updates | FileCheck %s

!row = tensor<1x1x4xf16>
!cache = tensor<1x8x4xf16>
!at = tensor<1x1x1xi32>
mid.global @keys = dense<0.0> : !cache

// The keys' update waits for the queries, whose step is as early as the keys' own.
// CHECK-LABEL: @step
// CHECK-NEXT: %[[K:.*]] = mid.gelu %arg0
// CHECK-NEXT: %[[Q:.*]] = mid.gelu %arg1
// CHECK-NEXT: mid.store_at %[[K]]
// CHECK-NEXT: mid.load
// CHECK-NEXT: mid.gelu %[[Q]]
func.func @step(%x: !row, %y: !row, %at: !at) -> (!row, !cache) {
  %k = mid.gelu %x : !row -> !row
  mid.store_at %k at %at to [@keys] : !row, !at into !cache
  %keys = mid.load [@keys] : !cache
  %q = mid.gelu %y : !row -> !row
  %later = mid.gelu %q : !row -> !row
  return %later, %keys : !row, !cache
}

// It passes no reader of what it writes, and no other write to that.
// CHECK-LABEL: @ordered
// CHECK-NEXT: mid.gelu %arg0
// CHECK-NEXT: mid.store_at %0
// CHECK-NEXT: mid.store_at %arg1
// CHECK-NEXT: mid.load
// CHECK-NEXT: mid.gelu
func.func @ordered(%x: !row, %y: !row, %at: !at) -> !cache {
  %k = mid.gelu %x : !row -> !row
  mid.store_at %k at %at to [@keys] : !row, !at into !cache
  mid.store_at %y at %at to [@keys] : !row, !at into !cache
  %keys = mid.load [@keys] : !cache
  %read = mid.gelu %keys : !cache -> !cache
  return %read : !cache
}
