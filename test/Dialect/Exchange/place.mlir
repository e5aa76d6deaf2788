// RUN: tile-opt %s --split-input-file --exchange-place --exchange-verify --verify-diagnostics | FileCheck %s

// Temporaries that never meet share the host window; an input may not use it.
// CHECK-LABEL: func @live_ranges
// CHECK-SAME: exchange.support_end = 376832
// CHECK-NEXT: input { tiles 0: 64 bytes at 0x5C000 }
// CHECK-NEXT: temporary { tiles 0: 64 bytes at 0x50000 }
// CHECK-NEXT: temporary { tiles 0: 64 bytes at 0x50040 }
// CHECK-NEXT: temporary { tiles 0: 64 bytes at 0x50000 }
// CHECK-NEXT: output { tiles 0: 64 bytes at 0x5C000 }
func.func @live_ranges() {
  %x = exchange.buffer input { tiles 0: 64 bytes }
  %a = exchange.buffer temporary { tiles 0: 64 bytes }
  %b = exchange.buffer temporary { tiles 0: 64 bytes }
  %c = exchange.buffer temporary { tiles 0: 64 bytes }
  %y = exchange.buffer output { tiles 0: 64 bytes }
  exchange.call { tiles 0: @map(%a size 64, %x size 64) }
  exchange.call { tiles 0: @map(%b size 64, %a size 64) }
  exchange.call { tiles 0: @map(%c size 64, %b size 64) }
  exchange.call { tiles 0: @map(%y size 64, %c size 64) }
  return
}
worker.kernel @map "map" words 0 operands [<written, align 8>, <read, align 8, in_place>] {}

// -----

// The result and the weights are interleaved, and the result avoids the left
// operand's element.
// CHECK-LABEL: func @rules
// CHECK-NEXT: input interleaved { tiles 0: 256 bytes at 0xE72B0 }
// CHECK-NEXT: parameter { tiles 0: 2048 bytes at 0xE73B0 }
// CHECK-NEXT: output { tiles 0: 256 bytes at 0xDFF00 }
func.func @rules() {
  %x = exchange.buffer input interleaved { tiles 0: 256 bytes }
  %w = exchange.buffer parameter { tiles 0: 2048 bytes }
  %y = exchange.buffer output { tiles 0: 256 bytes }
  exchange.call { tiles 0: @gemm(%y size 256, %x size 256, %w size 2048) }
  return
}
worker.kernel @gemm "gemm" words 0 operands [<written, interleaved>,
    <read, apart_from 0, over_read 32>, <read, align 16, interleaved>] {}

// -----

// Sequences form a record. What is used before a repeat survives its body, and
// what a tile receives avoids the element that it sends from.
// CHECK-LABEL: func @repeat
// CHECK-NEXT: members 3 { tiles 0, 1: 100 bytes at 0x60000 stride 168 }
// CHECK-NEXT: members 3 { tiles 0, 1: 64 bytes at 0x60068 stride 168 }
// CHECK-NEXT: temporary { tiles 0, 1: 64 bytes at 0x50000 }
// CHECK-NEXT: temporary { tiles 0, 1: 64 bytes at 0x50040 }
// CHECK-NEXT: temporary { tiles 0, 1: 64 bytes at 0x54000 }
func.func @repeat() {
  %u = exchange.buffer parameter members 3 { tiles 0, 1: 100 bytes }
  %v = exchange.buffer parameter members 3 { tiles 0, 1: 64 bytes }
  %invariant = exchange.buffer temporary { tiles 0, 1: 64 bytes }
  %sent = exchange.buffer temporary { tiles 0, 1: 64 bytes }
  %received = exchange.buffer temporary { tiles 0, 1: 64 bytes }
  exchange.call { tiles 0, 1: @fill(%invariant size 64) }
  exchange.repeat 3 {
    exchange.call { tiles 0, 1: @add(%sent size 64, %invariant size 64, %v size 64) }
    exchange.phase "swap" {
      16 words from 0 %sent to 1 %received
      16 words from 1 %sent to 0 %received
    }
  }
  return
}
worker.kernel @fill "fill" words 0 operands [<written, align 8>] {}
worker.kernel @add "add" words 0 operands [<written>, <read>, <read>] {}

// -----

// Temporaries also borrow what the work tables leave of the stacks' element. A
// tile stores equal tables once, and no kernel may read on into code.
// CHECK-LABEL: func @spare
// CHECK-NEXT: temporary { tiles 0-2: 32768 bytes at 0x50000 }
// CHECK-NEXT: temporary {
// CHECK-NEXT: tiles 0: 14500 bytes at 0x58758
// CHECK-NEXT: tiles 1, 2: 14500 bytes at 0x5C000
func.func @spare() {
  %window = exchange.buffer temporary { tiles 0-2: 32768 bytes }
  %a = exchange.buffer temporary { tiles 0-2: 14500 bytes }
  exchange.call {
    tiles 0, 1: @exact(%a size 8, %window size 8) work [1]
    tiles 0: @exact(%a size 16, %window size 8) work [1]
    tiles 1: @exact(%a size 16, %window size 8) work [2]
    tiles 2: @greedy(%window size 8, %a size 8) work [1]
  }
  return
}
worker.kernel @exact "exact" words 1 operands [<written>, <read>] {}
worker.kernel @greedy "greedy" words 1 operands [<written>, <read, over_read 8>] {}

// -----

// Interleaved parameters lie at the top, but leave room for what is read past them.
// CHECK-LABEL: func @top
// CHECK: 256 bytes at 0xE7700
func.func @top() {
  %w = exchange.buffer parameter { tiles 0: 256 bytes }
  exchange.call { tiles 0: @greedy(%w size 256) work [1] }
  return
}
worker.kernel @greedy "greedy" words 1 operands [<read, interleaved, over_read 2048>] {}

// -----

// A finalist that does not fit is dropped in silence.
// CHECK: exchange.finalists = [#exchange.finalist<fits = false>]
// CHECK-NOT: func @large
// CHECK: func @small
func.func @large() {
  %w = exchange.buffer parameter { tiles 0: 640000 bytes }
  return
}
func.func @small() {
  %w = exchange.buffer parameter { tiles 0: 500000 bytes }
  return
}

// -----

// expected-note @+1 {{of the bytes needed, 400000 are parameters; code, rows, work tables and the runtime take another 18240. Try more tiles}}
func.func @overflow() {
  // expected-note @+1 {{400000 bytes: parameter "w" (4 members)}}
  %w = exchange.buffer parameter members 4 { tiles 0: 8 bytes tiles 5: 100000 bytes }
  exchange.bind parameter 0 "w" : tensor<4x4xf16>
      to %w : tensor<4xf16, #mid.layout<[[4]], row_major, tiles [0]>> first 0 count 4
  // expected-note @+1 {{240000 bytes: temporary}}
  %a = exchange.buffer temporary { tiles 5: 240000 bytes }
  // expected-error @+1 {{the model does not fit in memory: tile 5 needs 640000 bytes here, and 619632 are available}}
  exchange.call { tiles 5: @fill(%a size 64) }
  return
}
worker.kernel @fill "fill" words 0 operands [<written, align 8>] {}

// -----

// expected-note @+1 {{of the bytes needed}}
func.func @too_much_interleaved() {
  // expected-note @+1 {{430000 bytes: temporary}}
  %a = exchange.buffer temporary interleaved { tiles 0: 430000 bytes }
  // expected-error @+1 {{but no arrangement was found that keeps the rules}}
  exchange.call { tiles 0: @fill(%a size 64) }
  return
}
worker.kernel @fill "fill" words 0 operands [<written, align 8>] {}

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
