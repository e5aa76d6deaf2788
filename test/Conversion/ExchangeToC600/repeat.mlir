// Three iterations of h = 2h + a[i] + b[i] + c. Tile 1 sends `a` through m6,
// and the fixed `c` in the same row; tile 0 reads `b` in a kernel.

// RUN: split-file %s %t
// RUN: sed '/^module/r %S/Inputs/add.mlir' %t/program.mlir | tile-opt --convert-vector-to-worker \
// RUN:   --worker-pipeline-loops --worker-allocate-registers --worker-bundle --exchange-place -o %t/placed.mlir

// DEFINE: %{mapping} =
// DEFINE: %{run} = tile-opt %t/placed.mlir --exchange-search-mapping=%{mapping} --exchange-schedule \
// DEFINE:     --exchange-pick-winner --convert-exchange-to-c600 -o %t/timed.mlir && \
// DEFINE:   tile-opt %t/timed.mlir --c600-plan-host --c600-encode --c600-link | tile-translate --c600-to-package -o %t/repeat.ipuexe && \
// DEFINE:   tile-translate --package-to-rows-json %t/repeat.ipuexe -o %t/rows.json && \
// DEFINE:   %python %t/check.py %t

// REDEFINE: %{mapping} = mapping=0,1,2,3
// RUN: %{run} 1
// RUN: FileCheck %s < %t/timed.mlir

// A tile mapping changes where things run, and not what they compute.
// REDEFINE: %{mapping} = mapping=3,0,1,2
// RUN: %{run} 0

// CHECK:      c600.binding parameter "a" {{.*}} members 3 {
// CHECK-NEXT:   128 bytes from 0 on tile 2 at 0x[[#%X,A:]]
// CHECK-NEXT:   128 bytes from 128 on tile 2 at 0x[[#A + 128]]
// CHECK-NEXT:   128 bytes from 256 on tile 2 at 0x[[#A + 256]]
// CHECK:      c600.binding parameter "b0" {{.*}} {
// CHECK-NEXT:   128 bytes from 0 on tile 0 at 0x[[#%X,B:]]
// CHECK:      c600.binding parameter "b12" {{.*}} members 2
// CHECK-NEXT:   128 bytes from 0 on tile 0 at 0x[[#B + 128]]

// CHECK:      c600.tile 0
// CHECK:        repeat 3 record 0x[[#B]] by 128 {
// CHECK-NEXT:     exchange @phase_0{{$}}
// CHECK:          call @add({{.*}}, record + 0x0) work {{.*}} step 2
// CHECK:      c600.tile 2
// CHECK:        repeat 3 record 0x[[#A]] by 128 {
// CHECK-NEXT:     exchange @phase_0 m6 record + 0x0
// CHECK-NEXT:   }
// CHECK:        send 32 from m6 + 0x0
// CHECK-NEXT:   base zero

//--- program.mlir
#here = #mid.layout<[[64]], row_major, tiles [0]>
#there = #mid.layout<[[64]], row_major, tiles [0], first 1>
module attributes {mid.tiles = 4} {
func.func @main() {
  %x = exchange.buffer input { tiles 0: 128 bytes }
  %a = exchange.buffer parameter members 3 { tiles 1: 128 bytes }
  %b = exchange.buffer parameter members 3 { tiles 0: 128 bytes }
  %c = exchange.buffer parameter { tiles 1: 128 bytes }
  %inbox = exchange.buffer temporary { tiles 0: 256 bytes }
  %h = exchange.buffer output { tiles 0: 128 bytes }
  exchange.bind input 0 "x" : tensor<64xf16> to %x : tensor<64xf16, #here>
  exchange.bind parameter 1 "a" : tensor<3x64xf16> to %a : tensor<64xf16, #there> first 0 count 3
  exchange.bind parameter "b0" : tensor<64xf16> value dense<0.5> : tensor<64xf16>
      to %b : tensor<64xf16, #here> first 0 count 1
  exchange.bind parameter 2 "b12" : tensor<128xf16> to %b : tensor<64xf16, #here> first 1 count 2
  exchange.bind parameter 3 "c" : tensor<64xf16> to %c : tensor<64xf16, #there>
  exchange.bind output 0 "h" : tensor<64xf16> to %h : tensor<64xf16, #here>
  exchange.call { tiles 0: @add(%h size 128, %x size 128, %x size 128) work [(0, 24, 48, 72, 96, 112), (2, 2, 2, 2, 1, 1)] }
  exchange.repeat 3 {
    exchange.phase "fetch" {
      32 words from 1 %a to 0 %inbox
      32 words from 1 %c to 0 %inbox + 128
    }
    exchange.call {
      tiles 0: @add(%h size 128, %h size 128, %h size 128) work [(0, 24, 48, 72, 96, 112), (2, 2, 2, 2, 1, 1)]
      tiles 0: @add(%h size 128, %h size 128, %inbox size 128) work [(0, 24, 48, 72, 96, 112), (2, 2, 2, 2, 1, 1)]
      tiles 0: @add(%h size 128, %h size 128, %inbox + 128 size 128) work [(0, 24, 48, 72, 96, 112), (2, 2, 2, 2, 1, 1)]
      tiles 0: @add(%h size 128, %h size 128, %b size 128) work [(0, 24, 48, 72, 96, 112), (2, 2, 2, 2, 1, 1)]
    }
  }
  return
}
}

//--- check.py
import json, os, subprocess, sys
import numpy as np

os.chdir(sys.argv[1])
random = np.random.default_rng(1)
shapes = {"x": 64, "a": (3, 64), "b12": 128, "c": 64}
data = {name: random.integers(-9, 9, shape).astype(np.float16) for name, shape in shapes.items()}
for name, array in data.items():
    np.save(name, array)
inputs = [f"--input={name}.npy" for name in data]
subprocess.run(
    ["tile-run", "repeat.ipuexe", *inputs, "--output=h.npy", "--calls=2", "--report=report.json"],
    check=True,
)
h = 2 * data["x"]
for a, b in zip(data["a"], [0.5, *data["b12"].reshape(2, 64)]):
    h = 2 * h + a + b + data["c"]
np.testing.assert_array_equal(np.load("h.npy"), h)

report = json.load(open("report.json"))
assert report["repeat_patch_words"] == 0 and report["phases"][0]["executions"] == 3
assert f"scheduled = {report['cycles']}," in open("timed.mlir").read()
(phase,) = json.load(open("rows.json"))["phases"]
assert np.diff(phase["rows"][sys.argv[2]]["m6"]).tolist() == [128, 128]
