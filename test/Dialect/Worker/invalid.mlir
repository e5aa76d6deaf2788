// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{has more than 8 operands}}
worker.kernel @k "map" words 0 operands [<>, <>, <>, <>, <>, <>, <>, <>, <>] {
^bb0:
}

// -----

// expected-error @below {{has more than 4096 words}}
worker.kernel @k "map" words 4097 operands [] {
^bb0:
}

// -----

// expected-error @below {{operand 0 must be aligned to a power of two}}
worker.kernel @k "map" words 0 operands [<align 3>] {
^bb0:
}

// -----

// expected-error @below {{operand 0 must be apart from another of the operands}}
worker.kernel @k "map" words 0 operands [<apart_from 0>] {
^bb0:
}

// -----

// expected-error @below {{expected a rule for an operand}}
worker.kernel @k "map" words 0 operands [<fast>] {}

// -----

// expected-error @below {{must take numbered m registers}}
worker.kernel @k "map" words 0 operands [] {
^bb0(%table: !worker.m):
}

// -----

worker.kernel @k "map" words 1 operands [] {
  // expected-error @below {{must take and yield numbered m registers}}
  %entry = worker.routine : !worker.m {
  ^bb0(%kept: !worker.a<0>):
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [] {
  %m = worker.setzi 1 -> m
  // expected-error @below {{must take a routine and a table}}
  worker.run %m, %m : !worker.m, !worker.m
}

// -----

worker.kernel @k "map" words 1 operands [] {
  // expected-error @below {{is for workers only}}
  %a = worker.setzi 1 -> a
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    // expected-error @below {{is for the supervisor only}}
    worker.ld64putcs 0
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [] {
  %m = worker.setzi 1 -> m
  // expected-error @below {{is for workers only}}
  worker.rpt <4> by %m : m {
    %n = worker.setzi 1 -> m
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    // expected-error @below {{expected m, m2, a, a2, a4, s or s2}}
    %x = worker.setzi 1 -> m4
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    // expected-error @below {{expected a multiple of 2 below 16}}
    %x = worker.f16v4gacc -> a2<3>
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    // expected-error @below {{has no form with these operands}}
    %x = worker.shl %m, 4096 : m -> m
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    // expected-error @below {{has no form with these operands and results}}
    %x = worker.add %m, 1 : m -> m2
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m<0>
    // expected-error @below {{must return operand 0 in the same register}}
    %x = worker.movz %m, %m, %m : m<0>, m<0>, m<0> -> m<1>
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    // expected-error @below {{must start a bundle of one main and one aux instruction}}
    %a = worker.setzi 1 bundled -> a
    %m = worker.setzi 1 -> m
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    %a = worker.ld32 %m, %m, 0 bundled : m, m -> a
    // expected-error @below {{cannot read a result of its own bundle}}
    %b = worker.f32add %a, %a : a, a -> a
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    %a = worker.ld64 %m, %m, 0 bundled : m, m -> a2<0>
    // expected-error @below {{writes the same register as its partner}}
    %b = worker.setzi 1 -> a<1>
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  worker.launch {
    // expected-error @below {{cannot be bundled for the supervisor}}
    %m = worker.setzi 1 bundled -> m
    %a = worker.setzi 1 -> a
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    worker.rpt <4> by %m : m {
      // expected-error @below {{cannot be in the body of a worker.rpt}}
      %w = worker.get 1 -> m
      worker.yield
    }
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    // expected-error @below {{must hold from 1 to 256 bundles}}
    worker.rpt <4> by %m : m {
      worker.yield
    }
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %a = worker.setzi 1 -> a
    // expected-error @below {{must be controlled by an m register}}
    worker.when <word 0 below 0> by %a : a {
      worker.yield
    }
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    worker.when <word 0 below 0> {
      // expected-error @below {{can repeat only a worker.loop}}
      worker.yield while %m : !worker.m
    }
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    // expected-error @below {{must start with, take, yield and return values of the same types}}
    %r = worker.loop <2> (%x = %m : !worker.m) {
      worker.yield
    }
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  worker.launch {
    // expected-error @below {{needs a count, not a comparison}}
    worker.loop <word 0 below 1> {
      worker.yield
    }
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  worker.launch {
    // expected-error @below {{needs a comparison, not a count}}
    worker.when <2> {
      worker.yield
    }
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  worker.launch {
    // expected-error @below {{must run at least once}}
    worker.loop <0> {
      worker.yield
    }
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  worker.launch {
    // expected-error @below {{expected '+', 'at_least' or 'below'}}
    worker.loop <word 0> {
      worker.yield
    }
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  worker.launch {
    // expected-error @below {{reads word 1, but the kernel has 1}}
    %x = worker.word 1 : i32
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  worker.launch {
    // expected-error @below {{names operand 1, but the kernel has 1}}
    %x = worker.address 1
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  worker.launch {
    %p = worker.address 0
    // expected-error @below {{cannot keep 'vector<4xf16>' in 4 bytes}}
    %v, %n = worker.load %p, %p, %p operand 0 bytes 4 granule 4 : vector<4xf16>
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  worker.launch {
    %p = worker.address 0
    // expected-error @below {{needs a granule that is a power of two from 4 to 8}}
    %v, %n = worker.load %p, %p, %p operand 0 bytes 8 granule 2 : vector<2xf32>
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    // expected-error @below {{must name a read-only register}}
    %x = worker.fixed : !worker.m<11>
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    %a = worker.setzi 1 -> a
    // expected-error @below {{needs two halves of the whole}}
    %x = worker.join %m, %a : m, a -> a2
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 1 -> m
    // expected-error @below {{cannot be done by one instruction}}
    %x = worker.move %m : m -> a
    worker.yield
  }
}

// -----

worker.kernel @k "map" words 1 operands [<written>] {
  %entry = worker.routine : !worker.m {
    %pair = worker.f16v4gacc -> a2<2>
    // expected-error @below {{needs its halves in the registers of the whole}}
    %low, %high = worker.split %pair : a2<2> -> a<2>, a<4>
    worker.yield
  }
}
