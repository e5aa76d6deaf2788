// RUN: tile-translate --c600-to-package %s --split-input-file --verify-diagnostics

c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{is not encoded; run c600-encode first}}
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
