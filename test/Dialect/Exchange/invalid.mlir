// RUN: tile-opt %s --split-input-file --verify-diagnostics

func.func @tile_twice() {
  // expected-error @+1 {{tile 2 is listed twice}}
  %a = exchange.buffer temporary { tiles 0-3: 8 bytes tiles 2: 16 bytes }
  return
}

// -----

func.func @no_such_tile() {
  // expected-error @+1 {{expected a tile from 0 to 1471}}
  %a = exchange.buffer temporary { tiles 1472: 8 bytes }
  return
}

// -----

func.func @generic() {
  // expected-error @+1 {{malformed table}}
  %a = "exchange.buffer"() <{kind = #exchange<kind input>, allocations = array<i32: 0, 8>}> : () -> !exchange.buffer
  return
}

// -----

module attributes {mid.tiles = 4} {
  func.func @buffers() {
    // expected-error @+1 {{lists tile 4, but only 4 are in use}}
    %a = exchange.buffer temporary { tiles 4: 8 bytes }
    return
  }
  func.func @sequence() {
    // expected-error @+1 {{is a sequence, so it cannot be a temporary}}
    %a = exchange.buffer temporary members 2 { tiles 0: 8 bytes }
    return
  }
  func.func @condition() {
    %a = exchange.buffer temporary { tiles 0-2: 8 bytes }
    // expected-error @+1 {{needs a condition on every tile}}
    exchange.repeat 2 while %a {
    }
    return
  }
  func.func @nested() {
    exchange.repeat 2 {
      // expected-error @+1 {{in a repeat must be a temporary}}
      %a = exchange.buffer input { tiles 0: 8 bytes }
    }
    return
  }
  func.func @too_many_trips() {
    exchange.repeat 65536 {
      // expected-error @+1 {{and the repeats around it can run at most 2147483647 times in all}}
      exchange.repeat 65536 {
      }
    }
    return
  }
  func.func @parameter_of_a_case() {
    exchange.case 0 {
      // expected-error @+1 {{in a case cannot be a parameter}}
      %a = exchange.buffer parameter { tiles 0: 8 bytes }
    }
    return
  }
  func.func @beside_a_case() {
    exchange.case 0 {
    }
    // expected-error @+1 {{must be in a case, if there are any}}
    exchange.repeat 2 {
    }
    return
  }
  func.func @case_twice() {
    // expected-error @+1 {{has the number of another}}
    exchange.case 1 {
    }
    exchange.case 1 {
    }
    return
  }
  func.func @half_placed() {
    // expected-error @+1 {{has addresses on only some of its tiles}}
    %a = exchange.buffer input { tiles 0: 8 bytes at 0x70000 tiles 1: 8 bytes }
    return
  }
  func.func @no_stride() {
    // expected-error @+1 {{on tile 0 must have a stride exactly if it is a placed sequence}}
    %a = exchange.buffer parameter members 2 { tiles 0: 8 bytes at 0x70000 }
    return
  }
  func.func @short_stride() {
    // expected-error @+1 {{on tile 0 has members that overlap}}
    %a = exchange.buffer parameter members 2 { tiles 0: 16 bytes at 0x70000 stride 8 }
    return
  }
  func.func @past_the_loader() {
    // expected-error @+1 {{on tile 0 lies outside the memory for data}}
    %a = exchange.buffer temporary { tiles 0: 16 bytes at 0xE7BA8 }
    return
  }
  func.func @not_interleaved() {
    // expected-error @+1 {{on tile 0 lies outside the interleaved region}}
    %a = exchange.buffer temporary interleaved { tiles 0: 16 bytes at 0x7FFF8 }
    return
  }
  func.func @window() {
    // expected-error @+1 {{lies in the host window, which only temporaries may borrow}}
    %a = exchange.buffer output { tiles 0: 16 bytes at 0x50000 }
    return
  }
}

// -----

!device = tensor<8xf16, #mid.layout<[[2 * 4]], row_major, tiles [1]>>

func.func @temporary() {
  // expected-error @+1 {{must be an input, a parameter, state or an output}}
  exchange.bind temporary 0 "x" : tensor<8xf16>
  return
}

func.func @state_without_buffer() {
  // expected-error @+1 {{of state needs a buffer, and has no position}}
  exchange.bind state "x" : tensor<8xf16>
  return
}
func.func @no_position() {
  // expected-error @+1 {{needs a position, unless it is a constant parameter}}
  exchange.bind input "x" : tensor<8xf16>
  return
}
func.func @host_type() {
  // expected-error @+1 {{has a host type whose elements are not supported}}
  exchange.bind input 0 "x" : tensor<8xi3>
  return
}
func.func @argument_with_value() {
  // expected-error @+1 {{may have a value only as a constant of the host type}}
  exchange.bind parameter 0 "x" : tensor<8xf16> value dense<1.0> : tensor<8xf16>
  return
}
func.func @no_output() {
  // expected-error @+1 {{of an output needs a buffer}}
  exchange.bind output 0 "y" : tensor<8xf16>
  return
}
func.func @wrong_kind() {
  %a = exchange.buffer input { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{of kind parameter cannot use this input buffer}}
  exchange.bind parameter 0 "x" : tensor<8xf16> to %a : !device
  return
}
func.func @no_members() {
  %a = exchange.buffer parameter members 2 { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{must name members exactly if its buffer is a sequence}}
  exchange.bind parameter 0 "x" : tensor<8xf16> to %a : !device
  return
}
func.func @past_the_members() {
  %a = exchange.buffer parameter members 2 { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{names members past the sequence's 2}}
  exchange.bind parameter 0 "x" : tensor<8xf16> to %a : !device first 2 count 1
  return
}
func.func @no_layout() {
  %a = exchange.buffer input { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{needs a device type with a layout}}
  exchange.bind input 0 "x" : tensor<8xf16> to %a : tensor<8xf16>
  return
}
func.func @wrong_view() {
  %a = exchange.buffer input { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{has a view of another shape than the host's}}
  exchange.bind input 0 "x" : tensor<8xf16> through #mid.view<[2, 4] to [8]> to %a : !device
  return
}
func.func @wrong_count() {
  %a = exchange.buffer input { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{has 9 elements on the host and 8 on the device}}
  exchange.bind input 0 "x" : tensor<9xf16> to %a : !device
  return
}
func.func @missing_piece() {
  %a = exchange.buffer input { tiles 0: 8 bytes }
  // expected-error @+1 {{needs 8 bytes on tile 1, where its buffer has 0}}
  exchange.bind input 0 "x" : tensor<8xf16> to %a : !device
  return
}

// -----

func.func @not_a_buffer_op(%a: !exchange.buffer) {
  // expected-error @+1 {{uses a value that is not the result of 'exchange.buffer'}}
  exchange.phase "p" { 1 words from 0 %a to 1 %a }
  return
}
func.func @reads_past_the_end() {
  %a = exchange.buffer temporary { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{transfer 0 reads bytes [4, 12) of a buffer that has 8 on tile 0}}
  exchange.phase "p" { 2 words from 0 %a + 4 to 1 %a }
  return
}
func.func @misaligned_word() {
  %a = exchange.buffer temporary { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{transfer 0 has offset 2, which is not a multiple of 4}}
  exchange.phase "p" { 1 words from 0 %a to 1 %a + 2 }
  return
}
func.func @overwrites_parameter() {
  %a = exchange.buffer parameter { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{transfer 0 writes to a parameter}}
  exchange.phase "p" { 1 words from 0 %a to 1 %a }
  return
}
func.func @receives_into_sequence() {
  %a = exchange.buffer output members 2 { tiles 0, 1: 8 bytes }
  exchange.repeat 2 {
    // expected-error @+1 {{transfer 0 writes to a sequence}}
    exchange.phase "p" { 1 words from 0 %a to 1 %a }
  }
  return
}
func.func @twice() {
  %a = exchange.buffer temporary { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{transfer 0 goes to tile 1 twice}}
  exchange.phase "p" { 1 words from 0 %a to 1 %a, 1 %a + 4 }
  return
}
func.func @only_itself() {
  %a = exchange.buffer temporary { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{transfer 0 goes to no tile but its sender}}
  exchange.phase "p" { 1 words from 0 %a to 0 %a + 4 }
  return
}
func.func @wrong_repeat() {
  %w = exchange.buffer parameter members 2 { tiles 0: 8 bytes }
  %a = exchange.buffer temporary { tiles 1: 8 bytes }
  exchange.repeat 3 {
    // expected-error @+1 {{uses a sequence of 2 members outside a repeat of that count}}
    exchange.phase "p" { 1 words from 0 %w to 1 %a }
  }
  return
}
func.func @message_too_long() {
  %a = exchange.buffer temporary { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{message 0 sends words that no transfer has}}
  exchange.phase "p" { 1 words from 0 %a to 1 %a }
  scheduled <horizon = 60, bound = 1, resource = "send", tile = 0> { at 30: 2 words of transfer 0 } rows {}
  return
}
func.func @message_too_short() {
  %a = exchange.buffer temporary { tiles 0, 1: 8 bytes }
  // expected-error @+1 {{has a schedule that leaves out part of transfer 0}}
  exchange.phase "p" { 2 words from 0 %a to 1 %a }
  scheduled <horizon = 60, bound = 1, resource = "send", tile = 0> { at 30: 1 words of transfer 0 } rows {}
  return
}

// -----

func.func @operand_count() {
  %a = exchange.buffer temporary { tiles 0: 256 bytes }
  // expected-error @+1 {{call 0 must give @map 2 operands and 0 words of work}}
  exchange.call { tiles 0: @map(%a size 128) }
  return
}
worker.kernel @map "map" words 0 operands [<written, align 8>, <read, align 8, in_place>] {}

// -----

func.func @word_count() {
  %a = exchange.buffer temporary { tiles 0: 256 bytes }
  // expected-error @+1 {{call 0 must give @fill 1 operands and 0 words of work}}
  exchange.call { tiles 0: @fill(%a size 128) work [1] }
  return
}
worker.kernel @fill "fill" words 0 operands [<written, align 8>] {}

// -----

func.func @misaligned_operand() {
  %a = exchange.buffer temporary { tiles 0: 256 bytes }
  // expected-error @+1 {{call 0 has offset 4, which is not a multiple of 8}}
  exchange.call { tiles 0: @fill(%a + 4 size 128) }
  return
}
worker.kernel @fill "fill" words 0 operands [<written, align 8>] {}

// -----

func.func @five_workers() {
  // expected-error @+1 {{expected ','}}
  exchange.call { tiles 0: @k() work [(0, 1, 2, 3, 4)] }
  return
}

// -----

func.func @no_tile() {
  // expected-error @+1 {{call 0 lists no tile}}
  "exchange.call"() <{kernels = [@k], calls = array<i32: 0, 0, 0, 0>}> : () -> ()
  return
}
func.func @no_symbol() {
  // expected-error @+1 {{call 0 names a kernel or a buffer that the op lacks}}
  "exchange.call"() <{kernels = [], calls = array<i32: 0, 1, 0, 0, 0>}> : () -> ()
  return
}

// -----

func.func @absent_on_a_tile() {
  %a = exchange.buffer temporary { tiles 0: 256 bytes }
  // expected-error @+1 {{call 0 writes bytes [0, 128) of a buffer that has 0 on tile 1}}
  exchange.call { tiles 0, 1: @map(%a size 128, %a size 128) }
  return
}
worker.kernel @map "map" words 0 operands [<written, align 8>, <read, align 8, in_place>] {}

// -----

func.func @shifted_in_place() {
  %a = exchange.buffer temporary { tiles 0: 256 bytes }
  // expected-error @+1 {{call 0 writes over one of its own operands}}
  exchange.call { tiles 0: @map(%a size 128, %a + 8 size 128) }
  return
}
worker.kernel @map "map" words 0 operands [<written, align 8>, <read, align 8, in_place>] {}

// -----

func.func @unknown_kernel() {
  %a = exchange.buffer temporary { tiles 0: 256 bytes }
  // expected-error @+1 {{calls @magic, which is not a kernel}}
  exchange.call { tiles 0: @magic(%a size 128) }
  return
}

// -----

module attributes {mid.tiles = 3} {
  // expected-error @+1 {{"exchange.mapping" is not a permutation: entries 0 and 2 are both 1}}
  func.func @repeated() attributes {exchange.mapping = array<i32: 1, 0, 1>} { return }
  // expected-error @+1 {{"exchange.support_end" must be a multiple of 16 KiB}}
  func.func @support() attributes {exchange.support_end = 0x64008} { return }
  // expected-error @+1 {{"exchange.modelled_cycles" must be an i64}}
  func.func @cycles() attributes {exchange.modelled_cycles = "few"} { return }
  // expected-error @+1 {{"exchange.maping" is not an attribute of the exchange dialect}}
  func.func @misspelt() attributes {exchange.maping = array<i32: 1, 0, 2>} { return }
}

// -----

func.func @huge_tensor() {
  // expected-error @+1 {{needs a host tensor of 1 to 1099511627776 elements}}
  exchange.bind input 0 "x" : tensor<1099511627776x4xf16>
  return
}

// -----

func.func @huge_unused_tensor() {
  // expected-error @+1 {{of an unused tensor can have at most 1073741824 elements}}
  exchange.bind input 0 "x" : tensor<65536x65536xf16>
  return
}

// -----

func.func @long_repeat() {
  // expected-error @+1 {{can run at most 1048575 times}}
  exchange.repeat 1048576 { ^bb0: }
  return
}

// -----

func.func @long_phase() {
  // expected-error @+1 {{needs a horizon from 0 to 1073741824}}
  exchange.phase "p" {}
      scheduled <horizon = 9223372036854775807, bound = 0, resource = "send", tile = 0> {} rows {}
  return
}

// -----

func.func @negative_size() {
  // expected-error @+1 {{malformed table}}
  %a = "exchange.buffer"() <{allocations = array<i32: 0, -8, 0, 0>, kind = #exchange<kind temporary>}> : () -> !exchange.buffer
  return
}

// -----

func.func @used_before_it_is_verified() {
  // expected-error @+1 {{uses a value that is not the result of 'exchange.buffer'}}
  exchange.phase "p" { 1 words from 0 %a to 1 %a }
  %a = "exchange.buffer"() : () -> !exchange.buffer
  return
}
