// Plans for the few rows of a decoding step.
// RUN: split-file %s %t

// One wide row is normalised in equal parts, a tile for each.
// RUN: tile-opt %t/norm.mlir --mid-select-grids='tiles=256 finalists=1' \
// RUN:   | FileCheck %s --check-prefix=NORM
// NORM: #[[PARTS:.*]] = #mid.layout<{{\[\[}}1], [64 * 64]], row_major, tiles [0, 1]>
// NORM: mid.moments {{.*}} : tensor<1x4096xf16, #[[PARTS]]>

//--- norm.mlir
!row = tensor<1x4096xf16>
func.func @main(%x: !row, %scale: !row {mid.parameter}, %bias: !row {mid.parameter}) -> !row {
  %y = mid.layernorm %x, %scale, %bias epsilon 1.0e-6 : !row, !row, !row -> !row
  return %y : !row
}

// Values lie on the last tiles, apart from the keys, unless the grid has a place.
// RUN: tile-opt %t/mix.mlir --mid-select-grids='tiles=63 finalists=1 grids=1x2x2+streamed+dot' \
// RUN:   | FileCheck %s --check-prefix=MIX -DFIRST=54 -DSECOND=58
// RUN: tile-opt %t/mix.mlir --mid-select-grids='tiles=63 finalists=1 grids=1x2x2+streamed+dot@10' \
// RUN:   | FileCheck %s --check-prefix=MIX -DFIRST=10 -DSECOND=14
// MIX: #[[VALUES:.*]] = #mid.layout<{{\[\[}}2 * 1], [2 * 32], [2 * 16]], row_major, tiles {{\[\[}}[[FIRST]], [[SECOND]]], 2, 1]>
// MIX: mid.partial_mix {{.*}}, tensor<2x64x32xf16, #[[VALUES]]> ->

//--- mix.mlir
func.func @main(%scores: tensor<2x1x64xf32>, %values: tensor<2x64x32xf16>) -> tensor<2x1x32xf16> {
  %y = mid.mix %scores, %values : tensor<2x1x64xf32>, tensor<2x64x32xf16> -> tensor<2x1x32xf16>
  return %y : tensor<2x1x32xf16>
}

// Dot products of a batch of activations shun the first eighth of the tiles, as far as they fit.
// RUN: tile-opt %t/keys.mlir --mid-select-grids='tiles=64 finalists=1 grids=1x4x1+dot' \
// RUN:   | FileCheck %s --check-prefix=KEYS -DFIRST=8
// RUN: tile-opt %t/keys.mlir --mid-select-grids='tiles=67 finalists=1 grids=1x32x1+dot' \
// RUN:   | FileCheck %s --check-prefix=KEYS -DFIRST=2
// KEYS: grids = ["{{.*}}+dot@[[FIRST]]"]

//--- keys.mlir
!keys = tensor<2x32x64xf16>
!query = tensor<2x1x32xf16>
func.func @main(%x: !query, %y: !keys) -> tensor<2x1x64xf32> {
  %query = mid.add %x, %x : !query, !query -> !query
  %keys = mid.add %y, %y : !keys, !keys -> !keys
  %scores = mid.gemm %query, %keys : !query, !keys -> tensor<2x1x64xf32>
  return %scores : tensor<2x1x64xf32>
}

// Workers that share a long sum keep it in F32, so only the kernel that rounds it checks for overflow.
// RUN: tile-opt %t/sum.mlir --mid-select-grids='tiles=4 finalists=1 grids=1x1x1+dot' --convert-mid-to-exchange \
// RUN:   | FileCheck %s --check-prefix=SUM
// SUM: worker.kernel {{.*}} "gemm_dot_f16" {{.*}} overflow_to_nan {
// SUM: worker.kernel {{.*}} "gemm_dot_f16" {{.*}} overflow_to_nan checks overflow_flag {

//--- sum.mlir
func.func @main(%x: tensor<1x1024xf16>, %w: tensor<1024x2xf16> {mid.parameter}) -> tensor<1x2xf16> {
  %y = mid.gemm %x, %w : tensor<1x1024xf16>, tensor<1024x2xf16> -> tensor<1x2xf16>
  return %y : tensor<1x2xf16>
}

// A mask that only shows or hides takes one comparison for each score.
// RUN: tile-opt %t/mask.mlir --mid-select-attention='tiles=64 grids=1x2x2+streamed+dot' \
// RUN:   | FileCheck %s --check-prefix=MASK --implicit-check-not=arith.cmpf --implicit-check-not=arith.addf
// MASK: ^bb0(%[[SCORE:.*]]: f32, %[[MASK:.*]]: f16):
// MASK: %[[SCALED:.*]] = arith.mulf %[[SCORE]]
// MASK: %[[SEEN:.*]] = arith.cmpf oeq, %[[MASK]]
// MASK: %[[LOWEST:.*]] = arith.constant -3.40282347E+38
// MASK: arith.select %[[SEEN]], %[[SCALED]], %[[LOWEST]]
// MASK: mid.mix

//--- mask.mlir
!query = tensor<2x1x32xf16>
!keys = tensor<2x32x64xf16>
!values = tensor<2x64x32xf16>
!mask = tensor<1x1x64xf16>
func.func @main(%query: !query, %keys: !keys, %values: !values, %mask: !mask) -> !query {
  %y = mid.attention %query, %keys, %values masks(%mask : !mask) scale 0.125 {binary}
      : !query, !keys, !values -> !query
  return %y : !query
}
