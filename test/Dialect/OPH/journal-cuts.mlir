// RUN: tile-opt %s --split-input-file --verify-diagnostics --oph-journal-cuts | FileCheck %s

// CHECK: oph.field @band on carriers : i32
// CHECK: oph.layer @in_cuts
// CHECK: oph.journal @band at %c1_i32
oph.field @load on ports : i8 in_cuts
oph.layer @in_cuts(%seam: !oph.site, %coin: i8) {
  %one = arith.constant 1 : i32
  oph.depth %one
}

// -----
// CHECK-NOT: @band
// CHECK: oph.depth
oph.field @load on ports : i8
oph.layer @nothing_in_cuts(%seam: !oph.site, %coin: i8) {
  %one = arith.constant 1 : i32
  oph.depth %one
}

// -----
// expected-error @below {{a law with fields in cuts needs an oph.depth}}
module {
  oph.field @load on ports : i8 in_cuts
}
