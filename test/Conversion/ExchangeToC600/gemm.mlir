// GELU of an 8x60 by 60x32 product on four tiles, from hand-written exchange IR
// to the right numbers.

// RUN: split-file %s %t
// RUN: tile-opt %t/program.mlir --exchange-place --exchange-schedule --convert-exchange-to-c600 -o %t/timed.mlir
// RUN: FileCheck %s < %t/timed.mlir
// RUN: tile-opt %t/timed.mlir --c600-encode | tile-translate --c600-to-package -o %t/gemm.ipuexe
// RUN: %python %t/check.py %t gemm.ipuexe

// A tile mapping changes where things run, and not what they compute.
// RUN: tile-opt %t/program.mlir --exchange-place --exchange-search-mapping=mapping=3,0,1,2 --exchange-schedule --convert-exchange-to-c600 --c600-encode -o %t/mapped.mlir
// RUN: FileCheck %s --check-prefix=MAPPED < %t/mapped.mlir
// RUN: tile-translate %t/mapped.mlir --c600-to-package -o %t/mapped.ipuexe
// RUN: %python %t/check.py %t mapped.ipuexe

// CHECK:      c600.binding input "x" : f32, {{.*}} position 0 {
// CHECK-NEXT:   256 bytes from 0 on tile 0 at
// CHECK-NEXT:   256 bytes from 256 on tile 2 at
// CHECK-NEXT:   256 bytes from 512 on tile 64 at
// CHECK-NEXT:   256 bytes from 768 on tile 66 at
// CHECK:      c600.binding parameter "w" : f32, {{.*}} position 1 fan_in 60 {
// CHECK-NEXT:   1024 bytes from 0 on tile 0 at
// CHECK-NEXT:   1024 bytes from 1024 on tile 64 at
// CHECK:      c600.binding input "unused" {{.*}} position 2 {
// CHECK-NEXT: }
// CHECK:      c600.grid "2x1x2/1x2"
// CHECK:      c600.step 1 "mid.gemm" from "model.mlir:3:8"
// CHECK:      c600.phase @phase_1 "reduce" step 2
// CHECK:      c600.buffer "x" from "{{.*}}" steps 0 to 1 layout "tensor<8x60xf16, #mid.layout<
// CHECK:      c600.buffer "w" from "{{.*}}" steps 0 to 3
// CHECK:      c600.buffer "inbox" from "" steps 2 to 3 {
// CHECK:      c600.kernel @gemm_f16_0 = gemm_f16<rows 4, inner 32, columns 32> at 0x4C014
// CHECK-NEXT: c600.kernel @reduce_f16_1 = {{.*}} at 0x4C018
// CHECK-NEXT: c600.kernel @gelu_f16_2 = {{.*}} at 0x4C01C
// CHECK-NEXT: c600.tile 0 entry 0x4C010 {
// CHECK-NEXT:   c600.segment kernels at 0x4C014 size 16364
// CHECK-NEXT:   c600.segment runtime at 0x58000 size 1760
// CHECK-NEXT:   c600.segment kernels at 0x586E0 size 32788
// CHECK:        c600.program {
// CHECK-NEXT:     exchange @phase_0
// CHECK-NEXT:     call @gemm_f16_0({{.*}}) step 1
// CHECK-NEXT:     exchange @phase_1
// CHECK-NEXT:     call @reduce_f16_1([[Y:0x[0-9A-F]+]], {{.*}}) step 3
// CHECK-NEXT:     call @gelu_f16_2([[Y]], [[Y]]) step 3
// CHECK:        c600.timed_row @phase_1 {
// CHECK-NEXT:     at 1: mux 2
// CHECK:      c600.tile 2
// CHECK:      c600.tile 64
// CHECK:      c600.tile 66
// CHECK-NOT:  c600.tile

// MAPPED:      c600.binding input "x"
// MAPPED-NEXT:   256 bytes from 0 on tile 66 at
// MAPPED-NEXT:   256 bytes from 256 on tile 0 at

//--- program.mlir
#x = #mid.layout<[[4, 4], [32, 28]], left 16, tiles [2, 1], pad [1, 32] zero>
#w = #mid.layout<[[32, 28], [32]], weight 16, tiles [1, 0], pad [32, 16] zero, spread 2 by 2>
#y = #mid.layout<[[4, 4], [16, 16]], left 16, tiles [2, 1], pad [1, 16] undefined>
module attributes {mid.tiles = 4} {
func.func @main() attributes {mid.plan = #mid.plan<rank = 0, cycles = 0, grids = ["2x1x2/1x2"]>} {
  %x = exchange.buffer input { tiles 0-3: 256 bytes }
  %w = exchange.buffer parameter { tiles 0-3: 1024 bytes }
  %staged = exchange.buffer temporary { tiles 0-3: 2048 bytes }
  %parts = exchange.buffer temporary { tiles 0-3: 256 bytes }
  %inbox = exchange.buffer temporary { tiles 0-3: 128 bytes } loc("inbox")
  %y = exchange.buffer output { tiles 0-3: 128 bytes }
  exchange.bind input 0 "x" : tensor<8x60xf32> to %x : tensor<8x60xf16, #x>
  exchange.bind parameter 1 "w" : tensor<60x32xf32> to %w : tensor<60x32xf16, #w>
  exchange.bind input 2 "unused" : tensor<3xf32>
  exchange.bind output 0 "y" : tensor<8x32xf32> to %y : tensor<8x32xf16, #y>
  exchange.phase "weights" {
    256 words from 0 %w to 0, 2 %staged
    256 words from 2 %w to 0, 2 %staged + 1024
    256 words from 1 %w to 1, 3 %staged
    256 words from 3 %w to 1, 3 %staged + 1024
  }
  exchange.call {
    tiles 0-3: gemm_f16<rows 4, inner 32, columns 32> %parts <- %x, %staged
  } loc("mid.gemm"("model.mlir":3:8))
  exchange.phase "reduce" {
    32 words from 0 %parts + 128 to 1 %inbox
    32 words from 1 %parts to 0 %inbox
    32 words from 2 %parts + 128 to 3 %inbox
    32 words from 3 %parts to 2 %inbox
  }
  exchange.call {
    tiles 0, 2: reduce_f16<partials 2, elements 64> %y <- %parts, %inbox
    tiles 1, 3: reduce_f16<partials 2, elements 64> %y <- %parts + 128, %inbox
    tiles 0-3: gelu_f16<elements 64> %y <- %y
  }
  return
}
}

//--- check.py
import os, subprocess, sys
import numpy as np

os.chdir(sys.argv[1])
random = np.random.default_rng(1)
x = random.standard_normal((8, 60), np.float32)
w = random.standard_normal((60, 32), np.float32) / 8
for name, array in {"x": x, "w": w, "unused": np.zeros(3, np.float32)}.items():
    np.save(name, array)
inputs = "--input x.npy --input w.npy --input unused.npy".split()
subprocess.run(["tile-run", sys.argv[2], *inputs, "--output", "y.npy"], check=True)
h = x @ w
expected = h / 2 * (1 + np.tanh(0.7978846 * (h + 0.044715 * h**3)))
np.testing.assert_allclose(np.load("y.npy"), expected, atol=0.01)
