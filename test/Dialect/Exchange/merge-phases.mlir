// RUN: tile-opt %s --exchange-merge-phases --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// A phase passes calls on other bytes, even of its own buffers.
// CHECK-LABEL: func @sinks
// CHECK-NOT: exchange.phase
// CHECK: exchange.call {
// CHECK-NEXT: @fill
// CHECK-NEXT: @map
// CHECK: exchange.phase "a + b + c" {
// CHECK-NEXT: 8 words from 0 %input to 1 %0
// CHECK-NEXT: 8 words from 1 %input to 0 %1
// CHECK-NEXT: 8 words from 1 %input to 0 %0
// CHECK-NEXT: } loc(fused["a", "b", "c"])
func.func @sinks() {
  %x = exchange.buffer input { tiles 0, 1: 64 bytes }
  %a = exchange.buffer temporary { tiles 0, 1: 128 bytes }
  exchange.phase "a" { 8 words from 0 %x to 1 %a } loc("a")
  exchange.call {
    tiles 1: @fill(%a + 32 size 64)
    tiles 0: @map(%a size 64, %x size 64)
  }
  %b = exchange.buffer temporary { tiles 0: 32 bytes }
  exchange.phase "b" { 8 words from 1 %x to 0 %b } loc("b")
  exchange.phase "c" { 8 words from 1 %x to 0 %a } loc("c")
  return
}

// CHECK-LABEL: func @stays
// CHECK: exchange.phase "read later"
// CHECK: exchange.phase "source overwritten"
// CHECK: exchange.phase "destination overwritten"
// CHECK: exchange.phase "forwarded"
// CHECK: exchange.phase "before a repeat"
// CHECK: exchange.phase "in + side"
func.func @stays() {
  %x = exchange.buffer input { tiles 0, 1: 64 bytes }
  %a = exchange.buffer temporary { tiles 0, 1: 64 bytes }
  %b = exchange.buffer temporary { tiles 0, 1: 64 bytes }
  exchange.phase "read later" { 1 words from 0 %x to 1 %a + 60 }
  exchange.call { tiles 1: @map(%b size 64, %a size 64) }
  exchange.phase "source overwritten" { 8 words from 0 %x to 1 %a }
  exchange.call { tiles 0: @fill(%x size 64) }
  exchange.phase "destination overwritten" { 8 words from 0 %x to 1 %a }
  exchange.call { tiles 1: @fill(%a size 64) }
  exchange.phase "forwarded" { 8 words from 0 %x to 1 %a }
  exchange.phase "before a repeat" { 8 words from 1 %a to 0 %b }
  exchange.repeat 2 {
    exchange.phase "in" { 8 words from 1 %x to 0 %a }
    exchange.phase "side" { 8 words from 1 %x to 0 %b }
  }
  return
}

// CHECK-LABEL: func @placed
// CHECK: exchange.phase "a" {
// CHECK: exchange.phase "b" {
func.func @placed() attributes {exchange.support_end = 0x64000} {
  %x = exchange.buffer input { tiles 0, 1: 64 bytes at 0x64000 }
  %a = exchange.buffer temporary { tiles 0, 1: 64 bytes at 0x50000 }
  exchange.phase "a" { 8 words from 0 %x to 1 %a }
  exchange.phase "b" { 8 words from 1 %x to 0 %a }
  return
}
worker.kernel @fill "fill" words 0 operands [<written, align 8>] {}
worker.kernel @map "map" words 0 operands [<written, align 8>, <read, align 8, in_place>] {}
