// RUN: tile-opt %s --mid-relax-infinities --mid-select-grids="tiles=8 grids=2x2x2 finalists=1" | FileCheck %s

// A tile gets its stretch of pixels once, with a halo, and not once for each tap. The bias and the
// ReLU join the sum of the partial results.
// CHECK: mid.partial_conv {{.*}} step 1 offsets [0, 16, 32] {{.*}} : tensor<1x2x26x32xf16
// CHECK: mid.fused
// CHECK-NEXT: mid.reduce_scatter
// CHECK-NEXT: mid.add
// CHECK-NEXT: mid.map
// CHECK: mid.box_pool inputs [48] maximum {{.*}} {finite}

// DEFINE: %{refuse} = not tile-opt %s 2>&1 --mid-select-grids
// RUN: %{refuse}="tiles=8 grids=9x1x1" | FileCheck %s --check-prefix=TILES
// TILES: grid 9x1x1 is impossible here: it needs 9 tiles, and there are 8
// RUN: %{refuse}=grids=1x1x1+swapped | FileCheck %s --check-prefix=VARIANT
// VARIANT: a convolution's only variant is +rows-first
// RUN: %{refuse}=grids=1x3x1 | FileCheck %s --check-prefix=COLUMNS
// COLUMNS: 32 columns make at most 2 partitions
// RUN: %{refuse}=grids=1x1x3 | FileCheck %s --check-prefix=CHANNELS
// CHANNELS: 32 channels make at most 2 blocks
// RUN: %{refuse}=grids=1x1x2/2x2 | FileCheck %s --check-prefix=OWNERS
// OWNERS: the factor pair needs 4 owners, but 2 tiles share a block

!rows = tensor<48x32xf16>

func.func @main(%x: tensor<1x48x32xf16>, %w: tensor<3x32x32xf16> {mid.parameter},
                %bias: tensor<1x32xf16> {mid.parameter}, %v: tensor<32x16xf16> {mid.parameter}) -> tensor<24x16xf16> {
  %conv = mid.conv %x, %w outputs [48] strides [1] dilations [1] padding [1] : tensor<1x48x32xf16>, tensor<3x32x32xf16> -> !rows
  %sum = mid.add %conv, %bias : !rows, tensor<1x32xf16> -> !rows
  %relu = mid.map %sum : !rows -> !rows {
  ^bb0(%value: f16):
    %zero = arith.constant 0.0 : f16
    %larger = arith.maximumf %value, %zero : f16
    mid.yield %larger : f16
  }
  %images = mid.view %relu <[48, 32] to [1, 48, 32]> : !rows -> tensor<1x48x32xf16>
  %pooled = mid.pool maximum %images taps [2] strides [2] dilations [1] padding [0] : tensor<1x48x32xf16> -> tensor<1x24x32xf16>
  %matrix = mid.view %pooled <[1, 24, 32] to [24, 32]> : tensor<1x24x32xf16> -> tensor<24x32xf16>
  %y = mid.gemm %matrix, %v : tensor<24x32xf16>, tensor<32x16xf16> -> tensor<24x16xf16>
  return %y : tensor<24x16xf16>
}
