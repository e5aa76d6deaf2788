// RUN: tile-opt %s --exchange-merge-phases --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: tile-opt %s --exchange-merge-phases=rise=false | FileCheck %s --check-prefix=STAY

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

// A phase that cannot sink rises past calls and phases, with its buffer. It
// takes the host that leaves its receiver idle, or else the nearest.
// CHECK-LABEL: func @rises
// CHECK-COUNT-4: exchange.buffer
// CHECK: exchange.phase "far + long" {
// CHECK-NEXT: 400 words from 0 %input to 1
// CHECK-NEXT: 400 words from 3 %parameter to 2
// CHECK: exchange.phase "near + short" {
// CHECK-NOT: exchange.phase
// STAY-LABEL: func @rises
// STAY-COUNT-4: exchange.phase "{{[a-z]+}}" {
func.func @rises() {
  %x = exchange.buffer input { tiles 0: 1600 bytes }
  %w = exchange.buffer parameter { tiles 3: 1600 bytes }
  %a = exchange.buffer temporary { tiles 1: 1600 bytes }
  exchange.phase "far" { 400 words from 0 %x to 1 %a }
  exchange.call { tiles 1: @map(%a size 1600, %a size 1600) }
  %b = exchange.buffer temporary { tiles 2: 1600 bytes }
  exchange.phase "near" { 400 words from 1 %a to 2 %b }
  exchange.call { tiles 2: @map(%b size 1600, %b size 1600) }
  %c = exchange.buffer temporary { tiles 2: 1600 bytes }
  exchange.phase "long" { 400 words from 3 %w to 2 %c }
  exchange.call { tiles 2: @map(%b size 1600, %c size 1600) }
  %d = exchange.buffer temporary { tiles 2: 32 bytes }
  exchange.phase "short" { 8 words from 3 %w to 2 %d }
  exchange.call { tiles 2: @map(%b size 32, %d size 32) }
  return
}

// A phase that could share its neighbour's barrier still goes to idle ports.
// CHECK-LABEL: func @rides
// CHECK: exchange.phase "elsewhere + weights" {
// CHECK: exchange.phase "activations" {
// STAY-LABEL: func @rides
// STAY: exchange.phase "activations + weights" {
func.func @rides() {
  %x = exchange.buffer input { tiles 0: 1600 bytes }
  %w = exchange.buffer parameter { tiles 3: 1600 bytes }
  %a = exchange.buffer temporary { tiles 1: 1600 bytes }
  %b = exchange.buffer temporary { tiles 2: 1600 bytes }
  %c = exchange.buffer temporary { tiles 2: 1600 bytes }
  exchange.phase "elsewhere" { 400 words from 0 %x to 1 %a }
  exchange.phase "activations" { 400 words from 1 %a to 2 %b }
  exchange.phase "weights" { 400 words from 3 %w to 2 %c }
  return
}

// Tile 1 could not hold %a and %b at once, and %c is still being read.
// CHECK-LABEL: func @cannot_rise
// CHECK: exchange.phase "first" {
// CHECK: exchange.phase "no room" {
// CHECK: exchange.phase "in use" {
func.func @cannot_rise() {
  %x = exchange.buffer input { tiles 0: 64 bytes }
  %a = exchange.buffer temporary { tiles 1: 300000 bytes }
  %b = exchange.buffer temporary { tiles 1: 300000 bytes }
  %c = exchange.buffer input { tiles 1: 64 bytes }
  exchange.phase "first" { 8 words from 0 %x to 1 %a }
  exchange.call { tiles 1: @map(%c size 64, %a size 64) }
  exchange.phase "no room" { 8 words from 0 %x to 1 %b }
  exchange.call { tiles 1: @map(%b size 64, %c size 64) }
  exchange.phase "in use" { 8 words from 0 %x to 1 %c }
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
