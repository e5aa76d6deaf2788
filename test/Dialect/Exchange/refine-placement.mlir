// RUN: tile-opt %s --exchange-schedule -o %t
// RUN: FileCheck %s --check-prefix=BEFORE < %t
// RUN: tile-opt %t --exchange-refine-placement --exchange-verify | FileCheck %s
// RUN: tile-opt %t --exchange-refine-placement=rounds=0 | FileCheck %s --check-prefix=BEFORE
// RUN: tile-opt %s --exchange-refine-placement | FileCheck %s --check-prefix=UNSCHEDULED

// In one element, sending and receiving take turns. Apart, they overlap.
// BEFORE: scheduled <horizon = 2{{...}}, bound = 2000, resource = "element"
// CHECK: scheduled <horizon = 1{{...}}, bound = 1000,
// UNSCHEDULED: 4000 bytes at 0x64000
// UNSCHEDULED-NEXT: 4000 bytes at 0x65000
func.func @swap() attributes {exchange.support_end = 0x64000} {
  %x = exchange.buffer input { tiles 0, 2: 4000 bytes at 0x64000 }
  %y = exchange.buffer output { tiles 0, 2: 4000 bytes at 0x65000 }
  exchange.phase "swap" {
    1000 words from 0 %x to 2 %y
    1000 words from 2 %x to 0 %y
  }
  return
}
