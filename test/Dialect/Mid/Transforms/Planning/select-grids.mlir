// RUN: split-file %s %t
// RUN: tile-opt %t/gemm.mlir --mid-select-grids="tiles=4 grids=2x1x2/1x2" --mlir-print-local-scope | FileCheck %s --check-prefix=PINNED
// RUN: tile-opt %t/gemm.mlir --mid-select-grids="tiles=16" | FileCheck %s --check-prefix=OPEN
// RUN: tile-opt %t/gemm.mlir --mid-select-grids="tiles=16 skip=2 finalists=1" | FileCheck %s --check-prefix=SKIP
// RUN: tile-opt %t/gemm.mlir --mid-select-grids="tiles=4 grids=1x2x1 finalists=1" | FileCheck %s --check-prefix=ONCE
// RUN: tile-opt %t/gemm.mlir --mid-select-grids="tiles=4 grids=1x2x1 finalists=1 host-replicates-inputs" | FileCheck %s --check-prefix=FREE
// RUN: tile-opt %t/gemm.mlir --mid-select-grids="tiles=4 grids=1x2x1+swapped" --mlir-print-local-scope | FileCheck %s --check-prefix=SWAPPED
// RUN: tile-opt %t/fp8.mlir --mid-select-grids="tiles=8 grids=2x4x1" | FileCheck %s --check-prefix=FP8
// RUN: tile-opt %t/shared.mlir --mid-select-grids="tiles=4 finalists=1" | FileCheck %s --check-prefix=SHARED
// RUN: tile-opt %t/repeat.mlir --mid-select-grids="tiles=4 finalists=1" | FileCheck %s --check-prefix=REPEAT
// RUN: tile-opt %t/norm.mlir --mid-select-grids="tiles=8" | FileCheck %s --check-prefix=NORM

// The parameter is stored once, in the shards in which it is multicast, and
// GELU runs where the sums are.
// PINNED:      module attributes {mid.tiles = 4 : i64}
// PINNED:      func @main.0{{.*}}grids = ["2x1x2/1x2"]
// PINNED:      mid.upload %arg1 {{.*}}<{{\[}}[32, 28], [32]], weight 16, tiles [1, 0], pad [16, 16] zero, spread 2 by 2>
// PINNED:      mid.relayout {{.*}} copies 2 by 2>
// PINNED-NEXT: mid.partial_gemm {{.*}} -> tensor<2x8x32xf16
// PINNED-NEXT: mid.reduce_scatter {{.*}}<{{\[}}[2 * 4], [2 * 16]], left 16, tiles [2, 1]
// PINNED-NEXT: mid.gelu
// PINNED-NOT:  func.func

// OPEN: func @main.0{{.*}}rank = 0
// OPEN: func @main.1
// OPEN: func @main.2
// OPEN: func @main.3{{.*}}rank = 3

// SKIP-NOT: func @main.0
// SKIP:     func @main.2
// SKIP-NOT: func.func

// ONCE: mid.relayout
// ONCE: mid.partial_gemm
// FREE-NOT: mid.relayout
// FREE: mid.partial_gemm

// SWAPPED: mid.partial_gemm {{.*}} transposed weight 16{{.*}} transposed left 16{{.*}} -> {{.*}} transposed left 16

// The host narrows the weights, and the activations are cast before they are
// multicast.
// FP8: mid.upload %arg1 fp8_scale -2
// FP8: mid.quantize {{.*}} fp8_scale -2
// FP8: mid.relayout {{.*}}f8E4M3FNUZ
// FP8: mid.partial_gemm {{.*}} fp8_scale -2

// SHARED:     mid.upload %arg1
// SHARED-NOT: mid.upload %arg1

// REPEAT: %[[SEQUENCE:.*]] = mid.upload %arg1 members 3
// REPEAT: mid.repeat 3 carried(
// REPEAT-NOT: iterated
// REPEAT: mid.member %[[SEQUENCE]]
// REPEAT: mid.partial_gemm

// Two long rows share eight tiles.
// NORM:      mid.moments
// NORM-NEXT: mid.relayout
// NORM-NEXT: mid.normalize

//--- gemm.mlir
func.func @main(%x: tensor<8x60xf16>, %w: tensor<60x32xf16> {mid.parameter}) -> tensor<8x32xf16> {
  %h = mid.gemm %x, %w : tensor<8x60xf16>, tensor<60x32xf16> -> tensor<8x32xf16>
  %y = mid.gelu %h : tensor<8x32xf16> -> tensor<8x32xf16>
  return %y : tensor<8x32xf16>
}

//--- fp8.mlir
func.func @main(%x: tensor<64x256xf16>, %w: tensor<256x64xf16> {mid.parameter}) -> tensor<64x64xf16> {
  %g = mid.add %x, %x : tensor<64x256xf16>, tensor<64x256xf16> -> tensor<64x256xf16>
  %y = mid.gemm %g, %w fp8_scale -2 : tensor<64x256xf16>, tensor<256x64xf16> -> tensor<64x64xf16>
  return %y : tensor<64x64xf16>
}

//--- shared.mlir
func.func @main(%x: tensor<8x32xf16>, %w: tensor<32x32xf16> {mid.parameter}) -> tensor<8x32xf16> {
  %h = mid.gemm %x, %w : tensor<8x32xf16>, tensor<32x32xf16> -> tensor<8x32xf16>
  %y = mid.gemm %h, %w : tensor<8x32xf16>, tensor<32x32xf16> -> tensor<8x32xf16>
  return %y : tensor<8x32xf16>
}

//--- repeat.mlir
func.func @main(%x: tensor<8x32xf16>, %stack: tensor<3x32x32xf16> {mid.parameter}) -> tensor<8x32xf16> {
  %y = mid.repeat 3 carried(%h = %x : tensor<8x32xf16>) iterated(%w = %stack : tensor<3x32x32xf16>) {
    %next = mid.gemm %h, %w : tensor<8x32xf16>, tensor<32x32xf16> -> tensor<8x32xf16>
    mid.yield %next : tensor<8x32xf16>
  }
  return %y : tensor<8x32xf16>
}

//--- norm.mlir
func.func @main(%x: tensor<2x4096xf16>, %scale: tensor<1x4096xf16> {mid.parameter},
                %shift: tensor<1x4096xf16> {mid.parameter}) -> tensor<2x4096xf16> {
  %y = mid.layernorm %x, %scale, %shift epsilon 1.0e-6
      : tensor<2x4096xf16>, tensor<1x4096xf16>, tensor<1x4096xf16> -> tensor<2x4096xf16>
  return %y : tensor<2x4096xf16>
}
