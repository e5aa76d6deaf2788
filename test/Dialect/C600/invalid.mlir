// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{must start at a multiple of 4}}
c600.tile 0 entry 0x4C016 {}
// -----
// expected-error@+1 {{must lie in executable memory, from 0x4C010 to 0x80000}}
c600.tile 0 entry 0x4C010 { c600.code at 0x80000 { 0 } }
// -----
// expected-error@+1 {{cannot bind host elements of type 'i4'}}
c600.binding input "x" : i4, #mid.view<[8]> -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>> {}
// -----
// expected-error@+1 {{needs a device type with a layout}}
c600.binding input "x" : f16, #mid.view<[8]> -> tensor<8xf16> {}
// -----
// expected-error@+1 {{needs a dense value of the host tensor's type}}
c600.binding parameter "w" : f16, #mid.view<[8]> -> tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>> value dense<1.0> : tensor<4xf16> {}
// -----
c600.step 0 "a" from ""
// expected-error@+1 {{must have the next number, 1}}
c600.step 2 "b" from ""
// -----
// expected-error@+1 {{expected ascending tiles from 0 to 1471}}
c600.buffer "x" from "" steps 0 to 0 { 8 bytes on tiles 3 to 1 at 0x64000 }
// -----
// expected-error@+1 {{must have a number below 1472}}
c600.tile 1472 entry 0x4C010 {}
// -----
// expected-error@+1 {{has more than one program}}
c600.tile 0 entry 0x4C010 { c600.program {} c600.program {} }
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{cannot be part of a tile}}
  %0 = arith.constant 0 : i32
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{must be a nonempty range of SRAM}}
  c600.segment data at 0xE7FF0 size 32
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{has more words than fit in it}}
  c600.segment rows at 0x60000 size 4 { 1 2 }
}
// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{calls @p, which is not a kernel}}
  c600.program { call @p() step 0 }
}
// -----
worker.kernel @k "k" words 0 operands [<written>, <read>] {}
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{enters @k, which is not a phase}}
  c600.program { exchange @k }
}
// -----
worker.kernel @k "k" words 0 operands [<written>, <read>] {}
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{must give @k 2 operands and 0 words of work}}
  c600.program { call @k(0x64000, 0x64000) work [1] step 0 }
}
// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{uses a record outside a repeat that has one}}
  c600.program { repeat 2 { exchange @p m6 record + 8 } }
}
// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{uses the address 0xE8000, which is not in SRAM}}
  c600.program { repeat 3 record 0xE0000 by 16384 { exchange @p m6 record + 0 } }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{cannot repeat 0 times}}
  c600.program { repeat 0 {} }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{has a record that is larger than SRAM}}
  c600.program { repeat 1 record 0x64000 by 1000000 {} }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{tests a condition that is not in SRAM}}
  c600.program { repeat 1 while 0x10 {} }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{expected a call, an exchange, a repeat or, in no other block, a case}}
  c600.program { repeat 2 { case 0 {} } }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{cannot have a case 256}}
  c600.program { case 256 {} }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{has a malformed command}}
  "c600.program"() <{symbols = [], commands = array<i64: 1, 0, 5, 0, 0, 0, 0, 0, 0>}> : () -> ()
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{has a repeat or a case without an end}}
  "c600.program"() <{symbols = [], commands = array<i64: 1, 2, 0, 0, 1, 0, 0, 0, 0>}> : () -> ()
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{malformed table}}
  "c600.program"() <{symbols = [], commands = array<i64: 1000000000000>}> : () -> ()
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{is for @q, which is not a phase}}
  c600.timed_row @q { at 6: return }
}
// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{must return at a positive time}}
  c600.timed_row @p { at 1: mux 2 }
}
// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{must list its events in order of time}}
  c600.timed_row @p { at 9: mux 2 at 1: mux neutral at 90: return }
}
// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{needs a direction and 1 to 4148 items in the message at 3}}
  c600.timed_row @p { at 3: send 4 from 0x64000 at 90: return }
}
// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{writes no receive register at 1}}
  "c600.timed_row"() <{phase = @p, events = array<i64: 0, 0, 1, 1, 9, 0, 6>}> : () -> ()
}
// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{a control is an event of its own}}
  c600.timed_row @p { at 3: send 4 from 0x64000, mux 2 }
}
// -----
c600.phase @p "p" step 0
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{unexpected 'delay'}}
  c600.timed_row @p { at 3: delay 4 }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{needs an instruction}}
  c600.code at 0x4C010 {}
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{unknown mnemonic 'wait'}}
  c600.code at 0x4C010 { "wait 4" }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{no form of 'add' takes}}
  c600.code at 0x4C010 { "add $m0, $m0, 70000" }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{is for @r, which is not a routine}}
  c600.code @r at 0x4C010 { "br $m10" }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{is for @q, which is not a phase}}
  c600.encoded_row @q { return }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{must end with its only return}}
  c600.encoded_row @q { delay 6 }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{holds 0x0, which is no instruction}}
  "c600.row"() <{address = 393216 : i32, words = array<i64: 1, 0>}> : () -> ()
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{must end with its only return}}
  c600.row at 0x60000 { return delay 6 return }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{must start at a multiple of 8}}
  c600.row at 0x60004 { return }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{must lie in executable memory}}
  c600.row at 0x7FFC0 { return }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{has a sendpicp at the odd word 1}}
  c600.row at 0x60000 { delay 1 sendpicp 3, mux 4, pointer 0x80000 return }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{'wait' is not an instruction of a row}}
  c600.row at 0x60000 { wait 4 }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{the address must be a multiple of 8}}
  c600.row at 0x60000 { send 4 from 0x64004, direction 1, paired }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{unexpected 'pair_mux'}}
  c600.row at 0x60000 { delayxpic 4, mux 2, pair_mux 2 }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{64}}
  c600.row at 0x60000 { send 65 from 0x64000, direction 1 }
}
// -----
// expected-error@+1 {{must lie in the SRAM of tiles that exist}}
c600.buffer "y" from "" steps 0 to 0 { 4294967295 bytes on tiles 1 to 1 at 0x68000 }
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{must return within 1073741824 cycles}}
  c600.timed_row @p { at 2147483647: return }
}
// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{has an event before 0 or after its return}}
  c600.timed_row @p { at 2147483647: send 4 from 0x68000, direction 1 at 9: return }
}

