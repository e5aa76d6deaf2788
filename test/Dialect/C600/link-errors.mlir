// RUN: tile-opt %s --split-input-file --c600-link --verify-diagnostics

c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  c600.program { exchange @p }
  c600.encoded_row @p { delay 6 return }
  // expected-error@+1 {{is the tile's second for @p}}
  c600.encoded_row @p { delay 7 return }
}

// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  c600.program {}
  // expected-error@+1 {{is never entered}}
  c600.encoded_row @p { delay 6 return }
}

// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  c600.program { exchange @p }
  // expected-error@+1 {{is not encoded; run c600-encode first}}
  c600.timed_row @p { at 6: return }
}

// -----
// The rows' element holds data.
c600.phase @p "p" step 0
// expected-error@+1 {{needs executable memory up to 0x5C048 and other memory up to 0x5C048, but its buffers start at 0x5F000 (logical tile 1)}}
c600.tile 2 entry 0x4C010 {
  c600.segment data at 0x5F000 size 8
  c600.program { exchange @p }
  c600.encoded_row @p { delay 6 return }
}
