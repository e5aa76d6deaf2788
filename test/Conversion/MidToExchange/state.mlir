// RUN: tile-opt %s --split-input-file --verify-diagnostics --convert-mid-to-exchange | FileCheck %s

!t = tensor<1x8x4xf32, #mid.layout<[[1], [4, 4], [4]], row_major, tiles [0, 1, 0]>>
!row = tensor<1x1x4xf32, #mid.layout<[[1], [1], [4]], row_major, tiles [0, 0, 0], copies 2 by 1>>
!at = tensor<1x1x1xi32, #mid.layout<[[1], [1], [1]], row_major, tiles [0, 0, 0], copies 2 by 1>>
mid.global @a = dense<1.0> : tensor<8x4xf32>
mid.global @b : tensor<8x4xf32>

// CHECK-NOT:   mid.global
// CHECK-LABEL: func @layers()
// CHECK:       %[[STATE:.*]] = exchange.buffer state members 2
// CHECK:       exchange.bind state "a" {{.*}} value dense<1.0{{.*}} to %[[STATE]] {{.*}} first 0 count 1
// CHECK:       exchange.bind state "b" {{.*}} to %[[STATE]] {{.*}} first 1 count 1
// CHECK:       exchange.repeat 2
// CHECK-NOT:   @copy
// CHECK:         @update_0(%[[STATE]] size 64,
// CHECK-NOT:   @copy
// CHECK:       return
func.func @layers(%x: tensor<1x1x4xf32>, %i: tensor<1x1x1xi32>) {
  %row = mid.upload %x : tensor<1x1x4xf32> -> !row
  %at = mid.upload %i : tensor<1x1x1xi32> -> !at
  %same = mid.repeat 2 carried(%h = %row : !row) {
    mid.store_at %row at %at to [@a, @b] : !row, !at into !t
    mid.yield %h : !row
  }
  return
}

// The old value is saved, as it is needed later. Its own first update is in place, and the second
// is not, since the first one's result is returned.
// CHECK-LABEL: func @old_value()
// CHECK:       @copy_{{.*}}(%[[OLD:[a-z_0-9]*]] size 64, %state size 64)
// CHECK:       @update_0(%state size 64,
// CHECK-NOT:   @copy
// CHECK:       @update_0(%[[OLD]] size 64,
// CHECK:       @copy_{{.*}}(%[[NEW:[a-z_0-9]*]] size 64, %[[OLD]] size 64)
// CHECK:       @update_0(%[[NEW]] size 64,
func.func @old_value(%x: tensor<1x1x4xf32>, %i: tensor<1x1x1xi32>) -> (tensor<8x4xf32>, tensor<8x4xf32>) {
  %row = mid.upload %x : tensor<1x1x4xf32> -> !row
  %at = mid.upload %i : tensor<1x1x1xi32> -> !at
  %old = mid.load [@a] : !t
  mid.store_at %row at %at to [@a] : !row, !at into !t
  %first = mid.update %row at %at into %old : !row, !at into !t
  %second = mid.update %row at %at into %first : !row, !at into !t
  %y = mid.download %first : !t -> tensor<8x4xf32>
  %z = mid.download %second : !t -> tensor<8x4xf32>
  return %y, %z : tensor<8x4xf32>, tensor<8x4xf32>
}

// -----

!t = tensor<1x8x4xf32, #mid.layout<[[1], [4, 4], [4]], row_major, tiles [0, 1, 0]>>
!row = tensor<1x1x4xf32, #mid.layout<[[1], [1], [4]], row_major, tiles [0, 0, 0]>>
!at = tensor<1x1x1xi32, #mid.layout<[[1], [1], [1]], row_major, tiles [0, 0, 0]>>
mid.global @a : tensor<8x4xf32>
func.func @row_on_one_tile(%x: tensor<1x1x4xf32>, %i: tensor<1x1x1xi32>) {
  %row = mid.upload %x : tensor<1x1x4xf32> -> !row
  %at = mid.upload %i : tensor<1x1x1xi32> -> !at
  // expected-error @+1 {{has layouts that do not suit its kernel}}
  mid.store_at %row at %at to [@a] : !row, !at into !t
  return
}

// -----

mid.global @a : tensor<8x4xf32>
func.func @unplanned() {
  // expected-error @+1 {{is not planned; run mid-select-grids first}}
  %old = mid.load [@a] : tensor<8x4xf32>
  return
}