// -----
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{needs exactly one c600.host_run}}
  c600.host_program slot 0 { c600.host_case 0 to 0 { c600.host_run } c600.host_run }
}

// -----
c600.tile 0 entry 0x4C010 {
  c600.host_program slot 0 {
    // expected-error@+1 {{cannot be part of a host program}}
    %0 = builtin.unrealized_conversion_cast to i32
  }
}

// -----
c600.tile 0 entry 0x4C010 {
  c600.host_program slot 0 {
    // expected-error@+1 {{needs ascending numbers}}
    c600.host_case 2 to 1 { c600.host_run }
  }
}

// -----
c600.tile 0 entry 0x4C010 {
  c600.host_program slot 0 {
    // expected-error@+1 {{needs ranges of whole words of SRAM}}
    c600.host_transfer read [8 at 0x60002] { c600.host_phases 1 moving 8 }
  }
}

// -----
c600.tile 0 entry 0x4C010 {
  c600.host_program slot 0 {
    // expected-error@+1 {{needs a phase}}
    c600.host_transfer read [] {}
  }
}

// -----
c600.tile 0 entry 0x4C010 {
  c600.host_program slot 0 {
    // expected-error@+1 {{has ranges of 8 bytes, but its phases move 16}}
    c600.host_transfer read [8 at 0x60000] { c600.host_phases 2 moving 8 }
  }
}

// -----
c600.tile 0 entry 0x4C010 {
  c600.host_program slot 0 {
    // expected-error@+1 {{must move whole words, and at most 4096 bytes}}
    c600.host_transfer read [4100 at 0x60000] { c600.host_phases 1 moving 4100 }
  }
}

// -----
c600.tile 0 entry 0x4C010 {
  c600.host_program slot 0 {
    // expected-error@+1 {{is on tile 0, which does not own tile 1}}
    c600.host_transfer write [] { c600.host_phases 1 moving 0 for [1] }
  }
}

// -----
c600.tile 0 entry 0x4C010 {
  c600.host_program slot 0 {
    // expected-error@+1 {{cannot write the outgoing base}}
    c600.host_exchange { at 0: base m6 at 20: return }
  }
}

// -----
c600.tile 0 entry 0x4C010 {
  c600.host_program slot 0 {
    // expected-error@+1 {{must read and write whole words of SRAM}}
    c600.host_merge 2 words at 0xE7FFC into 0x54000
  }
}

// -----
// expected-error@+1 {{expected one of number, input, output, weight, state, status, fault_flags}}
c600.host_call "run" run 0 steps 0 input { 4 bytes of luck } output {}

// -----
// expected-error@+1 {{has a malformed file}}
"c600.host_call"() <{title = "run", kind = 0 : i32, number = 0 : i32, steps = 0 : i32, input = array<i64: 0, 0, 1, 5>, output = array<i64: 0, 0, 0>}> : () -> ()

// -----
// expected-error@+1 {{needs an instruction}}
c600.idle_code {}

// -----
c600.routine @r
c600.tile 0 entry 0x4C010 {
  // expected-error@+1 {{cannot be both a routine and the host program}}
  c600.code host @r at 0x4C010 { "br $m10" }
}

// -----
// expected-error@+1 {{must have its status in SRAM}}
c600.tile 0 entry 0x4C010 status 0x1000000 {}
