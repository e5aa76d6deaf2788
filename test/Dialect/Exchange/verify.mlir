// RUN: tile-opt %s --exchange-verify --verify-diagnostics --mlir-disable-threading --split-input-file

// expected-error @+1 {{the function is not placed; run exchange-place}}
func.func @unplaced() {
  return
}

// -----

func.func @in_support() attributes {exchange.support_end = 0x68000} {
  // expected-error @+1 {{on tile 0, this buffer overlaps the storage for code and rows}}
  %a = exchange.buffer input { tiles 0: 64 bytes at 0x67FF8 }
  return
}

// -----

func.func @on_a_work_table() attributes {exchange.support_end = 0x64000} {
  // expected-error @+1 {{on tile 0, this buffer overlaps the storage for code and rows}}
  %a = exchange.buffer temporary { tiles 0: 64 bytes at 0x58750 }
  exchange.call { tiles 0: @k(%a size 64) work [1] }
  return
}
worker.kernel @k "k" words 1 operands [<written>] {}

// -----

func.func @misaligned() attributes {exchange.support_end = 0x64000} {
  // expected-error @+1 {{is not aligned to 8 bytes}}
  %a = exchange.buffer input { tiles 0: 64 bytes at 0x64004 }
  return
}

// -----

func.func @overlap() attributes {exchange.support_end = 0x64000} {
  // expected-note @+1 {{the other buffer is here}}
  %w = exchange.buffer parameter members 2 { tiles 3: 64 bytes at 0x64000 stride 64 }
  // expected-error @+1 {{on tile 3, this buffer overlaps another live buffer}}
  %a = exchange.buffer input { tiles 3: 64 bytes at 0x64078 }
  return
}

// -----

func.func @two_records() attributes {exchange.support_end = 0x64000} {
  // expected-note @+1 {{the other buffer is here}}
  %u = exchange.buffer parameter members 2 { tiles 0: 64 bytes at 0x64000 stride 64 }
  // expected-error @+1 {{does not form a record with another sequence}}
  %v = exchange.buffer parameter members 2 { tiles 0: 64 bytes at 0x64080 stride 64 }
  return
}

// -----

func.func @standard_result() attributes {exchange.support_end = 0x64000} {
  %x = exchange.buffer input { tiles 0: 256 bytes at 0x64000 }
  %w = exchange.buffer parameter { tiles 0: 2048 bytes at 0x80000 }
  // expected-error @+1 {{lies outside the interleaved region, where a kernel needs it}}
  %y = exchange.buffer output { tiles 0: 256 bytes at 0x70000 }
  exchange.call { tiles 0: @gemm(%y size 256, %x size 256, %w size 2048) }
  return
}
worker.kernel @gemm "gemm" words 0 operands [<written, interleaved>,
    <read, apart_from 0, over_read 32>, <read, align 16, interleaved>] {}

// -----

func.func @past_sram() attributes {exchange.support_end = 0x64000} {
  // expected-error @+1 {{ends so late that a kernel would read past the end of SRAM}}
  %x = exchange.buffer input { tiles 0: 256 bytes at 0xE7AB0 }
  exchange.call { tiles 0: @greedy(%x size 256) }
  return
}
worker.kernel @greedy "greedy" words 0 operands [<read, over_read 2048>] {}

// -----

// Only the bytes that the kernel reads past its left operand are in the way.
func.func @over_read() attributes {exchange.support_end = 0x64000} {
  // expected-error @+1 {{shares an SRAM element with another operand of its kernel}}
  %x = exchange.buffer input { tiles 0: 256 bytes at 0x87F00 }
  %w = exchange.buffer parameter { tiles 0: 2048 bytes at 0x80000 }
  // expected-note @+1 {{the other buffer is here}}
  %y = exchange.buffer output { tiles 0: 256 bytes at 0x8F000 }
  exchange.call { tiles 0: @gemm(%y size 256, %x size 256, %w size 2048) }
  return
}
worker.kernel @gemm "gemm" words 0 operands [<written, interleaved>,
    <read, apart_from 0, over_read 32>, <read, align 16, interleaved>] {}

// -----

func.func @messages_collide() attributes {exchange.support_end = 0x64000} {
  %x = exchange.buffer input { tiles 0: 64 bytes at 0x64000 }
  %y = exchange.buffer output { tiles 1, 2: 64 bytes at 0x68000 }
  // expected-error @+1 {{the schedule of phase "p" is not valid}}
  exchange.phase "p" {
    16 words from 0 %x to 1 %y
    16 words from 0 %x to 2 %y
  } scheduled <horizon = 120, bound = 32, resource = "send", tile = 0> {
    at 40: 16 words of transfer 0
    at 50: 16 words of transfer 1
  } rows {}
  return
}
