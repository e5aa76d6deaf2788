// RUN: tile-opt %s --convert-mid-to-vector --split-input-file --verify-diagnostics

worker.kernel @k "k" words 2 operands [<written>] {
  // expected-error @+1 {{must stand directly in a worker.launch}}
  mid.nest parallel 1 lanes 1 outs [<at 0 by [1]>] ins [] {
  ^bb0(%x: f32):
    mid.yield %x : f32
  }
}

// -----

worker.kernel @k "k" words 1 operands [<written>] {
  worker.launch {
    // expected-error @+1 {{needs a kernel of 2 words and 1 operands}}
    mid.nest parallel 1 lanes 1 outs [<at 0 by [1]>] ins [] {
    ^bb0(%x: f32):
      mid.yield %x : f32
    }
  }
}

// -----

worker.kernel @k "k" words 2 operands [<written>, <read>] {
  worker.launch {
    // expected-error @+1 {{stores an output after the reduction that depends on one point}}
    mid.nest parallel 1 reductions [?] lanes 1 outs [<at 0 by [1]>] ins [<at 0 by [0, 1]>] {
    ^bb0(%x: f32):
      mid.yield %x : f32
    }
  }
}

// -----

worker.kernel @k "k" words 2 operands [<written>, <read>] {
  worker.launch {
    // expected-error @+1 {{reduces lanes that its innermost loop does not move}}
    mid.nest parallel 1 reductions [?] lanes 2 reduced
        outs [<at 0 by [1]>] ins [<at 0 by [1] granule 8>] {
    ^bb0(%x: f32):
      mid.yield %x : f32
    }
  }
}

// -----

worker.kernel @k "k" words 1 operands [<written>, <read>, <read>] {
  worker.launch {
    mid.nest parallel 1 lanes 2
        outs [<at 0 by [1] granule 8>] ins [<at 0 by []>, <at 0 by [1] granule 4>] {
    ^bb0(%table: memref<?xf32>, %offset: i32):
      %index = arith.index_cast %offset : i32 to index
      // expected-error @+1 {{needs one offset for all lanes}}
      %x = memref.load %table[%index] : memref<?xf32>
      mid.yield %x : f32
    }
  }
}
