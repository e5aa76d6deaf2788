// RUN: tile-opt %s --split-input-file --c600-plan-host --verify-diagnostics | FileCheck %s
// RUN: not tile-opt %s --split-input-file --c600-link 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: has no host program; run c600-plan-host first

// Every tile reads the call's number with its first piece, and writes its status with the
// results. Tile 0 is added, since it owns the others, and sits their phases out. Of a result's
// replicas the host reads one.
// CHECK:      c600.host_pages [4096, 12288] mark 23
// CHECK-NEXT: c600.host_call "run" run 0 steps 6 input {
// CHECK-NEXT:   4 bytes of number
// CHECK-NEXT:   4102 bytes of input 0
// CHECK-NEXT:   batch {
// CHECK-NEXT:     4 bytes from 0 in page 1 at 0
// CHECK-NEXT:     4 bytes from 0 in page 1 at 4096
// CHECK-NEXT:     4092 bytes from 4 in page 1 at 4100
// CHECK-NEXT:     4 bytes from 0 in page 1 at 8192
// CHECK-NEXT:   }
// CHECK-NEXT:   batch {
// CHECK-NEXT:     10 bytes from 4096 in page 1 at 4096
// CHECK-NEXT:   }
// CHECK-NEXT: } output {
// CHECK-NEXT:   6 bytes of output 0
// CHECK-NEXT:   20 bytes of status
// CHECK-NEXT:   batch {
// CHECK-NEXT:     6 bytes from 0 in page 1 at 4096
// CHECK-NEXT:     20 bytes from 6 in page 1 at 8192
// CHECK-NEXT:   }
// CHECK-NEXT: }
// The members of a weight are one range, with the padding between them.
// CHECK-NEXT: c600.host_call "initialize" initialize 1 steps 4 input {
// CHECK-NEXT:   4 bytes of number
// CHECK-NEXT:   12 bytes of weight 0
// CHECK:        }
// CHECK-NEXT:   batch {
// CHECK-NEXT:     6 bytes from 4 in page 1 at 8192
// CHECK-NEXT:     6 bytes from 10 in page 1 at 8208
// CHECK:      c600.tile 0 entry 0x4C010 {
// CHECK-NEXT:   c600.program {
// CHECK-NEXT:     repeat 2 {
// CHECK-NEXT:       exchange @p{{$}}
// CHECK:        c600.host_program slot 0 {
// CHECK-NEXT:     c600.host_transfer read [4 at 0x58714] {
// CHECK-NEXT:       c600.host_phases 1 moving 4 for [0, 2, 64]
// CHECK-NEXT:     }
// CHECK-NEXT:     c600.host_case 0 to 0 {
// CHECK-NEXT:       c600.host_transfer read [] {
// CHECK-NEXT:         c600.host_phases 1 moving 0 for [2]
// CHECK-NEXT:       }
// CHECK-NEXT:       c600.host_run
// CHECK-NEXT:       c600.host_transfer write [] {
// CHECK-NEXT:         c600.host_phases 1 moving 0 for [2, 64]
// CHECK:      c600.tile 2
// CHECK:        c600.host_transfer read [4 at 0x58714, 4092 at 0x60000] {
// CHECK-NEXT:     c600.host_phases 1 moving 4096{{$}}
// CHECK:        c600.host_transfer read [12 at 0x60FFC]
// CHECK:        c600.host_transfer write [8 at 0x70000]
// CHECK:      c600.tile 64
// CHECK:        c600.segment data at 0x80000 size 24
// CHECK:        c600.host_transfer write [20 at 0x58728]
// CHECK:        c600.host_case 1 to 1 {
// CHECK-NEXT:     c600.host_transfer read [24 at 0x80000]
!x = tensor<2051xf16, #mid.layout<[[2051]], row_major, tiles [0]>>
!y = tensor<3xf16, #mid.layout<[[3]], row_major, tiles [0]>>
c600.binding input "x" : f16, #mid.view<[2051]> -> !x position 0 {
  4102 bytes from 0 on tile 2 at 0x60000
}
c600.binding parameter "w" : f16, #mid.view<[2, 3]> -> !y position 1 members 2 {
  6 bytes from 0 on tile 64 at 0x80000
  6 bytes from 6 on tile 64 at 0x80010
}
c600.binding output "y" : f16, #mid.view<[3]> -> !y position 0 {
  6 bytes from 0 on tile 2 at 0x70000
  6 bytes from 0 on tile 64 at 0x70000
}
c600.phase @p "p" step 0
c600.tile 64 entry 0x4C010 status 0x58728 {
  c600.program { repeat 2 record 0x80000 by 16 { exchange @p m6 record + 0x0 } }
}
c600.tile 2 entry 0x4C010 {
  c600.program { repeat 2 { exchange @p } }
}

