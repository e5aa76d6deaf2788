// RUN: split-file %s %t
// DEFINE: %{plan} = not tile-opt %t/gemm.mlir 2>&1 --mid-select-grids
// RUN: %{plan}=grids=4x4 | FileCheck %s --check-prefix=SYNTAX
// RUN: %{plan}=grids=auto,auto | FileCheck %s --check-prefix=COUNT
// RUN: %{plan}="tiles=3 grids=2x2x1" | FileCheck %s --check-prefix=TILES
// RUN: %{plan}=grids=5x1x1 | FileCheck %s --check-prefix=ROWS
// RUN: %{plan}=grids=1x3x1 | FileCheck %s --check-prefix=COLUMNS
// RUN: %{plan}=grids=1x1x3 | FileCheck %s --check-prefix=INNER
// RUN: %{plan}=grids=1x1x2/2x2 | FileCheck %s --check-prefix=OWNERS
// RUN: %{plan}=grids=1x2x2/1x2 | FileCheck %s --check-prefix=SPLIT
// RUN: %{plan}=tiles=0 | FileCheck %s --check-prefix=RANGE
// RUN: not tile-opt %t/fp8.mlir 2>&1 --mid-select-grids=grids=1x1x1+packed | FileCheck %s --check-prefix=PACKED
// RUN: tile-opt %t/others.mlir --split-input-file --verify-diagnostics --mid-select-grids=tiles=2

// SYNTAX: gemm.mlir:2:8: error: '4x4' is not a grid
// COUNT: error: 2 grids were given, but the model has 1 GEMMs
// TILES: gemm.mlir:2:8: error: grid 2x2x1 is impossible here: it needs 4 tiles, and there are 3
// ROWS: 8 rows make at most 4 partitions
// COLUMNS: 32 columns make at most 2 partitions
// INNER: an inner dimension of 60 in 3 blocks of 32 leaves one empty
// OWNERS: the factor pair needs 4 owners, but 2 tiles share a block
// SPLIT: a block of the result splits at most 8x1
// RANGE: error: the number of tiles must be from 1 to 1472, not 0
// PACKED: only an F16 product can pack its result

//--- gemm.mlir
func.func @main(%x: tensor<8x60xf16>, %w: tensor<60x32xf16>) -> tensor<8x32xf16> {
  %y = mid.gemm %x, %w : tensor<8x60xf16>, tensor<60x32xf16> -> tensor<8x32xf16>
  return %y : tensor<8x32xf16>
}

//--- fp8.mlir
func.func @main(%x: tensor<8x8xf16>) -> tensor<8x8xf16> {
  %y = mid.gemm %x, %x fp8_scale 0 : tensor<8x8xf16>, tensor<8x8xf16> -> tensor<8x8xf16>
  return %y : tensor<8x8xf16>
}

//--- others.mlir
// expected-error@+1 {{expected exactly one function}}
module {}

// -----

func.func @main(%x: tensor<8xf16>) -> tensor<8xf16> {
  // expected-error@+1 {{'arith.negf' op cannot be planned}}
  %y = arith.negf %x : tensor<8xf16>
  return %y : tensor<8xf16>
}

// -----

// expected-error@+1 {{the model does not fit: tile 0 needs at least 10000000000 bytes for tensors, and 636096 are available}}
func.func @main(
    // expected-note@+1 {{10000000000 bytes for this tensor}}
    %x: tensor<100000x100000xf16>) -> tensor<100000x100000xf16> {
  // expected-note@+1 {{10000000000 bytes for this tensor}}
  %y = mid.gelu %x : tensor<100000x100000xf16> -> tensor<100000x100000xf16>
  return %y : tensor<100000x100000xf16>
}

// -----

// expected-error@+1 {{must have one block, and not be planned yet}}
func.func private @declared()

// -----

// expected-error@+1 {{must take and return static tensors of the host's types, not 'f32'}}
func.func @scalar(%x: f32) -> f32 {
  return %x : f32
}

// -----

func.func @computed_members(%x: tensor<2x8xf16>, %h: tensor<8xf16>) {
  %all = mid.gelu %x : tensor<2x8xf16> -> tensor<2x8xf16>
  // expected-error@+1 {{can only iterate over what the host supplies}}
  %y = mid.repeat 2 carried(%a = %h : tensor<8xf16>) iterated(%w = %all : tensor<2x8xf16>) {
    mid.yield %w : tensor<8xf16>
  }
  return
}

// -----

// expected-error@+1 {{must return nonempty tensors}}
func.func @empty(%x: tensor<0xf16>) -> tensor<0xf16> {
  return %x : tensor<0xf16>
}

// -----

func.func @planned(%x: tensor<8xf16>) {
  // expected-error@+1 {{must give nonempty tensors that are not planned yet}}
  %y = mid.gelu %x : tensor<8xf16> -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
  return
}

