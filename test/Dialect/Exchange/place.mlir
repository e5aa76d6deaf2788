// RUN: tile-opt %s --split-input-file --exchange-place --exchange-verify --verify-diagnostics | FileCheck %s

// Temporaries that never meet share the host window; an input may not use it.
// CHECK-LABEL: func @live_ranges
// CHECK-SAME: exchange.support_end = 409600
// CHECK-NEXT: input { tiles 0: 64 bytes at 0x64000 }
// CHECK-NEXT: temporary { tiles 0: 64 bytes at 0x50000 }
// CHECK-NEXT: temporary { tiles 0: 64 bytes at 0x50040 }
// CHECK-NEXT: temporary { tiles 0: 64 bytes at 0x50000 }
// CHECK-NEXT: output { tiles 0: 64 bytes at 0x64000 }
func.func @live_ranges() {
  %x = exchange.buffer input { tiles 0: 64 bytes }
  %a = exchange.buffer temporary { tiles 0: 64 bytes }
  %b = exchange.buffer temporary { tiles 0: 64 bytes }
  %c = exchange.buffer temporary { tiles 0: 64 bytes }
  %y = exchange.buffer output { tiles 0: 64 bytes }
  exchange.call { tiles 0: gelu_f16<elements 32> %a <- %x }
  exchange.call { tiles 0: gelu_f16<elements 32> %b <- %a }
  exchange.call { tiles 0: gelu_f16<elements 32> %c <- %b }
  exchange.call { tiles 0: gelu_f16<elements 32> %y <- %c }
  return
}

// -----

// The result and the weights are interleaved, and the result avoids the left
// operand's element.
// CHECK-LABEL: func @gemm
// CHECK-NEXT: input interleaved { tiles 0: 256 bytes at 0xE72A0 }
// CHECK-NEXT: parameter { tiles 0: 2048 bytes at 0xE73A0 }
// CHECK-NEXT: output { tiles 0: 256 bytes at 0xDFF00 }
func.func @gemm() {
  %x = exchange.buffer input interleaved { tiles 0: 256 bytes }
  %w = exchange.buffer parameter { tiles 0: 2048 bytes }
  %y = exchange.buffer output { tiles 0: 256 bytes }
  exchange.call { tiles 0: gemm_f16<rows 4, inner 32, columns 32> %y <- %x, %w }
  return
}

// -----

// Sequences form a record. What is used before a repeat survives its body, and
// what a tile receives avoids the element that it sends from.
// CHECK-LABEL: func @repeat
// CHECK-NEXT: members 3 { tiles 0, 1: 100 bytes at 0x64000 stride 168 }
// CHECK-NEXT: members 3 { tiles 0, 1: 64 bytes at 0x64068 stride 168 }
// CHECK-NEXT: temporary { tiles 0, 1: 64 bytes at 0x50000 }
// CHECK-NEXT: temporary { tiles 0, 1: 64 bytes at 0x50040 }
// CHECK-NEXT: temporary { tiles 0, 1: 64 bytes at 0x54000 }
func.func @repeat() {
  %u = exchange.buffer parameter members 3 { tiles 0, 1: 100 bytes }
  %v = exchange.buffer parameter members 3 { tiles 0, 1: 64 bytes }
  %invariant = exchange.buffer temporary { tiles 0, 1: 64 bytes }
  %sent = exchange.buffer temporary { tiles 0, 1: 64 bytes }
  %received = exchange.buffer temporary { tiles 0, 1: 64 bytes }
  exchange.call { tiles 0, 1: fill_zero<bytes 64> %invariant }
  exchange.repeat 3 {
    exchange.call { tiles 0, 1: add_f16<rows 1, width 32> %sent <- %invariant, %v }
    exchange.phase "swap" {
      16 words from 0 %sent to 1 %received
      16 words from 1 %sent to 0 %received
    }
  }
  return
}

// -----

// A finalist that does not fit is dropped in silence.
// CHECK: exchange.finalists = [#exchange.finalist<fits = false>]
// CHECK-NOT: func @large
// CHECK: func @small
func.func @large() {
  %w = exchange.buffer parameter { tiles 0: 600000 bytes }
  return
}
func.func @small() {
  %w = exchange.buffer parameter { tiles 0: 500000 bytes }
  return
}

// -----

// expected-note @+1 {{of the bytes needed, 400000 are parameters; code, rows and the runtime take another 65536. Try more tiles}}
func.func @overflow() {
  // expected-note @+1 {{400000 bytes: parameter "w" (4 members)}}
  %w = exchange.buffer parameter members 4 { tiles 0: 8 bytes tiles 5: 100000 bytes }
  exchange.bind parameter 0 "w" : tensor<4x4xf16>
      to %w : tensor<4xf16, #mid.layout<[[4]], row_major, tiles [0]>> first 0 count 4
  // expected-note @+1 {{200000 bytes: temporary}}
  %a = exchange.buffer temporary { tiles 5: 200000 bytes }
  // expected-error @+1 {{the model does not fit in memory: tile 5 needs 600000 bytes here, and 572336 are available}}
  exchange.call { tiles 5: fill_zero<bytes 64> %a }
  return
}

// -----

// expected-note @+1 {{of the bytes needed}}
func.func @too_much_interleaved() {
  // expected-note @+1 {{430000 bytes: temporary}}
  %a = exchange.buffer temporary interleaved { tiles 0: 430000 bytes }
  // expected-error @+1 {{but no arrangement was found that keeps the rules}}
  exchange.call { tiles 0: fill_zero<bytes 64> %a }
  return
}

// -----

func.func @foreign() {
  // expected-error @+1 {{'arith.constant' is not allowed at the exchange level}}
  %one = arith.constant 1 : i32
  return
}

// -----

// expected-error @+1 {{has one block, and no arguments or results}}
func.func @arguments(%x: i32) {
  return
}

// -----

// expected-error @+1 {{the module has no function}}
module {}
