// RUN: tile-opt %s --convert-mid-to-vector --cse | FileCheck %s

// What a row has in common is computed once, and stays scalar.
// CHECK-LABEL: @hoists
// CHECK:      worker.when <word 0 at_least 0>
// CHECK:        %[[EPSILON:.*]] = worker.word 8 : f32
// CHECK:        worker.loop <word 0 + 1>
// CHECK:          %[[VARIANCE:.*]], %[[NEXT:.*]] = worker.load {{.*}} operand 2 bytes 4 granule 4 : f32
// CHECK-NEXT:     arith.addf %[[VARIANCE]], %[[EPSILON]] : f32
// CHECK-NEXT:     %[[FACTOR:.*]] = math.rsqrt
// CHECK-NEXT:     %[[ENDS:.*]]:2 = worker.loop <word 1 + 1>
// CHECK-NEXT:       worker.load {{.*}} operand 1 bytes 8 granule 8 : vector<2xf32>
// CHECK-NEXT:       vector.broadcast %[[FACTOR]]
// CHECK-NEXT:       arith.mulf
// CHECK-NEXT:       worker.store {{.*}} operand 0 bytes 8 granule 8
// CHECK:          %[[Y_STEP:.*]] = worker.word 3
// CHECK-NEXT:     %[[Y:.*]] = arith.addi %[[ENDS]]#0, %[[Y_STEP]]
// CHECK-NEXT:     %[[X_STEP:.*]] = worker.word 5
// CHECK-NEXT:     %[[X:.*]] = arith.addi %[[ENDS]]#1, %[[X_STEP]]
// CHECK-NEXT:     worker.yield %[[Y]], %[[X]], %[[NEXT]]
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

// The last copy takes the step of the loop around it.
// CHECK-LABEL: @unrolls
// CHECK:      %[[INNER:.*]] = worker.word 2
// CHECK-NEXT: worker.load {{.*}}, %[[INNER]] operand 1 bytes 16 granule 8
// CHECK-NEXT: %[[A:.*]] = arith.extf
// CHECK-NEXT: worker.load {{.*}}, %[[INNER]] operand 1
// CHECK-NEXT: %[[B:.*]] = arith.extf
// CHECK-NEXT: %[[AB:.*]] = arith.addf %[[A]], %[[B]] : vector<8xf32>
// CHECK-NEXT: %[[OUTER:.*]] = worker.word 1
// CHECK-NEXT: worker.load {{.*}}, %[[OUTER]] operand 1
// CHECK-NEXT: %[[C:.*]] = arith.extf
// CHECK-NEXT: arith.addf %[[AB]], %[[C]]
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

// The lanes start from zero, so that the initial value counts once.
// CHECK-LABEL: @masks
// CHECK:      %[[ZERO:.*]] = arith.constant dense<0.000000e+00> : vector<4xf32>
// CHECK-NEXT: %[[MAIN:.*]]:2 = worker.when <word 1 at_least 0> ({{.*}} = %[[ZERO]]
// CHECK-NEXT:   worker.loop <word 1 + 1>
// CHECK-NOT:      arith.select
// CHECK:      worker.word 2 : f32
// CHECK:      %[[MASK:.*]] = arith.cmpf ogt, {{.*}} : vector<4xf16>
// CHECK:      %[[TERM:.*]] = arith.select %[[MASK]], {{.*}} vector<4xf16>
// CHECK-NEXT: %[[WIDE:.*]] = arith.extf %[[TERM]]
// CHECK-NEXT: arith.addf %[[MAIN]]#1, %[[WIDE]]
// CHECK:      arith.addf {{.*}} : vector<2xf32>
// CHECK:      %[[SUM:.*]] = arith.addf {{.*}} : f32
// CHECK-NEXT: %[[FIVE:.*]] = arith.constant 5.0
// CHECK-NEXT: %[[TOTAL:.*]] = arith.addf %[[SUM]], %[[FIVE]]
// CHECK-NEXT: worker.store %[[TOTAL]]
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

// CHECK-LABEL: @gathers
// CHECK:      worker.loop {{.*}}, %[[FIRST:[a-z0-9]*]] = %c7_i32 : i32)
// CHECK-NEXT:   %[[STRIDE:.*]] = worker.word 2
// CHECK-NEXT:   %[[STEP:.*]] = worker.word 1
// CHECK-NEXT:   worker.load %{{.*}}, %[[STRIDE]], %[[STEP]] operand 1 bytes 2 granule 1 : vector<2xi32>
// CHECK-NEXT:   arith.trunci {{.*}} to vector<2xi8>
// CHECK:        %[[SECOND:.*]] = arith.addi %[[FIRST]]
// CHECK-NEXT:   vector.from_elements %[[FIRST]], %[[SECOND]]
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

// CHECK-LABEL: @looks_up
// CHECK:      worker.load {{.*}} operand 2 bytes 8 granule 4 : vector<2xi32>
// CHECK:      %[[JOINED:.*]] = arith.ori {{.*}} : i64
// CHECK-NEXT: %[[OFFSET:.*]] = arith.trunci %[[JOINED]] : i64 to i32
// CHECK-NEXT: worker.loop {{.*}}, %[[TABLE:[a-z0-9]*]] = %{{[0-9]*}} : i32)
// CHECK-NEXT:   %[[BYTES:.*]] = arith.shli %[[OFFSET]], %c1_i32
// CHECK:        arith.addi %[[TABLE]], %c8_i32
// CHECK-NEXT:   %[[ADDRESS:.*]] = arith.addi %[[TABLE]], %[[BYTES]]
// CHECK-NEXT:   worker.load %[[ADDRESS]], {{.*}} : vector<4xf16>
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

// CHECK-LABEL: @long
// CHECK:      worker.when <word 1 at_least 0>
// CHECK-NEXT:   worker.loop <word 1 + 1>
// CHECK-NEXT:     worker.loop <32768>
// CHECK:            worker.store {{.*}} bytes 1 granule 1 : i32
// CHECK:      worker.loop <word 0 + 1>
// CHECK:        worker.store {{.*}} bytes 1 granule 1 : i32
worker.kernel @long "k" words 3 operands [<written>] {
  worker.launch {
    mid.nest parallel 1 lanes 1 long outs [<at 0 by [1]>] ins [] {
    ^bb0(%x: i8):
      mid.yield %x : i8
    }
  }
}

// One load serves both trips of the unrolled loop.
// CHECK-LABEL: @gathers_pairs
// CHECK:      %[[PAIRS:.*]], %{{.*}} = worker.load {{.*}} operand 1 bytes 16 granule 4 : vector<8xf16>
// CHECK-NEXT: %[[FIRST:.*]], %[[SECOND:.*]] = vector.deinterleave %[[PAIRS]]
// CHECK-NOT:  worker.load
// CHECK:      worker.store %[[FIRST]],
// CHECK-NOT:  worker.load
// CHECK:      worker.store %[[SECOND]],
worker.kernel @gathers_pairs "k" words 5 operands [<written>, <read>] {
  worker.launch {
    mid.nest parallel 1 reductions [2] lanes 4
        outs [<at 0 by [?, ?] granule 8>] ins [<at 0 by [?, 0] granule 4 gathered>] {
    ^bb0(%x: f16):
      mid.yield %x : f16
    }
  }
}
