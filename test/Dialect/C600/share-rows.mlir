// RUN: tile-opt %s --c600-plan-host --c600-encode --c600-link | FileCheck %s --check-prefix=FREE
// RUN: tile-opt %s --c600-plan-host --c600-encode --c600-link=max-patched-words=1 -o %t.shared
// RUN: FileCheck %s --check-prefix=PATCHED < %t.shared

// Each phase runs its own words, however they are stored.
// RUN: tile-translate --c600-to-package %t.shared | tile-translate --package-to-rows-json -o %t.json
// RUN: %python -c "import json, sys; [print(hex(p['rows']['0']['words'][0]), len(p['rows']['0']['words']), p['rows']['0'].get('patches', [])) for p in json.load(sys.stdin)['phases']]" < %t.json | FileCheck %s --check-prefix=RUNS

// Only the identical rows are shared.
// FREE-NOT: // runtime.patch_row
// FREE-COUNT-2: c600.row
// FREE-NOT: c600.row

// PATCHED:      c600.code at
// PATCHED:      "setzi $m2, 0x[[#%x,SITES:]]"
// PATCHED-NEXT: "setzi $m3, 0x[[#SITES + 4]]"
// PATCHED-NEXT: "setzi $m4, 0"
// PATCHED-NEXT: // runtime.patch_row
// PATCHED:      "call $m10, 0x5c000" // row
// PATCHED:      "setzi $m3, 0x[[#SITES + 8]]"
// PATCHED:      "call $m10, 0x5c000" // row
// PATCHED:      c600.row at 0x5C000
// PATCHED-NOT:  c600.row
// PATCHED:      c600.segment rows at 0x[[#%X,SITES]] size 4 {
// PATCHED-NEXT:   0x0005C000

// RUNS:      0x78f00001 23 []
// RUNS-NEXT: 0x78f00201 23 []
// RUNS-NEXT: 0x78f00001 23 []

// The long wait takes 21 delays, which makes these rows worth sharing.
c600.step 0 "" from ""
c600.phase @a "a" step 0
c600.phase @b "b" step 0
c600.phase @c "c" step 0
c600.tile 0 entry 0x4C010 {
  c600.segment data at 0x68000 size 8
  c600.program { exchange @a exchange @b exchange @c }
  c600.timed_row @a {
    at 0: send 8 from 0x80000, direction 1
    at 11000008: return
  }
  c600.timed_row @b {
    at 0: send 8 from 0x80100, direction 1
    at 11000008: return
  }
  c600.timed_row @c {
    at 0: send 8 from 0x80000, direction 1
    at 11000008: return
  }
}
