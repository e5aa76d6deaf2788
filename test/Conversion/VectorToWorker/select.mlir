// RUN: tile-opt %s --pass-pipeline='builtin.module(worker.kernel(convert-vector-to-worker))' | FileCheck %s

// The supervisor leaves the operands' addresses for the workers, and runs them.
// CHECK-LABEL: worker.kernel @scale
// CHECK:      ^bb0(%[[TABLE:.*]]: !worker.m<1>, %[[Y:.*]]: !worker.m<2>, %[[X:.*]]: !worker.m<3>):
// CHECK:      %[[ENTRY:.*]] = worker.routine
// CHECK:        worker.uput 2, %{{.*}} : a<15>
// CHECK:        %[[S:.*]] = worker.ld32 %{{.*}}, %{{.*}}, 1 invariant : m<13>, m<15> -> a
// CHECK:        %[[MINUS:.*]] = worker.f16v2mul %{{.*}}, %[[S]]
// CHECK:        worker.loop <word 0 + 1>
// CHECK:          %[[V:.*]]:2 = worker.ld64step %{{.*}}, %{{.*}}, 1 : m<15>, m -> a2, m
// CHECK-NEXT:     %[[P:.*]] = worker.f16v4mul low %[[S]], %[[V]]#0
// CHECK-NEXT:     %[[D:.*]] = worker.f16v4add low %[[MINUS]], %[[P]]
// CHECK:          worker.st64step
// CHECK:      worker.st32 %[[Y]], %{{.*}}, %{{.*}}, 0 : m<2>, m<11>, m<15>
// CHECK:      worker.st32 %[[X]], %{{.*}}, %{{.*}}, 1
// CHECK:      worker.run %[[ENTRY]], %[[TABLE]]
worker.kernel @scale "map" words 2 operands [<written>, <read>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %x = worker.address 1
    %s = worker.word 1 : f16
    %ends:2 = worker.loop <word 0 + 1> (%to = %y : i32, %from = %x : i32) {
      %v, %next = worker.load %from, %one, %one operand 1 bytes 8 granule 8 : vector<4xf16>
      %all = vector.broadcast %s : f16 to vector<4xf16>
      %p = arith.mulf %v, %all fastmath<ninf> : vector<4xf16>
      %d = arith.subf %p, %all fastmath<ninf> : vector<4xf16>
      %after = worker.store %d, %to, %one, %one operand 0 bytes 8 granule 8 : vector<4xf16>
      worker.yield %after, %next : i32, i32
    }
  }
}

// A comparison that only selects never leaves the a registers.
// CHECK-LABEL: worker.kernel @mask
// CHECK:     %[[V:.*]]:2 = worker.ld64step
// CHECK:     %[[MASK:.*]] = worker.f32v2cmpge %[[V]]#0
// CHECK-NOT: worker.move
// CHECK:     worker.andc64 %[[V]]#0, %[[MASK]]
// CHECK-NOT: worker.move
// CHECK:     worker.st64step
worker.kernel @mask "map" words 0 operands [<written>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %zero = arith.constant dense<0.0> : vector<2xf32>
    %y = worker.address 0
    %v, %next = worker.load %y, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
    %less = arith.cmpf ult, %v, %zero : vector<2xf32>
    %r = arith.select %less, %v, %zero : vector<2xi1>, vector<2xf32>
    %after = worker.store %r, %y, %one, %one operand 0 bytes 8 granule 8 : vector<2xf32>
  }
}

// A sum takes no register, and leaves the accumulators as F16.
// CHECK-LABEL: worker.kernel @sum
// CHECK:      worker.uput 1,
// CHECK:      worker.loop <word 0 + 1> (%{{[^ ]*}} = %{{[^ ]*}} : !worker.m) {
// CHECK:        worker.ld128step
// CHECK:        worker.f16v8acc
// CHECK-NEXT:   worker.yield
// CHECK-COUNT-2: worker.f16v2gina
// CHECK: worker.f16v4mix
worker.kernel @sum "sum" words 1 operands [<written>, <read, align 16, interleaved>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %zero = arith.constant dense<0.0> : vector<8xf32>
    %y = worker.address 0
    %x = worker.address 1
    %r:2 = worker.loop <word 0 + 1> (%from = %x : i32, %held = %zero : vector<8xf32>) {
      %v, %next = worker.load %from, %one, %one operand 1 bytes 16 granule 16 : vector<8xf16>
      %wide = arith.extf %v fastmath<ninf> : vector<8xf16> to vector<8xf32>
      %sum = arith.addf %held, %wide : vector<8xf32>
      worker.yield %next, %sum : i32, vector<8xf32>
    }
    %narrow = arith.truncf %r#1 fastmath<ninf> : vector<8xf32> to vector<8xf16>
    %after = worker.store %narrow, %y, %one, %one operand 0 bytes 16 granule 8 : vector<8xf16>
  }
}

