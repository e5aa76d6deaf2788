// RUN: tile-opt %s --oph-optimize | FileCheck %s

// No op has loaded the dialect.
// CHECK: oph.layer
module {}
