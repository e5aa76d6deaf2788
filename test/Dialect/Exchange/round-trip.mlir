// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

#halves = #mid.layout<[[2 * 4], [16]], row_major, tiles [1, 0]>

// CHECK-LABEL: func @buffers
func.func @buffers() {
  // CHECK: exchange.buffer temporary interleaved { tiles 0-3, 7, 10-90 by 8: 256 bytes }
  %a = exchange.buffer temporary interleaved { tiles 10-90 by 8, 7, 0, 1, 2, 3: 256 bytes }
  // CHECK: %parameter = exchange.buffer parameter members 27 {
  // CHECK-NEXT: tiles 0, 2: 1024 bytes at 0x90000 stride 4096
  // CHECK-NEXT: tiles 1, 3: 512 bytes at 0x90000 stride 2048
  // CHECK-NEXT: }
  %w = exchange.buffer parameter members 27 {
    tiles 0, 2: 1024 bytes at 0x90000 stride 4096
    tiles 1, 3: 512 bytes at 0x90000 stride 2048
  }
  // CHECK: exchange.buffer temporary { }
  %none = exchange.buffer temporary {}
  return
}

// CHECK-LABEL: func @bindings
func.func @bindings() {
  %x = exchange.buffer input { tiles 0, 1: 128 bytes }
  %w = exchange.buffer parameter members 3 { tiles 0, 1: 64 bytes }
  %c = exchange.buffer parameter { tiles 0, 1: 256 bytes }
  // CHECK: exchange.bind input 0 "x" : tensor<128xf32> through #mid.view<[128] to [8, 16]> to %input : tensor<8x16xf16, #layout>
  exchange.bind input 0 "x" : tensor<128xf32> through #mid.view<[128] to [8, 16]> to %x : tensor<8x16xf16, #halves>
  // CHECK: exchange.bind parameter 1 "w" : tensor<2x8x16xf32> fp8_scale -4 to %parameter : {{.*}} first 1 count 2
  exchange.bind parameter 1 "w" : tensor<2x8x16xf32> fp8_scale -4
      to %w : tensor<8x16xf8E4M3FNUZ, #halves> first 1 count 2
  // CHECK: exchange.bind parameter "c" : tensor<8x16xi32> value dense<3> : tensor<8x16xi32> index_bound 5 to %parameter_0
  exchange.bind parameter "c" : tensor<8x16xi32> value dense<3> : tensor<8x16xi32> index_bound 5
      to %c : tensor<8x16xi32, #halves>
  // CHECK: exchange.bind input 2 "unused" : tensor<4xf16>{{ *$}}
  exchange.bind input 2 "unused" : tensor<4xf16>
  // CHECK: exchange.bind output 0 "same" : tensor<8x16xf16> to %input
  exchange.bind output 0 "same" : tensor<8x16xf16> to %x : tensor<8x16xf16, #halves>
  return
}

// CHECK-LABEL: func @steps
func.func @steps() {
  %a = exchange.buffer temporary { tiles 0-7: 2048 bytes }
  %b = exchange.buffer temporary { tiles 0-7: 2048 bytes }
  // CHECK: exchange.repeat 3 {
  exchange.repeat 3 {
    // CHECK-NEXT: exchange.phase "spread" {
    // CHECK-NEXT: 8 words from 0 %0 + 16 to 0-6 by 2 %1 + 32, 7, 5 %0
    // CHECK-NEXT: 1 words from 1 %1 to 0 %1
    // CHECK-NEXT: } scheduled <horizon = 92, bound = 9, resource = "receive", tile = 0> {
    // CHECK-NEXT: at 28: 8 words of transfer 0 only 0-3
    // CHECK-NEXT: at 40: 2 words of transfer 0 paired only 4, 5
    // CHECK-NEXT: at 50: 6 words of transfer 0 offset 2 via 1 only 4, 5
    // CHECK-NEXT: at 30: 1 words of transfer 1
    // CHECK-NEXT: at 3: tile 1 base m6
    // CHECK-NEXT: at 60: tile 1 base zero
    // CHECK-NEXT: } rows { tiles 0-7: 24 bytes } patches { tiles 1: 4 bytes }
    exchange.phase "spread" {
      8 words from 0 %a + 16 to 0, 2, 4, 6 %b + 32, 7, 5 %a
      1 words from 1 %b to 0 %b
    } scheduled <horizon = 92, bound = 9, resource = "receive", tile = 0> {
      at 28: 8 words of transfer 0 only 0-3
      at 40: 2 words of transfer 0 paired only 4, 5
      at 50: 6 words of transfer 0 offset 2 via 1 only 4, 5
      at 30: 1 words of transfer 1
      at 3: tile 1 base m6
      at 60: tile 1 base zero
    } rows { tiles 0-7: 24 bytes } patches { tiles 1: 4 bytes }
    // CHECK-NEXT: exchange.call {
    // CHECK-NEXT: tiles 0, 2: @fill(%1 + 8 size 64){{$}}
    // CHECK-NEXT: tiles 0-3: @scale(%0 size 192, %1 + 192 size 96) work [-7, (0, 8, 16, 24, 32, 40), 4]
    exchange.call {
      tiles 0, 2: @fill(%b + 8 size 64)
      tiles 0-3: @scale(%a size 192, %b + 192 size 96) work [-7, (0, 8, 16, 24, 32, 40), (4, 4, 4, 4, 4, 4)]
    }
  }
  return
}
worker.kernel @fill "fill" words 0 operands [<written, align 8>] {}
worker.kernel @scale "scale" words 3 operands [<written>, <read>] {}
