// RUN: tile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(worker.kernel(convert-vector-to-worker))'

// The hardware would turn an infinity into NaN.
worker.kernel @infinite "map" words 1 operands [<written>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %x = worker.word 0 : f16
    // expected-error @below {{failed to legalize operation 'arith.addf'}}
    %sum = arith.addf %x, %x : f16
    %after = worker.store %sum, %y, %one, %one operand 0 bytes 2 granule 2 : f16
  }
}

// -----

worker.kernel @division "map" words 2 operands [<written>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %y = worker.address 0
    %a = worker.word 0 : i32
    %b = worker.word 1 : i32
    // expected-error @below {{failed to legalize operation 'arith.divsi'}}
    %quotient = arith.divsi %a, %b : i32
    %after = worker.store %quotient, %y, %one, %one operand 0 bytes 4 granule 4 : i32
  }
}
