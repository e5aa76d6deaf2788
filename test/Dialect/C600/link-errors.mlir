// RUN: tile-opt %s --split-input-file --c600-plan-host --c600-link --verify-diagnostics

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
// Each element that could hold the rows holds data.
c600.phase @p "p" step 0
// expected-error-re@+1 {{has no room around its buffers for {{[0-9]+}} bytes of code, 8 of rows and 0 of work tables (logical tile 1)}}
c600.tile 2 entry 0x4C010 {
  c600.segment data at 0x5F000 size 118792
  c600.program { exchange @p }
  c600.encoded_row @p { delay 6 return }
}
