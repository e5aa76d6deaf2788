// RUN: tile-opt %s --split-input-file --verify-diagnostics --convert-oph-to-loops

// expected-error @below {{has no place; run oph-pack-fields first}}
oph.field @load on ports : i8
oph.layer @attempt(%seam: !oph.site, %coin: i8) {
}

// -----
oph.layer @attempt(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{has no value; run oph-specialize first}}
  %kappa = oph.option kappa : i64
}

// -----
oph.layer @attempt(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{is not resolved; run oph-fuse-layers first}}
  oph.export "coin" = %coin : i8
}

// -----
oph.field @band on carriers : i32 {offset = 0 : i32}
oph.layer @attempt(%seam: !oph.site, %coin: i8) {
  %one = arith.constant 1 : i32
  oph.journal @band at %one
  // expected-error @below {{is the law's second journal}}
  oph.journal @band at %one
}
