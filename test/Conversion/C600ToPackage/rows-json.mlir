// RUN: tile-translate --c600-to-package %s -o %t.ipuexe
// RUN: tile-translate --package-to-rows-json %t.ipuexe | %python -m json.tool --sort-keys --compact | FileCheck %s

// RUN: sed 's/brz m0, 0x4C054/brz m0, 0x4C100/' %s | tile-translate --c600-to-package -o %t.lost
// RUN: not tile-translate --package-to-rows-json %t.lost 2>&1 | FileCheck %s --check-prefix=LOST
// LOST: tile 1: cannot follow the program at 0x4C100

// A loop of two iterations moves m6 by 16 and patches the row's first word.
// CHECK: {"phases":[{"rows":{"1":{"address":411360,"m6":[524288,524304],"patches":[{"values":[2027946017,2027946049],"word_offset":0}],"words":[2027946017,1134559232]}}}]}
c600.tile 2 entry 0x4C010 {
  c600.segment kernels at 0x586E0 size 49152
  c600.code at 0x4C010 {
    setzi m12, 2
    setzi m13, 0x80000
    setzi m14, 0x646EC
    setzi m2, 0x646E8 // 0x4C01C
    add m3, m14, 0
    setzi m4, 1
    call m10, 0x4C004
    add m6, m13, 0
    put 0xA7, m6
    sync 3
    call m10, 0x646E0
    add m13, m13, 16
    add m14, m14, 4
    add m12, m12, -1
    add m0, m12, 0
    brz m0, 0x4C054
    brz m15, 0x4C01C
    call m10, 0x4C008
  }
  c600.row at 0x646E0 {
    send 8 from m6 + 0, direction 1
    return
  }
  c600.segment rows at 0x646E8 size 12 { 0x646E0 0x78E00021 0x78E00041 }
}
