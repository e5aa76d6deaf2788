// RUN: tile-opt %s --split-input-file --verify-diagnostics --oph-fuse-layers | FileCheck %s

// The flow of values orders the ops, whatever the order of the layers.
// CHECK: oph.layer @attempt(%{{.*}}: !oph.site, %[[COIN:.*]]: i8) {
// CHECK-NEXT: %[[TWICE:.*]] = arith.addi %[[COIN]], %[[COIN]]
// CHECK-NEXT: oph.tally "sum" += %[[TWICE]]
// CHECK-NEXT: }
// CHECK-NEXT: }
oph.layer @user(%seam: !oph.site, %coin: i8) {
  %x = oph.use "twice" from @source : i8
  oph.tally "sum" += %x : i8
}
oph.layer @source(%seam: !oph.site, %coin: i8) {
  %twice = arith.addi %coin, %coin : i8
  oph.export "twice" = %twice : i8
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{"x" depends on itself}}
  %x = oph.use "x" from @l : i8
  %y = arith.addi %x, %coin : i8
  oph.export "x" = %y : i8
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{"x" depends on itself}}
  %x = oph.use "x" from @l : i8
  oph.export "x" = %x : i8
}

// -----
oph.field @f on seams : i8
oph.layer @first(%seam: !oph.site, %coin: i8) {
  // expected-note @below {{it conflicts with this op}}
  oph.write @f[%seam] = %coin : i8
}
oph.layer @second(%seam: !oph.site, %coin: i8) {
  // expected-error @below {{writes a field that the law already writes}}
  oph.write @f[%seam] = %coin : i8
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  // expected-note @below {{it conflicts}}
  oph.emit "row"()
  // expected-error @below {{emits an event that the law already emits}}
  oph.emit "row"()
}

// -----
oph.layer @l(%seam: !oph.site, %coin: i8) {
  %one = arith.constant 1 : i32
  // expected-note @below {{it conflicts}}
  oph.depth %one
  // expected-error @below {{states the depth a second time}}
  oph.depth %one
}

// -----
oph.field @count on carriers : i8
oph.layer @l(%seam: !oph.site, %coin: i8) {
  %first, %second = oph.carriers %seam
  // expected-error @below {{reads a counter}}
  %x = oph.read @count[%first] : i8
  // expected-note @below {{it conflicts}}
  oph.add @count += %x : i8
}

// -----
// expected-error @below {{is neither a field nor a layer}}
%stray = arith.constant 1 : i8
