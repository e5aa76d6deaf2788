// RUN: tile-opt %s --split-input-file --c600-encode --verify-diagnostics

c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  c600.program { exchange @p }
  c600.timed_row @p { at 6: return }
  // expected-error@+1 {{is the tile's second for @p}}
  c600.timed_row @p { at 7: return }
}

// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  c600.program {}
  // expected-error@+1 {{is never entered}}
  c600.timed_row @p { at 6: return }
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

// -----
// The element from 0x60000 on holds data.
c600.phase @p "p" step 0
// expected-error@+1 {{needs 72 bytes for its program and rows, but has 64 (logical tile 1)}}
c600.tile 2 entry 0x4C010 {
  c600.segment kernels at 0x586E0 size 30944
  c600.segment data at 0x63000 size 8
  c600.program { exchange @p }
  c600.timed_row @p { at 6: return }
}
