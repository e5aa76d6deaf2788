// RUN: tile-opt %s --split-input-file --verify-diagnostics --oph-pack-fields | FileCheck %s

// Fields in cuts come first, then the others by falling alignment.
// CHECK: @depth on ports : i32 {offset = 24 : i32}
// CHECK: @load on ports : i8 in_cuts {offset = 0 : i32}
// CHECK: @class on faces : i8 below 6 {bits = 3 : i32, offset = 16 : i32, screen_offset = 0 : i32}
// CHECK: @height on plaquettes : i32 {screen_offset = 4 : i32}
// CHECK: @link on seams : i8 below 6 {cold, offset = 0 : i32, screen_offset = 0 : i32}
oph.field @depth on ports : i32
oph.field @load on ports : i8 in_cuts
oph.field @class on faces : i8 below 6
oph.field @height on plaquettes : i32
oph.field @link on seams : i8 below 6
oph.layer @attempt(%seam: !oph.site, %coin: i8) {
  %a, %b = oph.ends %seam
  %plus, %minus = oph.faces %seam
  %depth = oph.read @depth[%a] : i32
  %class = oph.read @class[%plus] : i8
  %link = oph.read @link[%seam] : i8
  %rare = arith.cmpi eq, %class, %coin : i8
  %next = arith.xori %link, %coin : i8
  oph.write @link[%seam] = %next : i8 if %rare
  oph.tally "depth" += %depth : i32
}

// -----
// expected-error @below {{expected one layer; run oph-fuse-layers first}}
module {
}
