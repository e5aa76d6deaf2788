// RUN: tile-opt %s --c600-plan-host --c600-link -o %t.mlir
// RUN: tile-translate --c600-to-package %t.mlir -o %t.ipuexe
// RUN: tile-translate --package-to-rows-json %t.ipuexe | %python -m json.tool --sort-keys --compact | FileCheck %s

// A loop of two iterations moves m6 by 16.
// CHECK: {"phases":[{"rows":{"1":{"address":376832,"m6":[524288,524304],"words":[2027946017,1134559232]}}}]}

// The rows come from running the code, so an edit to it shows.
// RUN: sed 's/"setzi $m2, 16"/"setzi $m2, 32"/' %t.mlir | tile-translate --c600-to-package | \
// RUN:   tile-translate --package-to-rows-json | %python -m json.tool --compact | FileCheck %s --check-prefix=EDITED
// EDITED: "m6":[524288,524320]

// RUN: sed 's/"brnz $m1, .*"/"brnz $m1, 0x90000"/' %t.mlir | tile-translate --c600-to-package -o %t.lost
// RUN: not tile-translate --package-to-rows-json %t.lost 2>&1 | FileCheck %s --check-prefix=LOST
// LOST: error: {{.*}}[pc]

c600.step 0 "" from ""
c600.phase @p "p" step 0
c600.tile 2 entry 0x4C010 {
  c600.segment data at 0x80000 size 64
  c600.program {
    repeat 2 record 0x80000 by 16 { exchange @p m6 record + 0x0 }
  }
  c600.encoded_row @p {
    send 8 from m6 + 0x10, direction 1
    return
  }
}
