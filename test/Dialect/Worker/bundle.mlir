// RUN: tile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(worker.kernel(worker-bundle))' | FileCheck %s

// A load may overwrite what its partner reads, but a store must wait for its value.
// CHECK-LABEL: worker.kernel @pairs
// CHECK:      worker.setzi 8 bundled -> m<0>
// CHECK-NEXT: worker.setzi 1 -> a<0>
// CHECK-NEXT: worker.ld32 {{.*}} bundled
// CHECK-NEXT: worker.f32add
// CHECK-NEXT: worker.f32mul
// CHECK-NEXT: worker.st32 %{{[^ ]*}}, %{{[^ ]*}}, %{{[^ ]*}}, 0 : a<1>
worker.kernel @pairs "map" words 0 operands [] {
  %entry = worker.routine : !worker.m<0> {
    %a = worker.setzi 1 -> a<0>
    %sum = worker.f32add %a, %a : a<0>, a<0> -> a<1>
    %p = worker.setzi 8 -> m<0>
    %x = worker.ld32 %p, %p, 0 : m<0>, m<0> -> a<0>
    %y = worker.f32mul %sum, %x : a<1>, a<0> -> a<1>
    worker.st32 %y, %p, %p, 0 : a<1>, m<0>, m<0>
    worker.yield
  }
}

// -----

// What nothing waits for fills the main lane beside the arithmetic.
// CHECK-LABEL: worker.kernel @fills
// CHECK:      worker.ld32
// CHECK-NEXT: worker.setzi 8 bundled
// CHECK-NEXT: worker.f32add
// CHECK-NEXT: worker.f32mul
worker.kernel @fills "map" words 0 operands [] {
  %entry = worker.routine : !worker.m<0> {
    %zero = worker.fixed : !worker.m<15>
    %later = worker.setzi 8 -> m<0>
    %x = worker.ld32 %zero, %zero, 0 : m<15>, m<15> -> a<0>
    %sum = worker.f32add %x, %x : a<0>, a<0> -> a<1>
    %y = worker.f32mul %sum, %x : a<1>, a<0> -> a<1>
    worker.yield
  }
}

// -----

// Nothing moves into or out of a region.
// CHECK-LABEL: worker.kernel @regions
// CHECK-NOT: bundled
worker.kernel @regions "map" words 1 operands [] {
  %entry = worker.routine : !worker.m<0> {
    %c = worker.setzi 0 -> m<0>
    worker.when <word 0 at_least 0> by %c : m<0> {
      %a = worker.setzi 1 -> a<0>
      worker.yield
    }
    %m = worker.setzi 1 -> m<1>
    worker.yield
  }
}

// -----

worker.kernel @virtual "map" words 0 operands [] {
  // expected-error @below {{has no register; run worker-allocate-registers first}}
  %m = worker.setzi 1 -> m
}
