// RUN: tile-opt %s --pass-pipeline='builtin.module(worker.kernel(convert-vector-to-worker, worker-pipeline-loops))' \
// RUN:   | FileCheck %s

// Three loads and stores hide the sum. The prologue starts the first trip, and
// the epilogue ends the last, so the `rpt` runs once less than the loop.
// CHECK-LABEL: worker.kernel @add
// CHECK-COUNT-2: worker.ld64step
// CHECK:         worker.rpt <word 0 + 0>
// CHECK-DAG:       worker.ld64step
// CHECK-DAG:       worker.ld64step
// CHECK-DAG:       worker.st64step
// CHECK-DAG:       worker.f32v2add {{.*}}worker.prefers
// CHECK-DAG:       bundled
// CHECK:           worker.yield
// CHECK-NOT:     worker.ld64step
// CHECK:         worker.st64step
// CHECK-NOT:     worker.loop
worker.kernel @add "add" words 1 operands [<written>, <read>, <read>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %a = worker.address 1
    %b = worker.address 2
    %ends:3 = worker.loop <word 0 + 1> (%p = %y : i32, %q = %a : i32, %r = %b : i32) {
      %u, %q1 = worker.load %q, %one, %one operand 1 bytes 8 granule 8 : vector<2xf32>
      %v, %r1 = worker.load %r, %one, %one operand 2 bytes 8 granule 8 : vector<2xf32>
      %sum = arith.addf %u, %v : vector<2xf32>
      %p1 = worker.store %sum, %p, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
      worker.yield %p1, %q1, %r1 : i32, i32, i32
    }
  }
}

// Operands in different banks let one bundle load, convert and store. That takes
// three stages, so a loop of one trip runs apart.
// CHECK-LABEL: worker.kernel @paced
// CHECK:      worker.when <word 0 at_least 1>
// CHECK:        worker.tapack
// CHECK:        worker.rpt <word 0 + -1>
// CHECK-NOT:      worker.ld128step
// CHECK:          worker.ld2xst64pace {{.*}} bundled
// CHECK-NEXT:     worker.f16v8tof8
// CHECK-NOT:      worker.st64step
// CHECK:          worker.yield
// CHECK:      worker.when <word 0 below 1>
// CHECK:        worker.ld128step
// CHECK:        worker.f16v8tof8
// CHECK:        worker.st64step
worker.kernel @paced "cast" words 1
    operands [<written>, <read, align 16, interleaved, apart_from 0>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %scale = arith.constant dense<1.0> : vector<8xf32>
    %y = worker.address 0
    %x = worker.address 1
    %ends:2 = worker.loop <word 0 + 1> (%p = %y : i32, %q = %x : i32) {
      %v, %q1 = worker.load %q, %one, %one operand 1 bytes 16 granule 16 : vector<8xf16>
      %r = arith.scaling_truncf %v, %scale : vector<8xf16>, vector<8xf32> to vector<8xf8E4M3FNUZ>
      %p1 = worker.store %r, %p, %one, %one operand 0 bytes 8 granule 8 : vector<8xf8E4M3FNUZ>
      worker.yield %p1, %q1 : i32, i32
    }
  }
}

// In a row that is written out, each store but the last two takes in a load.
// CHECK-LABEL:   worker.kernel @row
// CHECK:         worker.rpt
// CHECK:           worker.tapack
// CHECK-COUNT-4:   worker.ldst64pace
// CHECK-NOT:       worker.ldst64pace
// CHECK:           worker.yield
worker.kernel @row "double" words 1 operands [<written>, <read, apart_from 0>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %x = worker.address 1
    %ends:2 = worker.loop <word 0 + 1> (%p0 = %y : i32, %q0 = %x : i32) {
      %v0, %q1 = worker.load %q0, %one, %one operand 1 bytes 8 granule 8 : vector<2xf32>
      %r0 = arith.addf %v0, %v0 : vector<2xf32>
      %p1 = worker.store %r0, %p0, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
      %v1, %q2 = worker.load %q1, %one, %one operand 1 bytes 8 granule 8 : vector<2xf32>
      %r1 = arith.addf %v1, %v1 : vector<2xf32>
      %p2 = worker.store %r1, %p1, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
      %v2, %q3 = worker.load %q2, %one, %one operand 1 bytes 8 granule 8 : vector<2xf32>
      %r2 = arith.addf %v2, %v2 : vector<2xf32>
      %p3 = worker.store %r2, %p2, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
      %v3, %q4 = worker.load %q3, %one, %one operand 1 bytes 8 granule 8 : vector<2xf32>
      %r3 = arith.addf %v3, %v3 : vector<2xf32>
      %p4 = worker.store %r3, %p3, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
      %v4, %q5 = worker.load %q4, %one, %one operand 1 bytes 8 granule 8 : vector<2xf32>
      %r4 = arith.addf %v4, %v4 : vector<2xf32>
      %p5 = worker.store %r4, %p4, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
      %v5, %q6 = worker.load %q5, %one, %one operand 1 bytes 8 granule 8 : vector<2xf32>
      %r5 = arith.addf %v5, %v5 : vector<2xf32>
      %p6 = worker.store %r5, %p5, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
      worker.yield %p6, %q6 : i32, i32
    }
  }
}

// Nothing says that these operands lie apart.
// CHECK-LABEL: worker.kernel @unpaced
// CHECK-NOT: pace
// CHECK:     worker.rpt
// CHECK-NOT: pace
worker.kernel @unpaced "copy" words 1 operands [<written>, <read>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %x = worker.address 1
    %ends:2 = worker.loop <word 0 + 1> (%p = %y : i32, %q = %x : i32) {
      %v, %q1 = worker.load %q, %one, %one operand 1 bytes 8 granule 8 : vector<2xf32>
      %p1 = worker.store %v, %p, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
      worker.yield %p1, %q1 : i32, i32
    }
  }
}

// Two trips cannot fill a pipeline.
// CHECK-LABEL: worker.kernel @short
// CHECK: worker.loop <2>
worker.kernel @short "fill" words 0 operands [<written>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %end = worker.loop <2> (%p = %y : i32) {
      %p1 = worker.store %one, %p, %one, %one operand 0 bytes 4 granule 4 : i32
      worker.yield %p1 : i32
    }
  }
}
