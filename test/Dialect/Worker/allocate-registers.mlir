// RUN: tile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(worker.kernel(worker-allocate-registers))' | FileCheck %s

// Halves lie side by side, a value that is both needs a copy, and numbers stay.
// CHECK-LABEL: worker.kernel @pairs
// CHECK:      %[[A:.*]] = worker.setzi 1 -> a<[[#LOW:]]>
// CHECK-NEXT: %[[B:.*]] = worker.move %[[A]] : a<[[#LOW]]> -> a<[[#LOW + 1]]>
// CHECK-NEXT: worker.join %[[A]], %[[B]] : {{.*}} -> a2<[[#LOW]]>
// CHECK-NEXT: worker.setzi 2 -> m<9>
worker.kernel @pairs "map" words 0 operands [] {
  %entry = worker.routine : !worker.m {
    %a = worker.setzi 1 -> a
    %pair = worker.join %a, %a : a, a -> a2
    %p = worker.setzi 2 -> m<9>
    worker.st64 %pair, %p, %p, 0 : a2, m<9>, m<9>
    worker.yield
  }
}

// -----

// The loop gets a counter, and steps a copy of the pointer that is needed later.
// CHECK-LABEL: worker.kernel @carried
// CHECK: %[[START:.*]] = worker.setzi 8 -> m<[[#KEPT:]]>
// CHECK: %[[COUNT:.*]] = worker.ld32 %{{.*}}, %{{.*}}, 0 invariant
// CHECK: %[[COPY:.*]] = worker.move %[[START]] : m<[[#KEPT]]> -> m<[[#OWN:]]>
// CHECK: worker.loop <word 0 + 1> (%{{.*}} = %[[COPY]] : !worker.m<[[#OWN]]>, %[[LEFT:.*]] = %[[COUNT]] :
// CHECK:   worker.st32step {{.*}} -> m<[[#OWN]]>
// CHECK:   %[[NEXT:.*]] = worker.add %[[LEFT]], -1
// CHECK:   worker.yield {{.*}} while %[[NEXT]]
worker.kernel @carried "map" words 1 operands [] {
  %entry = worker.routine : !worker.m {
    %zero = worker.fixed : !worker.m<15>
    %start = worker.setzi 8 -> m
    %end = worker.loop <word 0 + 1> (%p = %start : !worker.m) {
      %next = worker.st32step %zero, %zero, %p, 1 : m<15>, m<15>, m -> m
      worker.yield %next : !worker.m
    }
    worker.st32 %end, %start, %zero, 0 : m, m, m<15>
    worker.yield
  }
}

// -----

// Of five pairs, the one that is needed last goes to the frame and comes back.
// CHECK-LABEL: worker.kernel @spill
// CHECK:      %[[FIRST:.*]] = worker.ld64 %{{.*}}, %{{.*}}, 0
// CHECK-NEXT: %[[SLOT:.*]] = worker.move %[[FIRST]] : a2<{{.}}> -> s2<0>
// CHECK-NOT:  worker.move
// CHECK:      %[[BACK:.*]] = worker.move %[[SLOT]] : s2<0> -> a2
// CHECK-NEXT: worker.st64 %[[BACK]]
worker.kernel @spill "map" words 0 operands [] {
  %entry = worker.routine : !worker.m {
    %z = worker.fixed : !worker.m<15>
    %0 = worker.ld64 %z, %z, 0 : m<15>, m<15> -> a2
    %1 = worker.ld64 %z, %z, 1 : m<15>, m<15> -> a2
    %2 = worker.ld64 %z, %z, 2 : m<15>, m<15> -> a2
    %3 = worker.ld64 %z, %z, 3 : m<15>, m<15> -> a2
    %4 = worker.ld64 %z, %z, 4 : m<15>, m<15> -> a2
    worker.st64 %4, %z, %z, 0 : a2, m<15>, m<15>
    worker.st64 %3, %z, %z, 1 : a2, m<15>, m<15>
    worker.st64 %2, %z, %z, 2 : a2, m<15>, m<15>
    worker.st64 %1, %z, %z, 3 : a2, m<15>, m<15>
    worker.st64 %0, %z, %z, 4 : a2, m<15>, m<15>
    worker.yield
  }
}

// -----

worker.kernel @unselected "map" words 0 operands [] {
  // expected-error @below {{is no instruction; run convert-vector-to-worker first}}
  worker.launch {
  ^bb0:
  }
}

// -----

worker.kernel @uncounted "map" words 0 operands [] {
  // expected-error @below {{needs a register, as the supervisor runs it}}
  worker.loop <2> {
    worker.yield
  }
}

// -----

worker.kernel @clash "map" words 0 operands [] {
  // expected-error @below {{needs more registers and spill slots than there are}}
  %entry = worker.routine : !worker.m {
    %a = worker.setzi 1 -> m<0>
    %b = worker.setzi 2 -> m<0>
    worker.st32 %a, %b, %b, 0 : m<0>, m<0>, m<0>
    worker.yield
  }
}
