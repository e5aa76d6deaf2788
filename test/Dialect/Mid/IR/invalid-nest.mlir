// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{needs its rolled reductions first}}
mid.nest parallel 1 reductions [2, ?] lanes 1 outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{unrolls more than 256 copies}}
mid.nest parallel 1 reductions [32, 32] lanes 1 outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{can mask only a rolled reduction}}
mid.nest parallel 1 reductions [2] lanes 1 masked 1 outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{needs 1, 2, 4 or 8 lanes}}
mid.nest parallel 1 lanes 3 outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{needs lanes and a reduction to reduce its lanes}}
mid.nest parallel 1 lanes 2 reduced outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{needs an output, and at most 64 streams}}
mid.nest parallel 1 lanes 1 outs [] ins [] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{has a stream #1 with more steps than there are loops}}
mid.nest parallel 1 lanes 1 outs [<at ? by [1]>] ins [<at ? by [?, 1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{has a stream #1 with lanes, but only one lane}}
mid.nest parallel 1 lanes 1 outs [<at ? by [1]>] ins [<at ? by [1] gathered>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{has a stream #1 that gathers pairs, but is no input of an innermost loop of two trips}}
mid.nest parallel 1 lanes 2 outs [<at ? by [1] granule 8>] ins [<at ? by [1] granule 8 gathered>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{has a stream #0 that is stored neither at each point nor after the reduction}}
mid.nest parallel 2 lanes 1 outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{has a stream #0 that does not store whole words of adjacent lanes}}
mid.nest parallel 1 lanes 2 outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{has a stream #0 that does not store scalars}}
mid.nest parallel 1 reductions [?] lanes 2 reduced outs [<at ? by [1] granule 8>] ins [] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{must yield each output and each accumulator}}
mid.nest parallel 1 lanes 1 outs [<at ? by [1]>] ins [<at ? by [1]>] initial [0.0 : f32] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{needs an argument for each input, counter and accumulator}}
mid.nest parallel 1 lanes 1 outs [<at ? by [1]>] ins [<at ? by [1]>] counters [<at ? by [1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{cannot store 'f128'}}
mid.nest parallel 1 lanes 1 outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f128):
  mid.yield %x : f128
}

// -----

// expected-error @+1 {{cannot load 'i32'}}
mid.nest parallel 1 lanes 2 outs [<at ? by [1] granule 4>] ins [<at ? by [1] granule 8>] {
^bb0(%x: i32):
  mid.yield %x : i32
}

// -----

// expected-error @+1 {{needs counters of type i32, without a granule}}
mid.nest parallel 1 lanes 1 outs [<at ? by [1]>] ins [] counters [<at ? by [1]>] {
^bb0(%x: f32):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{cannot take a scalar of type 'i64'}}
mid.nest parallel 1 lanes 1 outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f32, %scalar: i64):
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{needs one type for an accumulator's initial and next values}}
mid.nest parallel 1 lanes 1 outs [<at ? by [1]>] ins [<at ? by [1]>] initial [0.0 : f16] {
^bb0(%x: f32, %held: f32):
  mid.yield %x, %x : f32, f32
}

// -----

// expected-error @+3 {{may not be in the body of a mid.nest}}
mid.nest parallel 1 lanes 1 outs [<at ? by [1]>] ins [<at ? by [1]>] {
^bb0(%x: f32):
  %wide = arith.extf %x : f32 to f128
  mid.yield %x : f32
}

// -----

// expected-error @+1 {{reduces its lanes, so each accumulator needs one associative and commutative op}}
mid.nest parallel 1 reductions [?] lanes 2 reduced
    outs [<at ? by [1]>] ins [<at ? by [?, 1] granule 8>] initial [0.0 : f32] {
^bb0(%x: f32, %held: f32):
  %next = arith.subf %x, %held : f32
  mid.yield %next, %next : f32, f32
}
