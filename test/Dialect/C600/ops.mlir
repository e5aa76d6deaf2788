// Every op prints as it is written here, also through the generic form and
// through bytecode.
// RUN: grep -v '^//\|^$' %s > %t.expected
// RUN: tile-opt %s --mlir-print-local-scope | grep . | diff %t.expected -
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt --mlir-print-local-scope | grep . | diff %t.expected -
// RUN: tile-opt %s --emit-bytecode | tile-opt --mlir-print-local-scope | grep . | diff %t.expected -

module {
  worker.kernel @gelu "gelu_f16" words 2 operands [<written>, <read>] {
  }
  c600.routine @runtime.stop
  c600.routine @copy_0 "copy"
  c600.binding input "x" : i32, #mid.view<[2, 4] to [8]> -> tensor<8xi32, #mid.layout<[[8]], row_major, tiles [0]>> position 0 index_bound 10 {
    32 bytes from 0 on tile 0 at 0x64000
  }
  c600.binding parameter "w" : f32, #mid.view<[2, 8]> -> tensor<8xf8E4M3FNUZ, #mid.layout<[[8]], row_major, tiles [0]>> members 2 fp8_scale -4 value dense<1.000000e+00> : tensor<2x8xf32> {
    8 bytes from 0 on tile 0 at 0x68000
    8 bytes from 8 on tile 0 at 0x68008
  }
  c600.grid "2x1x2/1x2"
  c600.step 0 "mid.gemm" from "model.mlir:3:8"
  c600.step 1 "mid.gelu" from ""
  c600.phase @reduce "reduce" step 0
  c600.buffer "x" from "model.mlir:2:17" steps 0 to 1 layout "tensor<8xi32>" {
    32 bytes on tiles 0 to 3 at 0x64000
  }
  c600.host_pages [4096, 8192] mark 23
  c600.host_call "run" run 0 steps 6 input {
    4 bytes of number
    32 bytes of input 0
    batch {
      4 bytes from 0 in page 1 at 0
      30 bytes from 4 in page 1 at 4
    }
    batch {
      2 bytes from 34 in page 1 at 0
    }
  } output {
    8 bytes of fault_flags
    batch {
      8 bytes from 0 in page 1 at 4096
    }
  }
  c600.host_call "read_state" read_state 3 steps 0 input {
  } output {
    16 bytes of state 2
  }
  c600.idle_code {
    "sans 0"
    "sync 1"
    "bri 0x4c010"
  }
  c600.tile 0 entry 0x4C010 {
    c600.segment data at 0x64000 size 1024
    c600.program {
      call @gelu(0x64000, 0x64000) work [(0, 8, 16, 24, 32, 40), -1] step 1
      repeat 2 record 0x68000 by 8 {
        exchange @reduce m6 record + 0x0
        call @gelu(0x64000, record + 0x8) work [0, 0] step 1
      }
      case 1 {
        repeat 3 {
          repeat 4 while 0x64000 {
            exchange @reduce
          }
        }
      }
    }
    c600.host_program slot 1 {
      c600.host_transfer read [4 at 0x58714, 8200 at 0x64000] {
        c600.host_phases 2 moving 4096 for [0, 2, 64]
        c600.host_phases 1 moving 12 for [0]
        c600.host_phases 5 moving 0
      }
      c600.host_exchange {
        at 78: send 1 from 0x58714, direction both
        at 79: return
      }
      c600.host_case 0 to 1 {
        c600.host_run
        c600.host_merge 5 words at 0x58728 into 0x54000
        c600.host_exchange idle
        c600.host_transfer write [] {
          c600.host_phases 1 moving 0 for [2]
        }
      }
    }
    c600.timed_row @reduce {
      at 1: pair_mux 64
      at 20: send 200 from m6 + 0x40, direction 2
      at 54: format 1
      at 165: mux neutral
      at 165: pointer 0x80000
      at 220: base zero
      at 233: send 8 from 0x70000, direction both, paired
      at 241: base m6
      at 254: return
    }
    c600.encoded_row @reduce {
      delay 6                                   // [0, 6)
      return
    }
  }
  c600.tile 2 entry 0x4C010 steps [1] {
    c600.code at 0x4C010 {
      "setzi $m2, 0x64000"
      "add $m0, $m11, -8"
      "call $m10, 0x4c100"                      // copy_0
      "sync 3"
      "call $m10, 0x606f8"                      // row
      "br $m15"
    }
    c600.code @copy_0 at 0x4C100 {
      bundle "ld64step $a0:1, $m15, $m2+=, 1", "f16v4add $a2:3, $a0:1, $a4:5"
      0xC3A00000                                // br $m10
      0x7FFFFFFF
      "br $m10"
    }
    c600.code host at 0x4C200 {
      "sync 15"
      0x782A0003                                // send 2
      "br $m10"
    }
    c600.segment tables at 0x58740 size 8 {
      0x00000004 0x00000010
    }
    c600.row at 0x606F8 {
      delay 20                                  // [0, 20)
      send 64 from m6 + 0x0, direction 2        // [20, 84)
      sendoff 28, direction 2                   // [84, 112)
      sendpic 52, mux 0                         // [112, 164)
      sendpicp 56 from m6 + 0x240, direction 2, mux neutral, pointer 0x0 // [164, 220)
      base zero                                 // [220, 233)
      send 8 from 0x70000, direction both, paired // [233, 241)
      sendpicp 3, mux 4, pointer 0x80000        // [241, 244)
      delayxpic 1, pair_mux 64                  // [244, 245)
      delaypic 9, format 2                      // [245, 254)
      base m6                                   // [254, 267)
      return
    }
    c600.segment rows at 0x60800 size 32 {
      0x000606FC 0x00000001 0x00000002 0x00000003 0x00000004 0x00000005
      0xFFFFFFFF
    }
  }
}
