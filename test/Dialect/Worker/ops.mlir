// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK: worker.kernel @generic "map" words 3 operands [<written, align 8>, <read, interleaved, in_place, align 16, apart_from 0, over_read 24>] overflow_to_nan {
worker.kernel @generic "map" words 3
    operands [<written, align 8>, <read, align 16, interleaved, in_place, apart_from 0, over_read 24>]
    overflow_to_nan {
  // CHECK: worker.launch {
  worker.launch {
    // CHECK: worker.address 1
    %x = worker.address 1
    // CHECK: worker.word 2 : i32
    %step = worker.word 2 : i32
    // CHECK: worker.when <word 0 at_least 0> {
    worker.when <word 0 at_least 0> {
      // CHECK: worker.loop <word 0 + 1> (%{{.*}} = %{{.*}} : i32) {
      %end = worker.loop <word 0 + 1> (%p = %x : i32) {
        // CHECK: worker.load %{{.*}}, %{{.*}}, %{{.*}} operand 1 bytes 8 granule 2 : vector<4xf16>
        %v, %next = worker.load %p, %step, %step operand 1 bytes 8 granule 2 : vector<4xf16>
        // CHECK: worker.accumulate %{{.*}} : vector<4xf16>
        worker.accumulate %v : vector<4xf16>
        worker.yield %next : i32
      }
      // CHECK: worker.drain : vector<4xf32>
      %sums = worker.drain : vector<4xf32>
      // CHECK: worker.store %{{.*}}, %{{.*}}, %{{.*}}, %{{.*}} operand 0 bytes 16 granule 8 : vector<4xf32>
      %after = worker.store %sums, %end, %step, %step operand 0 bytes 16 granule 8 : vector<4xf32>
      worker.yield
    }
  }
}

// CHECK-LABEL: worker.kernel @selected
worker.kernel @selected "map" words 1 operands [] {
^bb0(%table: !worker.m<1>):
  // CHECK: worker.routine : !worker.m {
  %entry = worker.routine : !worker.m {
    // CHECK: worker.fixed : !worker.m<15>
    %zero = worker.fixed : !worker.m<15>
    %block = worker.fixed : !worker.m<13>
    // CHECK: worker.ld32 %{{.*}}, %{{.*}}, 0 invariant : m<13>, m<15> -> m
    %count = worker.ld32 %block, %zero, 0 invariant : m<13>, m<15> -> m
    // CHECK: worker.setzi 14336 -> a
    %half = worker.setzi 0x3800 -> a
    // CHECK: worker.or %{{.*}}, 4026531840 : a -> a<7>
    %top = worker.or %half, 0xF0000000 : a -> a<7>
    // CHECK: worker.join %{{.*}}, %{{.*}} : a, a<7> -> a2
    %pair = worker.join %half, %top : a, a<7> -> a2
    // CHECK: worker.rpt <word 0 + -1> by %{{.*}} : m (%{{.*}} = %{{.*}} : !worker.m, %{{.*}} = %{{.*}} : !worker.a2) {
    %r:2 = worker.rpt <word 0 + -1> by %count : m (%p = %count : !worker.m, %x = %pair : !worker.a2) {
      // CHECK: worker.ld64step %{{.*}}, %{{.*}}, -1 bundled : m<15>, m -> a2, m
      %v, %next = worker.ld64step %zero, %p, -1 bundled : m<15>, m -> a2, m
      // CHECK: worker.f16v4mul high %{{.*}}, %{{.*}} : a, a2 -> a2
      %y = worker.f16v4mul high %half, %x : a, a2 -> a2
      worker.yield %next, %y : !worker.m, !worker.a2
    }
    // CHECK: worker.split %{{.*}} : a2 -> a, a
    %low, %high = worker.split %r#1 : a2 -> a, a
    // CHECK: worker.move %{{.*}} : a -> s<3>
    %slot = worker.move %low : a -> s<3>
    // CHECK: worker.f16v4gacc -> a2
    %sums = worker.f16v4gacc -> a2
    // CHECK: worker.loop <4>
    %left = worker.loop <4> (%c = %count : !worker.m) {
      %less = worker.add %c, -1 : m -> m
      // CHECK: worker.yield %[[LESS:.*]] : !worker.m while %[[LESS]] : !worker.m
      worker.yield %less : !worker.m while %less : !worker.m
    }
    // CHECK: worker.when <word 0 below 2> by %{{.*}} : m {
    worker.when <word 0 below 2> by %count : m {
      worker.yield
    }
    worker.yield
  }
  // CHECK: worker.run %{{.*}}, %{{.*}} : !worker.m, !worker.m<1>
  worker.run %entry, %table : !worker.m, !worker.m<1>
}
