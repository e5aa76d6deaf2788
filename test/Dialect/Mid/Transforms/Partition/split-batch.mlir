// RUN: split-file %s %t
// RUN: tile-opt %t/split.mlir --split-input-file --mid-split-batch=passes=3 | FileCheck %s
// RUN: tile-opt %t/refused.mlir --split-input-file --mid-split-batch=passes=2 --verify-diagnostics
// RUN: not tile-opt %t/split.mlir --split-input-file --mid-split-batch=passes=0 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: the number of passes must be from 1 to 65536, not 0

// The batch is merged with the tokens, and the positions only repeat for it.
// CHECK: mid.passes 1 of 3 arguments [0, -1, -1] results [0, -1]
// CHECK: @tokens(%arg0: tensor<2x4x16xf16>, {{.*}}) -> (tensor<8x16xf16>, tensor<4x16xf16>)
// CHECK: mid.add {{.*}} : tensor<8x16xf16>, tensor<8x16xf16>
// CHECK: mid.gemm {{.*}} : tensor<8x16xf16>, tensor<16x16xf16>

// Three passes of three overlap. The batch comes second, and reaches the state only in the loop.
// CHECK: mid.passes 3 of 7 arguments [1, -1] results [0]
// CHECK: @recurrence(%arg0: tensor<5x3x16xf16>
// CHECK: mid.repeat 5 carried(%{{.*}} : tensor<3x16xf16>) iterated(%{{.*}} = %arg0

// CHECK: mid.passes 1 of 3 arguments [0, -1] results [0]
// CHECK: mid.conv {{.*}} : tensor<2x6x2xf32>, tensor<3x2x8xf32> -> tensor<8x8xf32>

//--- split.mlir
!rows = tensor<24x16xf16>
!w = tensor<16x16xf16>
!positions = tensor<4x16xf16>
func.func @tokens(%x: tensor<6x4x16xf16>, %p: !positions {mid.parameter}, %w: !w {mid.parameter}) -> (!rows, !positions) {
  %rows = mid.view %x <[6, 4, 16] to [24, 16]> : tensor<6x4x16xf16> -> !rows
  %all = mid.view %p <[4, 16] to [6, 4, 16] at (b, t, c) -> (t, c) to [24, 16]> : !positions -> !rows
  %sum = mid.add %rows, %all : !rows, !rows -> !rows
  %y = mid.gemm %sum, %w : !rows, !w -> !rows
  return %y, %p : !rows, !positions
}

// -----

!h = tensor<7x16xf16>
func.func @recurrence(%xs: tensor<5x7x16xf16>, %start: tensor<16xf16> {mid.parameter}) -> !h {
  %first = mid.view %start <[16] to [7, 16] at (b, c) -> (c)> : tensor<16xf16> -> !h
  %y = mid.repeat 5 carried(%h = %first : !h) iterated(%x = %xs : tensor<5x7x16xf16>) {
    %smooth = mid.gelu %h : !h -> !h
    %next = mid.add %smooth, %x : !h, !h -> !h
    mid.yield %next : !h
  }
  return %y : !h
}

// -----

func.func @images(%x: tensor<6x6x2xf32>, %w: tensor<3x2x8xf32> {mid.parameter}) -> tensor<24x8xf32> {
  %y = mid.conv %x, %w outputs [4] strides [1] dilations [1] padding [0] : tensor<6x6x2xf32>, tensor<3x2x8xf32> -> tensor<24x8xf32>
  return %y : tensor<24x8xf32>
}

//--- refused.mlir
!v = tensor<8xf32>
// expected-error @+1 {{the model has no batch that can run in passes}}
func.func @sum(%x: !v) -> tensor<1xf32> {
  // expected-note @+1 {{if it is dimension 0 of argument 0, this op mixes its entries, or tells them apart}}
  %y = mid.reduce [8] from [0.0 : f32] %x : !v -> tensor<1xf32> {
  ^bb0(%a: f32, %total: f32):
    %next = arith.addf %total, %a : f32
    mid.yield %next : f32
  }
  return %y : tensor<1xf32>
}

// -----

!v = tensor<8xi64>
// expected-error @+1 {{no batch}}
func.func @position(%x: !v) -> !v {
  // expected-note @+1 {{tells them apart}}
  %y = mid.map %x : !v -> !v {
  ^bb0(%a: i64):
    %i = mid.index 0
    %sum = arith.addi %a, %i : i64
    mid.yield %sum : i64
  }
  return %y : !v
}

// -----

!v = tensor<8xf16>
// expected-error @+1 {{no batch}}
func.func @parameter_for_each(%x: !v, %p: !v {mid.parameter}) -> !v {
  // expected-note @+1 {{tells them apart}}
  %y = mid.add %x, %p : !v, !v -> !v
  return %y : !v
}

// -----

!v = tensor<8xf16>
// expected-error @+1 {{no batch}}
func.func @shifted(%x: !v) -> !v {
  // expected-note @+1 {{mixes its entries}}
  %y = mid.view %x <[8] to [8] at (i) -> (i + 1)> : !v -> !v
  return %y : !v
}

// -----

// expected-error @+2 {{no batch}}
// expected-note @+1 {{this input would be sent again for each pass}}
func.func @other_input(%x: tensor<8xf16>, %z: tensor<3xf16>) -> (tensor<8xf16>, tensor<3xf16>) {
  return %x, %z : tensor<8xf16>, tensor<3xf16>
}

// -----

// expected-error @+1 {{expected one imported function, for the whole batch}}
module {
  mid.passes 1 of 2 arguments [] results []
  func.func @again() {
    return
  }
}

// -----

// The rows of one image differ, although no operand has their dimension.
!rows = tensor<8x4xf16>
// expected-error @+1 {{no batch}}
func.func @rows_of_fixed_image(%x: !rows, %image: tensor<1x10x4xf16> {mid.parameter},
                               %w: tensor<3x4x4xf16> {mid.parameter}) -> !rows {
  %table = mid.conv %image, %w outputs [8] strides [1] dilations [1] padding [0] : tensor<1x10x4xf16>, tensor<3x4x4xf16> -> !rows
  // expected-note @+2 {{dimension 0 of argument 0, this op mixes}}
  // expected-note @+1 {{dimension 1 of argument 0, this op mixes}}
  %y = mid.add %x, %table : !rows, !rows -> !rows
  return %y : !rows
}
