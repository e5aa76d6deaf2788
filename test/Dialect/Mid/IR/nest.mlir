// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s

// CHECK: mid.nest parallel 1 lanes 1 long outs [<at 0 by [1]>] ins [] counters [<at ? by [-3]>] {
mid.nest parallel 1 lanes 1 long outs [<at 0 by [1]>] ins [] counters [<at ? by [-3]>] {
^bb0(%position: i32):
  mid.yield %position : i32
}

// CHECK: mid.nest parallel 2 lanes 4 outs [<at ? by [?, 1] granule 8>] ins [<at ? by [?, ?] gathered>] {
mid.nest parallel 2 lanes 4
    outs [<at ? by [?, 1] granule 8>] ins [<at ? by [?, ?] gathered>] {
^bb0(%x: f16):
  mid.yield %x : f16
}

// CHECK:      mid.nest parallel 1 reductions [?, 2] lanes 2 reduced masked 1 outs [<at ? by [1]>]
// CHECK-SAME:   ins [<at ? by [?, ?, 1] granule 8>] initial [0.000000e+00 : f32] {
mid.nest parallel 1 reductions [?, 2] lanes 2 reduced masked 1
    outs [<at ? by [1]>] ins [<at ? by [?, ?, 1] granule 8>] initial [0.0 : f32] {
^bb0(%x: f32, %sum: f32):
  %next = arith.addf %sum, %x : f32
  mid.yield %next, %next : f32, f32
}
