// RUN: tile-opt %s --exchange-place --exchange-search-mapping | FileCheck %s
// RUN: tile-opt %s --exchange-place --exchange-search-mapping=finalists=2 | FileCheck %s --check-prefix=TWO
// RUN: tile-opt %s --exchange-place --exchange-search-mapping=mapping=7,6,5,4,3,2,1,0 | FileCheck %s --check-prefix=FIXED
// RUN: tile-opt %s --exchange-place --exchange-search-mapping=challengers=3 | FileCheck %s --check-prefix=ALL
// RUN: not tile-opt %s --exchange-place --exchange-search-mapping=mapping=0,1 2>&1 | FileCheck %s --check-prefix=SHORT
// RUN: not tile-opt %s --exchange-place --exchange-search-mapping=mapping=0,1,2,3,4,5,6,8 2>&1 | FileCheck %s --check-prefix=RANGE

// SHORT: the tile mapping has 2 entries, but 8 tiles are in use
// RANGE: the tile mapping is not a permutation: entry 7 is 8, but the tiles are 0 to 7

// The faster plan comes first. Its challenger pairs the receivers, which halves
// the 4000 cycles of payload; 506 are latency, overhead and instructions.
// CHECK: func @fast() attributes {exchange.modelled_cycles = 4506
// CHECK: func @fast.mapped() attributes {exchange.mapping = array<i32: 0, 2, 1, 3, 4, 6, 5, 7>, exchange.modelled_cycles = 2506
// CHECK: func @slow() attributes {exchange.modelled_cycles = 8506
// CHECK-NOT: func

// TWO: func @fast.mapped
// TWO: func @slow.mapped

// ALL: func @fast.mapped() {{.*}} = 2506
// ALL: func @fast.mapped_0() {{.*}}array<i32: 0, 4, 1, 5, 2, 6, 3, 7>
// ALL: func @slow()

// FIXED: func @fast() attributes {exchange.mapping = array<i32: 7, 6, 5, 4, 3, 2, 1, 0>
// FIXED-NOT: mapped
// FIXED: func @slow() attributes {exchange.mapping = array<i32: 7, 6, 5, 4, 3, 2, 1, 0>
module attributes {mid.tiles = 8} {
  func.func @slow() {
    %x = exchange.buffer input { tiles 0: 32000 bytes }
    %y = exchange.buffer output { tiles 5, 7: 32000 bytes }
    exchange.phase "p" { 8000 words from 0 %x to 5, 7 %y }
    return
  }
  func.func @fast() {
    %x = exchange.buffer input { tiles 0: 16000 bytes }
    %y = exchange.buffer output { tiles 5, 7: 16000 bytes }
    exchange.phase "p" { 4000 words from 0 %x to 5, 7 %y }
    return
  }
}
