// RUN: tile-opt %s --split-input-file --c600-plan-host --c600-link | FileCheck %s

// The routines, and then an active phase, an idle one and three calls. A tile
// links only what it calls, and stores equal work tables once.
// CHECK:      c600.routine @runtime.start{{$}}
// CHECK:      c600.routine @gelu_0 "gelu"
// CHECK-NEXT: c600.routine @fill_0 "fill"
// CHECK-NOT:  @unused
// CHECK:      c600.idle_code {
// CHECK:        "sync 7"
// CHECK:        "sans 0"
// CHECK-NEXT:   "sync 1"
// CHECK-NEXT:   "bri 0x4c09c"
// CHECK:      c600.tile 0 entry 0x4C010 steps [2, 2, 3] {
// CHECK-NEXT: c600.segment runtime at 0x58000 size 1856 {
// The opening's piece: its row, one word, and a header. Then its one run, and its range.
// CHECK-NEXT:   0x00000000 0x00000000 0x000[[#%X,HOST:]] 0x00000001 0x00000002 0xCC00020C
// CHECK-NEXT:   0x00004001 0x00000001 0x00058008 0x00000001 0x00000000 0x00000000
// CHECK-NEXT:   0x000561C5
// CHECK-NEXT: }
// CHECK-NEXT: c600.code @runtime.start at 0x4C010 {
// CHECK-NEXT:   "setzi $m0, 0x4c030"
// CHECK-NEXT:   "setzi $m0, 0x4c030"
// CHECK-NEXT:   "br $m0"
// CHECK:        "exitz $m15"
// CHECK-NEXT:   "sync 3"
// CHECK-NEXT:   "sync 2"
// CHECK-NEXT:   "setzi $m0, 1600"
// CHECK-NEXT:   "put 160, $m0"
// CHECK-NEXT:   "put 167, $m15"
// CHECK-NEXT:   "setzi $m0, 0x580e0"
// CHECK-NEXT:   "put 33, $m0"
// CHECK:        "setzi $m0, 0x585e0"
// CHECK-NEXT:   "put 38, $m0"
// CHECK-NEXT:   "setzi $m11, 0x586e0"
// CHECK-NEXT:   "put 32, $m15"
// CHECK-NEXT:   "setzi $m0, 0x4c01c"
// CHECK-NEXT:   "runall $m0, $m15, 0"
// CHECK-NEXT:   "sync 2"
// CHECK-NEXT:   "setzi $m0, 1536"
// CHECK-NEXT:   "put 160, $m0"
// CHECK-NEXT:   "sync 7"
// CHECK-NEXT:   "setzi $m0, 1600"
// CHECK-NEXT:   "put 160, $m0"
// CHECK-NEXT:   "bri 0x[[#%x,HOST + 48]]"
// CHECK-NEXT: }
// CHECK-NEXT: c600.code @runtime.stop at 0x4C0A0 {
// CHECK-NEXT:   "setzi $m0, 1"
// CHECK-NEXT:   "setzi $m1, 0x58000"
// CHECK-NEXT:   "st32 $m0, $m1, $m15, 0"
// CHECK-NEXT:   "bri 0x[[#%x,HOST + 72]]"
// CHECK-NEXT: }
// CHECK-NEXT: c600.code @runtime.worker_barrier at 0x4C0B0 {
// CHECK-NEXT:   "setzi $m0, 0x4c0c4"
// CHECK-NEXT:   "setzi $m1, 1"
// CHECK-NEXT:   "runall $m0, $m15, 0"
// CHECK-NEXT:   "sync 2"
// CHECK-NEXT:   "br $m7"
// CHECK-NEXT:   "exitz $m15"
// CHECK-NEXT: }
// CHECK:      c600.code host at 0x[[#HOST]] {
// CHECK:        "sync 15"
// CHECK:        "br $m10"
// CHECK-NEXT:   "setzi $m5, 0x5801c"
// CHECK-NEXT:   "setzi $m6, 0x58030"
// CHECK-NEXT:   // runtime.host_read
// CHECK-NEXT:   "ld32 $m0, $m11, $m15, 13"
// CHECK-NEXT:   "brnz $m0, 0x[[#%x,HOST + 72]]"
// CHECK-NEXT:   "call $m10, 0x[[#%x,PROGRAM:]]"
// CHECK-NEXT:   "bri 0x[[#%x,HOST + 48]]"
// CHECK:      c600.segment tables at 0x58740 size 48 {
// CHECK-NEXT:   0x00000007 0x00000007 0x00000007 0x00000007 0x00000007 0x00000007
// CHECK-NEXT:   0x00000000 0x00000001 0x00000002 0x00000003 0x00000004 0x00000005
// CHECK-NEXT: }
// CHECK-NEXT: c600.code @gelu_0 at 0x4C248 {
// CHECK-NEXT:   "br $m10"
// CHECK-NEXT: }
// CHECK-NEXT: c600.code at 0x[[#%X,PROGRAM]] {
// CHECK-NEXT:   "put 164, $m15"
// CHECK-NEXT:   "put 167, $m15"
// CHECK-NEXT:   "call $m7, 0x4c0b0" // runtime.worker_barrier
// CHECK-NEXT:   "put 166, $m1"
// CHECK-NEXT:   "sync 3"
// CHECK-NEXT:   "call $m10, 0x5c000" // row
// CHECK-NEXT:   "sans 0"
// CHECK-NEXT:   "sync 1"
// CHECK-NEXT:   "call $m10, 0x5c008" // row
// CHECK-NEXT:   "setzi $m2, 0x6c000"
// CHECK-NEXT:   "setzi $m3, 0x68000"
// CHECK-NEXT:   "setzi $m1, 0x58740"
// CHECK-NEXT:   "call $m10, 0x4c248" // gelu_0
// CHECK:        "setzi $m1, 0x58758"
// CHECK:        "setzi $m1, 0x58740"
// CHECK-NEXT:   "call $m10, 0x4c248" // gelu_0
// CHECK-NEXT:   "bri 0x4c0a0" // runtime.stop
// CHECK-NEXT: }
// CHECK-NEXT: c600.row at 0x5C000 {
// CHECK-NEXT:   delay 90
// CHECK:      c600.row at 0x5C008 {
// CHECK-NEXT:   return
// CHECK:      c600.tile 1
// CHECK-NOT:  gelu_0
// CHECK:      c600.code @fill_0 at 0x4C248 {
worker.kernel @gelu_0 "gelu" words 1 operands [<written>, <read>] {}
worker.kernel @fill_0 "fill" words 0 operands [<written>] {}
worker.kernel @unused "unused" words 0 operands [] {}
c600.phase @a "a" step 0
c600.phase @b "b" step 1
c600.tile 0 entry 0x4C010 {
  c600.program {
    exchange @a
    exchange @b
    call @gelu_0(0x6C000, 0x68000) work [7] step 2
    call @gelu_0(0x6C000, 0x6C000) work [(0, 1, 2, 3, 4, 5)] step 2
    call @gelu_0(0x68000, 0x68000) work [7] step 3
  }
  c600.encoded_row @a { delay 90 return }
}
c600.tile 1 entry 0x4C010 {
  c600.program { call @fill_0(0x68000) step 2 }
}

