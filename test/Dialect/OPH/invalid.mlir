// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{has a bound that does not fit 'i8'}}
oph.field @f on ports : i8 below 200

// -----
// expected-error @below {{can be in cuts only on ports or carriers}}
oph.field @f on faces : i8 in_cuts

// -----
// expected-error @below {{does not fit one word at 3 bits an element}}
oph.field @f on seams : i8 below 6 {bits = 3 : i32}

// -----
// expected-error @below {{has a misaligned offset}}
oph.field @f on ports : i32 {offset = 2 : i32}

// -----
// expected-error @below {{must take a seam and a coin}}
oph.layer @l(%seam: !oph.site) {
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{is not allowed in a layer}}
  %half = arith.constant 0.5 : f32
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  %a, %b = oph.ends %seam
  // expected-error @below {{must take the layer's seam}}
  %p, %m = oph.faces %a
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  oph.export "x" = %coin : i8
  // expected-error @below {{repeats the name "x"}}
  oph.export "x" = %coin : i8
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{finds no layer @l that exports "x"}}
  %x = oph.use "x" from @l : i8
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-note @below {{it is exported as 'i8'}}
  oph.export "x" = %coin : i8
  // expected-error @below {{takes "x" as 'i32'}}
  %x = oph.use "x" from @l : i32
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{must have type i64}}
  %kappa = oph.option kappa : i32
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{has the entry 300, which does not fit 'i8'}}
  %x = oph.lookup %coin in [1, 300] : i8 -> i8
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{has an empty table}}
  %x = oph.lookup %coin in [] : i8 -> i8
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{finds no field @f}}
  %x = oph.read @f[%seam] : i8
}

// -----
// expected-note @below {{the field is an 'i8' on seams}}
oph.field @f on seams : i8
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{has another type than its field}}
  %x = oph.read @f[%seam] : i32
}

// -----
// expected-note @below {{the field is an 'i8' on ports}}
oph.field @f on ports : i8
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{has a site of the wrong kind}}
  %x = oph.read @f[%seam] : i8
}

// -----
oph.field @f on seams : i8
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{needs one value for each of one or more sites}}
  oph.write @f[%seam] = %coin, %coin : i8
}

// -----
oph.field @f on carriers : i8
oph.layer @l(%seam: !oph.site, %coin: i8) {
  %first, %second = oph.carriers %seam
  // expected-error @below {{cannot write on carriers}}
  oph.write @f[%first] = %coin : i8
}

// -----
// expected-note @below {{the field is an 'i8' on ports}}
oph.field @f on ports : i8
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{needs an unbounded field on carriers}}
  oph.add @f += %coin : i8
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{needs a name of its own for each value}}
  oph.emit "row"(x = %coin : i8, x = %coin : i8)
}
