// RUN: tile-translate --c600-to-package %s --split-input-file --verify-diagnostics

c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{is not linked; run c600-plan-host, c600-encode and c600-link first}}
  c600.program {}
}

// -----
// expected-error@+1 {{'builtin.module' cannot be part of a package}}
module @inner {}
c600.grid "1x1x1"

// -----
// expected-error@+1 {{segments overlap at 0x68008}}
module {
  c600.tile 0 entry 0x4C010 {
    c600.segment data at 0x68000 size 16
    c600.segment data at 0x68008 size 16
  }
}

// -----
// expected-error@+1 {{the segment at 0x5b000 holds code in the stacks' element}}
module {
  c600.tile 0 entry 0x4C010 { c600.code at 0x5B000 { "br $m15" } }
}