// -----

// A repeat keeps its count and its record in memory.
// CHECK-LABEL: c600.tile 2
// CHECK:      c600.code at 0x[[#%X,LOOP:]] {
// CHECK-NEXT: "setzi $m0, 0x80000"
// CHECK-NEXT: "setzi $m1, 3"
// CHECK-NEXT: "st32 $m0, $m11, $m15, 9"
// CHECK-NEXT: "st32 $m1, $m11, $m15, 8"
// CHECK-NEXT: "ld32 $m0, $m11, $m15, 9"
// CHECK-NEXT: "setzi $m6, 256"
// CHECK-NEXT: "put 164, $m15"
// CHECK-NEXT: "add $m6, $m6, $m0"
// CHECK-NEXT: "put 167, $m6"
// CHECK:      // row
// CHECK-NEXT: "ld32 $m0, $m11, $m15, 9"
// CHECK-NEXT: "setzi $m3, 0x8000"
// CHECK-NEXT: "setzi $m2, 0x6c000"
// CHECK-NEXT: "setzi $m1, 0x58740"
// CHECK-NEXT: "add $m3, $m3, $m0"
// CHECK-NEXT: // gelu
// CHECK-NEXT: "ld32 $m0, $m11, $m15, 9"
// CHECK-NEXT: "ld32 $m1, $m11, $m15, 8"
// CHECK-NEXT: "setzi $m2, 0x9c40"
// CHECK-NEXT: "add $m0, $m0, $m2"
// CHECK-NEXT: "add $m1, $m1, -1"
// CHECK-NEXT: "st32 $m0, $m11, $m15, 9"
// CHECK-NEXT: "st32 $m1, $m11, $m15, 8"
// CHECK-NEXT: "brnz $m1, 0x[[#%x,LOOP + 16]]"
worker.kernel @gelu "gelu" words 0 operands [<written>, <read>] {}
c600.phase @a "a" step 0
c600.tile 2 entry 0x4C010 {
  c600.program {
    repeat 3 record 0x80000 by 40000 {
      exchange @a m6 record + 0x100
      call @gelu(0x6C000, record + 0x8000) step 1
    }
  }
  c600.encoded_row @a { send 8 from m6 + 0, direction 1 return }
}

// -----

// A linked tile is left alone.
// CHECK-LABEL: c600.tile 3 entry 0x4C010 {
// CHECK-NEXT:   c600.code at 0x4C010 {
// CHECK-NEXT:     "br $m15"
// CHECK-NEXT:   }
// CHECK-NEXT: }
c600.tile 3 entry 0x4C010 {
  c600.code at 0x4C010 { "br $m15" }
}

// -----
// Buffers that start too low leave a gap higher up.
// CHECK: c600.row at 0x64000
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  c600.segment data at 0x5F000 size 8192
  c600.program { exchange @p }
  c600.encoded_row @p { delay 6 return }
}
