// RUN: tile-opt %s --split-input-file --c600-encode --verify-diagnostics | FileCheck %s

// CHECK-LABEL: c600.tile 0
// CHECK:      c600.encoded_row @a {
// CHECK-NEXT:   delayxpic 1, mux 2 // [0, 1)
// CHECK-NEXT:   delay 27 // [1, 28)
// CHECK-NEXT:   send 4 from 0x88080, direction 1 // [28, 32)
// CHECK-NEXT:   sendpic 20, mux neutral // [32, 52)
// CHECK-NEXT:   sendpic 8, pointer 0x68000 // [52, 60)
// CHECK-NEXT:   delay 30 // [60, 90)
// CHECK-NEXT:   return
// CHECK-NEXT: }
c600.phase @a "a" step 0
c600.tile 0 entry 0x4C010 {
  c600.program { exchange @a }
  c600.timed_row @a {
    at 1: mux 2
    at 28: send 32 from 0x88080, direction 1
    at 33: mux neutral
    at 53: pointer 0x68000
    at 90: return
  }
}

// -----

// Two controls in one cycle merge, and the delay before them is cut in two to
// align the result.
// CHECK-LABEL: c600.tile 2
// CHECK:      c600.encoded_row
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

c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  c600.program { exchange @p }
  // expected-error@+1 {{reads m6, which the program does not set}}
  c600.timed_row @p { at 0: base m6 at 13: return }
}

// -----

c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  c600.program { exchange @p }
  // expected-error@+1 {{cannot be encoded}}
  c600.timed_row @p { at 0: base zero at 5: mux 2 at 90: return }
}
