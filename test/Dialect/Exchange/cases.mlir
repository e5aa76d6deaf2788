// RUN: tile-opt %s --exchange-place --exchange-verify | FileCheck %s
// RUN: tile-opt %s --exchange-place --exchange-schedule --convert-exchange-to-c600 | FileCheck %s --check-prefix=TILE

// The inputs, temporaries and outputs of two cases share memory. Their
// parameters are stored once. What a loop reads survives the loops inside it.
// CHECK:      parameter members 3 { tiles 0: 64 bytes at [[W:0x[0-9A-F]+]] stride 64 }
// CHECK:      exchange.case 0 {
// CHECK-NEXT:   input { tiles 0: 64 bytes at [[INPUT:0x[0-9A-F]+]] }
// CHECK-NEXT:   temporary { tiles 0: 64 bytes at 0x50000 }
// CHECK:      exchange.case 1 {
// CHECK-NEXT:   input { tiles 0: 64 bytes at [[INPUT]] }
// CHECK-NEXT:   temporary { tiles 0: 64 bytes at 0x50000 }
// CHECK-NEXT:   temporary { tiles 0: 64 bytes at 0x50040 }

// Each repeat has a record of its own.
// TILE:      mid.entry_point "once" arguments [] results []
// TILE:      c600.program {
// TILE-NEXT:   case 0 {
// TILE-NEXT:     repeat 3 record [[W:0x[0-9A-F]+]] by 64 {
// TILE-NEXT:       call @map(0x50000, record + 0x0) step 0
// TILE-NEXT:     }
// TILE-NEXT:     call
// TILE-NEXT:   }
// TILE-NEXT:   case 1 {
// TILE-NEXT:     call
// TILE-NEXT:     repeat 5 record {{0x[0-9A-F]+}} by 32 {
// TILE-NEXT:       repeat 3 record [[W]] by 64 {
// TILE-NEXT:         call @map(0x50040, 0x50000) step 3
// TILE-NEXT:         call @map(0x50040, record + 0x0) step 4
// TILE-NEXT:       }
// TILE-NEXT:       call @map(0x50040, record + 0x0) step 5
// TILE-NEXT:     }
// TILE-NEXT:   }
// TILE-NEXT: }
mid.entry_point "once" arguments [] results []
mid.entry_point "often" arguments [] results []
func.func @entries() {
  %w = exchange.buffer parameter members 3 { tiles 0: 64 bytes }
  %v = exchange.buffer parameter members 5 { tiles 0: 32 bytes }
  exchange.case 0 {
    %x = exchange.buffer input { tiles 0: 64 bytes }
    %a = exchange.buffer temporary { tiles 0: 64 bytes }
    exchange.repeat 3 {
      exchange.call { tiles 0: @map(%a size 64, %w size 64) }
    }
    exchange.call { tiles 0: @map(%a size 64, %x size 64) }
  }
  exchange.case 1 {
    %x = exchange.buffer input { tiles 0: 64 bytes }
    %a = exchange.buffer temporary { tiles 0: 64 bytes }
    %b = exchange.buffer temporary { tiles 0: 64 bytes }
    exchange.call { tiles 0: @map(%a size 64, %x size 64) }
    exchange.repeat 5 {
      exchange.repeat 3 {
        exchange.call { tiles 0: @map(%b size 64, %a size 64) }
        exchange.call { tiles 0: @map(%b size 64, %w size 64) }
      }
      exchange.call { tiles 0: @map(%b size 32, %v size 32) }
    }
  }
  return
}
worker.kernel @map "map" words 0 operands [<written, align 8>, <read, align 8, in_place>] {}
