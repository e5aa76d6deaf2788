// GELU of an 8x60 by 60x32 product on four tiles.

// RUN: tile-opt %s --exchange-place --exchange-schedule --convert-exchange-to-c600 | FileCheck %s
// RUN: tile-opt %s --exchange-place --exchange-search-mapping=mapping=3,0,1,2 --exchange-schedule --convert-exchange-to-c600 | FileCheck %s --check-prefix=MAPPED

// CHECK:      worker.kernel @gemm
// CHECK:      c600.binding input "x" : f32, {{.*}} position 0 {
// CHECK-NEXT:   256 bytes from 0 on tile 0 at
// CHECK-NEXT:   256 bytes from 256 on tile 2 at
// CHECK-NEXT:   256 bytes from 512 on tile 64 at
// CHECK-NEXT:   256 bytes from 768 on tile 66 at
// CHECK:      c600.binding parameter "w" : f32, {{.*}} position 1 fan_in 60 {
// CHECK-NEXT:   1024 bytes from 0 on tile 0 at
// CHECK-NEXT:   1024 bytes from 1024 on tile 64 at
// CHECK:      c600.binding input "unused" {{.*}} position 2 {
// CHECK-NEXT: }
// CHECK:      c600.grid "2x1x2/1x2"
// CHECK:      c600.step 1 "mid.gemm" from "model.mlir:3:8" uses ["x", "w"] grids [0]
// CHECK:      c600.phase @phase_1 "reduce" step 2
// CHECK:      c600.buffer "x" from "{{.*}}" steps 0 to 1 layout "tensor<8x60xf16, #mid.layout<
// CHECK:      c600.buffer "w" from "{{.*}}" steps 0 to 3
// CHECK:      c600.buffer "inbox" from "" steps 2 to 3 layout "tensor<64xf16>" {
// CHECK:      c600.tile 0 entry 0x4C010 {
// CHECK-NEXT:   c600.segment data
// CHECK:        c600.program {
// CHECK-NEXT:     exchange @phase_0
// CHECK-NEXT:     call @gemm({{.*}}) step 1
// CHECK-NEXT:     exchange @phase_1
// CHECK-NEXT:     call @add([[Y:0x[0-9A-F]+]], {{.*}}) step 3
// CHECK-NEXT:     call @map([[Y]], [[Y]]) work [16] step 3
// CHECK:        c600.timed_row @phase_1 {
// CHECK-NEXT:     at 1: mux 2
// CHECK:      c600.tile 2
// CHECK:      c600.tile 64
// CHECK:      c600.tile 66
// CHECK-NOT:  c600.tile

// MAPPED:      c600.binding input "x"
// MAPPED-NEXT:   256 bytes from 0 on tile 66 at
// MAPPED-NEXT:   256 bytes from 256 on tile 0 at

#x = #mid.layout<[[4, 4], [32, 28]], left 16, tiles [2, 1], pad [1, 32] zero>
#w = #mid.layout<[[32, 28], [32]], weight 16, tiles [1, 0], pad [32, 16] zero, spread 2 by 2>
#y = #mid.layout<[[4, 4], [16, 16]], left 16, tiles [2, 1], pad [1, 16] undefined>
module attributes {mid.tiles = 4} {
worker.kernel @gemm "gemm" words 0 operands [<written, interleaved>,
    <read, apart_from 0, over_read 32>, <read, align 16, interleaved>] {}
worker.kernel @add "add" words 0 operands [<written>, <read>, <read>] {}
worker.kernel @map "map" words 1 operands [<written, align 8>, <read, align 8, in_place>] {}
func.func @main() attributes {mid.plan = #mid.plan<rank = 0, cycles = 0, grids = ["2x1x2/1x2"]>} {
  %x = exchange.buffer input { tiles 0-3: 256 bytes }
  %w = exchange.buffer parameter { tiles 0-3: 1024 bytes }
  %staged = exchange.buffer temporary { tiles 0-3: 2048 bytes }
  %parts = exchange.buffer temporary { tiles 0-3: 256 bytes }
  %inbox = exchange.buffer temporary { tiles 0-3: 128 bytes } holds tensor<64xf16> loc("inbox")
  %y = exchange.buffer output { tiles 0-3: 128 bytes }
  exchange.bind input 0 "x" : tensor<8x60xf32> to %x : tensor<8x60xf16, #x>
  exchange.bind parameter 1 "w" : tensor<60x32xf32> to %w : tensor<60x32xf16, #w>
  exchange.bind input 2 "unused" : tensor<3xf32>
  exchange.bind output 0 "y" : tensor<8x32xf32> to %y : tensor<8x32xf16, #y>
  exchange.phase "weights" {
    256 words from 0 %w to 0, 2 %staged
    256 words from 2 %w to 0, 2 %staged + 1024
    256 words from 1 %w to 1, 3 %staged
    256 words from 3 %w to 1, 3 %staged + 1024
  }
  exchange.call {
    tiles 0-3: @gemm(%parts size 256, %x size 256, %staged size 2048)
  } uses ["x", "w"] grids [0] loc("mid.gemm"("model.mlir":3:8))
  exchange.phase "reduce" {
    32 words from 0 %parts + 128 to 1 %inbox
    32 words from 1 %parts to 0 %inbox
    32 words from 2 %parts + 128 to 3 %inbox
    32 words from 3 %parts to 2 %inbox
  }
  exchange.call {
    tiles 0, 2: @add(%y size 128, %parts size 128, %inbox size 128)
    tiles 1, 3: @add(%y size 128, %parts + 128 size 128, %inbox size 128)
    tiles 0-3: @map(%y size 128, %y size 128) work [16]
  }
  return
}
}