// The drain of one sum leaves the term that all have in common for the next. The
// load adds its operand's address to the pointer itself.
// CHECK-LABEL: worker.kernel @seeded
// CHECK:      %[[BIAS:[0-9]+]]:2 = worker.ld64step
// CHECK-NOT:  worker.add
// CHECK:      worker.f16v4acc %[[BIAS]]#0
// CHECK:      worker.loop
// CHECK-NEXT:   worker.ld64step {{.*}} : m, m ->
// CHECK-NEXT:   worker.f16v4acc
// CHECK-NEXT:   worker.f16v4mix %[[BIAS]]#0,
// CHECK:        worker.yield
// CHECK:      worker.uput 1,
worker.kernel @seeded "sum" words 2 operands [<written>, <read>, <read>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %b = worker.address 2
    %bias, %unused = worker.load %b, %one, %one operand 2 bytes 8 granule 8 : vector<4xf16>
    %offset = arith.extf %bias fastmath<ninf> : vector<4xf16> to vector<4xf32>
    %base = worker.address 1
    %start = worker.word 1 : i32
    %x = arith.addi %start, %base : i32
    %ends:2 = worker.loop <word 0 + 1> (%to = %y : i32, %from = %x : i32) {
      %v, %next = worker.load %from, %one, %one operand 1 bytes 8 granule 8 : vector<4xf16>
      %wide = arith.extf %v fastmath<ninf> : vector<4xf16> to vector<4xf32>
      %sum = arith.addf %wide, %offset : vector<4xf32>
      %narrow = arith.truncf %sum fastmath<ninf> : vector<4xf32> to vector<4xf16>
      %after = worker.store %narrow, %to, %one, %one operand 0 bytes 8 granule 8 : vector<4xf16>
      worker.yield %after, %next : i32, i32
    }
  }
}

// Dividing by 2^-4 multiplies by 2^4.
// CHECK-LABEL: worker.kernel @quantize
// CHECK: %[[SCALE:.*]] = worker.setzi 4 -> a
// CHECK: worker.uput 10, %[[SCALE]]
// CHECK: worker.f16v8tof8
worker.kernel @quantize "cast" words 0 operands [<written>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %scale = arith.constant dense<0.0625> : vector<8xf32>
    %y = worker.address 0
    %v, %next = worker.load %y, %one, %one operand 0 bytes 16 granule 8 : vector<8xf16>
    %r = arith.scaling_truncf %v, %scale : vector<8xf16>, vector<8xf32> to vector<8xf8E4M3FNUZ>
    %after = worker.store %r, %y, %one, %one operand 0 bytes 8 granule 8 : vector<8xf8E4M3FNUZ>
  }
}

// Integers go lane by lane, and are packed for the store.
// CHECK-LABEL: worker.kernel @bytes
// CHECK-COUNT-4: worker.ldz8step
// CHECK-COUNT-4: worker.add %{{.*}}, 3 : m -> m
// CHECK-COUNT-2: worker.shuf8x8lo
// CHECK:         worker.sort4x16lo
// CHECK:         worker.st32step
worker.kernel @bytes "map" words 0 operands [<written>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %three = arith.constant dense<3> : vector<4xi32>
    %y = worker.address 0
    %v, %next = worker.load %y, %one, %one operand 0 bytes 4 granule 4 : vector<4xi32>
    %r = arith.addi %v, %three : vector<4xi32>
    %after = worker.store %r, %y, %one, %one operand 0 bytes 4 granule 4 : vector<4xi32>
  }
}

// A lone half is stored by rewriting its word.
// CHECK-LABEL: worker.kernel @half
// CHECK: %[[WORD:.*]] = worker.andc %{{.*}}, 3 : m -> m
// CHECK: worker.ld32 %[[WORD]],
// CHECK: worker.st32 %{{.*}}, %[[WORD]],
worker.kernel @half "fill" words 1 operands [<written>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %v = worker.word 0 : f16
    %after = worker.store %v, %y, %one, %one operand 0 bytes 2 granule 2 : f16
  }
}

// A lookup's load adds the table's address itself.
// CHECK-LABEL: worker.kernel @lookup
// CHECK:      %[[TABLE:.*]] = worker.ld32 %{{.*}}, %{{.*}}, 1 invariant
// CHECK:      worker.loop
// CHECK:        %[[OFFSET:.*]]:2 = worker.ld32step
// CHECK-NOT:    worker.add
// CHECK:        worker.ld32step %[[TABLE]], %[[OFFSET]]#0
worker.kernel @lookup "gather" words 1 operands [<written>, <read>, <read>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %table = worker.address 1
    %offsets = worker.address 2
    %ends:2 = worker.loop <word 0 + 1> (%to = %y : i32, %from = %offsets : i32) {
      %offset, %next = worker.load %from, %one, %one operand 2 bytes 4 granule 4 : i32
      %entry = arith.addi %table, %offset : i32
      %v, %unused = worker.load %entry, %one, %one operand 1 bytes 4 granule 4 : f32
      %after = worker.store %v, %to, %one, %one operand 0 bytes 4 granule 4 : f32
      worker.yield %after, %next : i32, i32
    }
  }
}
