// RUN: tile-opt %s --split-input-file --verify-diagnostics --mid-select-grids='tiles=8 finalists=1' > %t
// RUN: FileCheck %s < %t
// RUN: tile-opt %t --split-input-file --convert-mid-to-exchange | FileCheck %s --check-prefix=EXCHANGE

!w = tensor<128x128xf16>

// The weights are uploaded once. The case of one row uses them where they lie,
// although it comes second, and the other fetches them.
// CHECK:      %[[W:.*]] = mid.upload %arg2
// CHECK-NOT:  mid.upload %arg2
// CHECK:      mid.case 0
// CHECK:        mid.relayout %[[W]]
// CHECK:      mid.case 1
// CHECK-NOT:    mid.relayout %[[W]]
// CHECK:        %[[W]]
// CHECK-NOT:    mid.relayout %[[W]]
// CHECK:        mid.return

// EXCHANGE:     exchange.bind parameter 2
// EXCHANGE:     exchange.case 0 {
// EXCHANGE:       exchange.bind input 0
// EXCHANGE:       exchange.bind output 0
// EXCHANGE:     exchange.case 1 {
// EXCHANGE:       exchange.bind input 1
// EXCHANGE:       exchange.bind output 1
func.func @entries(%many: tensor<512x128xf16>, %one: tensor<1x128xf16>, %w: !w {mid.parameter})
    -> (tensor<512x128xf16>, tensor<1x128xf16>) {
  %first = mid.case 0 -> tensor<512x128xf16> {
    %y = mid.gemm %many, %w : tensor<512x128xf16>, !w -> tensor<512x128xf16>
    mid.return %y : tensor<512x128xf16>
  }
  %second = mid.case 1 -> tensor<1x128xf16> {
    %y = mid.gemm %one, %w : tensor<1x128xf16>, !w -> tensor<1x128xf16>
    mid.return %y : tensor<1x128xf16>
  }
  return %first, %second : tensor<512x128xf16>, tensor<1x128xf16>
}

// -----

!w = tensor<64x32xf16>

// The first case reads a transposed part of the weights, and the second all.
// CHECK-LABEL: func.func @part
// CHECK:         mid.upload %arg2
// CHECK-NOT:     mid.upload %arg2
// CHECK:         mid.case 0
func.func @part(%one: tensor<1x32xf16>, %many: tensor<40x64xf16>, %w: !w {mid.parameter})
    -> (tensor<1x48xf16>, tensor<40x32xf16>) {
  %first = mid.case 0 -> tensor<1x48xf16> {
    %part = mid.view %w <[64, 32] to [32, 48] at (i, j) -> (j, i)> : !w -> tensor<32x48xf16>
    %y = mid.gemm %one, %part : tensor<1x32xf16>, tensor<32x48xf16> -> tensor<1x48xf16>
    mid.return %y : tensor<1x48xf16>
  }
  %second = mid.case 1 -> tensor<40x32xf16> {
    %y = mid.gemm %many, %w : tensor<40x64xf16>, !w -> tensor<40x32xf16>
    mid.return %y : tensor<40x32xf16>
  }
  return %first, %second : tensor<1x48xf16>, tensor<40x32xf16>
}

// -----

func.func @skipped() {
  // expected-error @+1 {{must have the next number, 0}}
  mid.case 1 {
    mid.return
  }
  return
}

// -----

func.func @beside(%x: tensor<8x32xf16>) {
  // expected-error @+1 {{must be in a case, if there are any}}
  %y = mid.gelu %x : tensor<8x32xf16> -> tensor<8x32xf16>
  mid.case 0 {
    mid.return
  }
  return
}

// -----

func.func @returned(%x: tensor<8x32xf16>) -> tensor<8x32xf16> {
  mid.case 0 {
    mid.return
  }
  // expected-error @+1 {{must return the results of cases}}
  return %x : tensor<8x32xf16>
}
