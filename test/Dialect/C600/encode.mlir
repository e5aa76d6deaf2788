// RUN: tile-opt %s --split-input-file --c600-encode | FileCheck %s

// An active phase, an idle one and a call. Rows come first, then the code.
// CHECK-LABEL: c600.tile 0 entry 0x4C010 steps [2] {
// CHECK:      c600.code at 0x4C010 {
// CHECK-NEXT:   brz m15, 0x58708
// CHECK-NEXT: }
// CHECK-NEXT: c600.code at 0x58708 {
// CHECK-NEXT:   setzi m12, 0x1
// CHECK-NEXT:   put 0xA4, m15
// CHECK-NEXT:   put 0xA7, m15
// CHECK-NEXT:   call m7, 0x4C000
// CHECK-NEXT:   put 0xA6, m12
// CHECK-NEXT:   sync 3
// CHECK-NEXT:   call m10, 0x586E0
// CHECK-NEXT:   sans
// CHECK-NEXT:   sync 1
// CHECK-NEXT:   call m10, 0x58700
// CHECK-NEXT:   setzi m2, 0x6C000
// CHECK-NEXT:   setzi m3, 0x68000
// CHECK-NEXT:   call m10, 0x4C014 // gelu
// CHECK-NEXT:   call m10, 0x4C008 // exit
// CHECK-NEXT: }
// CHECK-NEXT: c600.row at 0x586E0 {
// CHECK-NEXT:   delayxpic 1, mux 2 // [0, 1)
// CHECK-NEXT:   delay 27 // [1, 28)
// CHECK-NEXT:   send 4 from 0x88080, direction 1 // [28, 32)
// CHECK-NEXT:   sendpic 20, mux neutral // [32, 52)
// CHECK-NEXT:   sendpic 8, pointer 0x68000 // [52, 60)
// CHECK-NEXT:   delay 30 // [60, 90)
// CHECK-NEXT:   return
// CHECK-NEXT: }
// CHECK-NEXT: c600.row at 0x58700 {
// CHECK-NEXT:   return
c600.kernel @gelu = gelu_f16<elements 64> at 0x4C014
c600.phase @a "a" step 0
c600.phase @b "b" step 1
c600.tile 0 entry 0x4C010 {
  c600.program {
    exchange @a
    exchange @b
    call @gelu(0x6C000, 0x68000) step 2
  }
  c600.timed_row @a {
    at 1: mux 2
    at 28: send 32 from 0x88080, direction 1
    at 33: mux neutral
    at 53: pointer 0x68000
    at 90: return
  }
}

// -----

// A repeat keeps its count and record in a frame. Offsets past 16 bits take
// more than one addition.
// CHECK-LABEL: c600.tile 1
// CHECK:      setzi m12, 0x1
// CHECK-NEXT: add m11, m11, -8
// CHECK-NEXT: setzi m13, 0x80000
// CHECK-NEXT: st32 m13, m11, m15, 1
// CHECK-NEXT: setzi m0, 0x3
// CHECK-NEXT: st32 m0, m11, m15, 0
// CHECK-NEXT: add m6, m13, 256
// CHECK-NEXT: put 0xA4, m15
// CHECK-NEXT: put 0xA7, m6
// CHECK:      setzi m2, 0x6C000
// CHECK-NEXT: add m3, m13, 32767
// CHECK-NEXT: add m3, m3, 1
// CHECK-NEXT: call m10, 0x4C014
// CHECK-NEXT: add m13, m13, 32767
// CHECK-NEXT: add m13, m13, 7233
// CHECK-NEXT: st32 m13, m11, m15, 1
// CHECK-NEXT: ld32 m0, m11, m15, 0
// CHECK-NEXT: add m0, m0, -1
// CHECK-NEXT: brz m0, 0x58748
// CHECK-NEXT: brz m15, 0x586FC
// CHECK-NEXT: add m11, m11, 8
// CHECK-NEXT: call m10, 0x4C008
// CHECK:      send 8 from m6 + 0x0, direction 1
c600.kernel @gelu = gelu_f16<elements 64> at 0x4C014
c600.phase @a "a" step 0
c600.tile 1 entry 0x4C010 {
  c600.program {
    repeat 3 record 0x80000 by 40000 {
      exchange @a m6 record + 0x100
      call @gelu(0x6C000, record + 0x8000) step 1
    }
  }
  c600.timed_row @a {
    at 0: send 8 from m6 + 0, direction 1
    at 8: return
  }
}

// -----

// Two controls in one cycle merge, and the delay before them is cut in two to
// align the result.
// CHECK-LABEL: c600.tile 2
// CHECK:      c600.row
// CHECK-NEXT:   delay
// CHECK-NEXT:   delay {{.*}}, 52)
// CHECK-NEXT:   sendpicp {{[0-9]+}}, mux neutral, pointer 0x68000 // [52,
c600.phase @a "a" step 0
c600.tile 2 entry 0x4C010 {
  c600.program { exchange @a }
  c600.timed_row @a {
    at 53: mux neutral
    at 53: pointer 0x68000
    at 110: return
  }
}

// -----

// An encoded tile is left alone.
// CHECK-LABEL: c600.tile 3 entry 0x4C010 {
// CHECK-NEXT:   c600.code at 0x4C010 {
// CHECK-NEXT:     call m10, 0x4C008
// CHECK-NEXT:   }
// CHECK-NEXT: }
c600.tile 3 entry 0x4C010 {
  c600.code at 0x4C010 { call m10, 0x4C008 }
}

// -----

// A scalar takes one instruction if it is small or slightly negative.
// CHECK-LABEL: c600.tile 4
// CHECK:      setzi m3, 0xFFFFF
// CHECK-NEXT: add m4, m15, -1
// CHECK-NEXT: setzi m5, 0x12345
// CHECK-NEXT: shl m5, m5, 12
// CHECK-NEXT: add m5, m5, 1656
// CHECK-NEXT: call m10
c600.kernel @k = generic<parallel "4", operands "f32 [1]", scalars 3,
                         body "%0 = constant.f32 0.5; store %0"> at 0x4C014
c600.tile 4 entry 0x4C010 {
  c600.program {
    call @k(0x68000) scalars [0xFFFFF, 0xFFFFFFFF, 0x12345678] step 0
  }
}
