// RUN: tile-opt %s --convert-mid-to-vector --cse | FileCheck %s

worker.kernel @hoists "k" words 9 operands [<written>, <read>, <read>] {
  worker.launch {
    mid.nest parallel 2 lanes 2
        outs [<at ? by [?, 1] granule 8>] ins [<at ? by [?, 1] granule 8>, <at ? by [?]>] {
    ^bb0(%x: f32, %variance: f32, %epsilon: f32):
      %guarded = arith.addf %variance, %epsilon : f32
      %factor = math.rsqrt %guarded : f32
      %y = arith.mulf %factor, %x : f32
      mid.yield %y : f32
    }
  }
}

worker.kernel @unrolls "k" words 3 operands [<written>, <read>] {
  worker.launch {
    mid.nest parallel 1 reductions [3] lanes 8
        outs [<at 0 by [1] granule 8>] ins [<at 0 by [?, ?] granule 8>] initial [0.0 : f32] {
    ^bb0(%x: f16, %sum: f32):
      %wide = arith.extf %x : f16 to f32
      %next = arith.addf %sum, %wide : f32
      %y = arith.truncf %next : f32 to f16
      mid.yield %y, %next : f16, f32
    }
  }
}

worker.kernel @masks "k" words 3 operands [<written>, <read>] {
  worker.launch {
    mid.nest parallel 1 reductions [?] lanes 4 reduced masked 1
        outs [<at 0 by [1]>] ins [<at 0 by [0, 1] granule 8>] initial [5.0 : f32] {
    ^bb0(%x: f16, %sum: f32):
      %wide = arith.extf %x : f16 to f32
      %next = arith.addf %sum, %wide : f32
      mid.yield %next, %next : f32, f32
    }
  }
}

worker.kernel @gathers "k" words 4 operands [<written>, <read>] {
  worker.launch {
    mid.nest parallel 1 lanes 2
        outs [<at 0 by [1] granule 4>] ins [<at 0 by [?] gathered>] counters [<at 7 by [1] gathered>] {
    ^bb0(%x: i8, %position: i32):
      %wide = arith.extsi %x : i8 to i32
      %y = arith.addi %wide, %position : i32
      mid.yield %y : i32
    }
  }
}

worker.kernel @looks_up "k" words 1 operands [<written>, <read>, <read>] {
  worker.launch {
    mid.nest parallel 1 lanes 4
        outs [<at 0 by [1] granule 8>] ins [<at 0 by [8] granule 8>, <at 0 by []>] {
    ^bb0(%table: memref<?xf16>, %offset: i64):
      %index = arith.index_cast %offset : i64 to index
      %x = memref.load %table[%index] : memref<?xf16>
      mid.yield %x : f16
    }
  }
}

worker.kernel @long "k" words 3 operands [<written>] {
  worker.launch {
    mid.nest parallel 1 lanes 1 long outs [<at 0 by [1]>] ins [] {
    ^bb0(%x: i8):
      mid.yield %x : i8
    }
  }
}