// -----

// With state or several entries, one tile reads the number and one writes a flag for the faults
// of all. Only small inputs travel with the number.
// CHECK:      c600.host_call "run_large" run 0 steps 6
// CHECK:      c600.host_call "run_small" run 1 steps 4 input {
// CHECK-NEXT:   4 bytes of number
// CHECK-NEXT:   8 bytes of input 1
// CHECK-NEXT:   batch {
// CHECK-NEXT:     4 bytes from 0 in page 1 at 0
// CHECK-NEXT:     8 bytes from 4 in page 1 at 4096
// CHECK-NEXT:   }
// CHECK-NEXT: } output {
// CHECK-NEXT:   4 bytes of fault_flags
// CHECK:      c600.host_call "write_state" write_state 2 steps 4
// CHECK:      c600.host_call "read_state" read_state 3 steps 4
// CHECK:      c600.host_call "read_status" read_status 4 steps 4
// CHECK:        40 bytes of status
// CHECK:      c600.tile 0
// CHECK:        c600.host_exchange {
// CHECK-NEXT:     at 78: send 1 from 0x58714, direction 1
// CHECK:        c600.host_run
// CHECK-NEXT:   c600.host_merge 5 words at 0x58728 into 0x54000
// CHECK-NEXT:   c600.host_exchange {
// CHECK-NEXT:     at 113: mux 2
// CHECK-NEXT:     at 114: mux neutral
// CHECK-NEXT:     at 165: pointer 0x54004
// CHECK-NEXT:     at 171: return
// CHECK-NEXT:   }
// CHECK-NEXT:   c600.host_merge 2 words at 0x54000 into 0x54000
// CHECK:      c600.tile 2
// CHECK:        c600.host_transfer read [8 at 0x60000]
// CHECK:          pointer 0x58714
// CHECK:        c600.host_case 0 to 1 {
// CHECK-NEXT:     c600.host_case 0 to 0 {
// CHECK-NEXT:       c600.host_transfer read [3992 at 0x60008]
!large = tensor<1000xf32, #mid.layout<[[1000]], row_major, tiles [0]>>
!small = tensor<2xf32, #mid.layout<[[2]], row_major, tiles [0]>>
mid.entry_point "large" arguments [0] results []
mid.entry_point "small" arguments [1] results []
c600.binding input "a" : f32, #mid.view<[1000]> -> !large position 0 {
  4000 bytes from 0 on tile 2 at 0x60000
}
c600.binding input "b" : f32, #mid.view<[2]> -> !small position 1 {
  8 bytes from 0 on tile 2 at 0x60000
}
c600.binding state "s" : f32, #mid.view<[2]> -> !small {
  8 bytes from 0 on tile 0 at 0x60000
}
c600.tile 0 entry 0x4C010 status 0x58728 { c600.program {} }
c600.tile 2 entry 0x4C010 status 0x58728 { c600.program {} }

// -----

// State between two weights is no padding.
// CHECK: c600.host_call "initialize"
// CHECK: c600.host_transfer read [8 at 0x60000, 8 at 0x60010]
!small = tensor<2xf32, #mid.layout<[[2]], row_major, tiles [0]>>
c600.binding parameter "w" : f32, #mid.view<[2, 2]> -> !small position 0 members 2 {
  8 bytes from 0 on tile 0 at 0x60000
  8 bytes from 8 on tile 0 at 0x60010
}
c600.binding state "s" : f32, #mid.view<[2]> -> !small {
  8 bytes from 0 on tile 0 at 0x60008
}
c600.tile 0 entry 0x4C010 { c600.program {} }

// -----
// expected-error@+1 {{reaches the host through tile 0, which is not in use and so cannot follow a repeat's condition}}
c600.tile 2 entry 0x4C010 {
  c600.program { repeat 2 while 0x60000 {} }
}

// -----
// expected-error@+1 {{needs a c600.program, and no c600.host_program yet}}
c600.tile 0 entry 0x4C010 {
  c600.program {}
  c600.host_program slot 0 { c600.host_run }
}

// -----
c600.tile 0 entry 0x4C010 { c600.program {} }
// expected-error@+1 {{is the second with its number}}
c600.tile 0 entry 0x4C010 { c600.program {} }

// -----
!small = tensor<2xf32, #mid.layout<[[2]], row_major, tiles [0]>>
// expected-error@+1 {{has a slice that starts at no word of a tile's memory for buffers, or ends beyond it}}
c600.binding input "x" : f32, #mid.view<[2]> -> !small position 0 {
  8 bytes from 0 on tile 0 at 0x60002
}
c600.tile 0 entry 0x4C010 { c600.program {} }
