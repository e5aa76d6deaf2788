// A batch that runs in passes gives what the whole model does.
// RUN: split-file %s %t
// DEFINE: %{compile} = tile-compile %t/layer.mlir --tiles 4

// The last pass overlaps the one before it. The prediction counts all three.
// RUN: %{compile} --batch-passes 3 -o %t/three.ipuexe --report %t/compile.json --save-plan %t/plan.json
// RUN: tile-run %t/three.ipuexe --random-inputs --check %t/layer.mlir --tolerance 1e-6 --calls 2 \
// RUN:   --report %t/run.json --profile %t/profile.html --dump-calls %t/calls
// RUN: cat %t/compile.json %t/run.json | FileCheck %s
// RUN: tile-run %t/three.ipuexe --describe | FileCheck %s --check-prefix=SHAPES
// CHECK: "batch_passes": 3
// CHECK: "predicted_cycles": [[CYCLES:[0-9]+]]
// CHECK: "cycles": [[CYCLES]],
// SHAPES: input 0 'arg0': f32[7, 5, 16]
// SHAPES: result 0 'result0': f32[5, 7, 32]
// SHAPES: batch passes: 3

// RUN: %{compile} --plan %t/plan.json -o %t/again.ipuexe && cmp %t/three.ipuexe %t/again.ipuexe
// RUN: tile-translate --package-to-c600 %t/three.ipuexe | tile-translate --c600-to-package | cmp - %t/three.ipuexe

// A fault in a pass before the last fails the call.
// RUN: %python -c "import numpy; numpy.save('%t/d.npy', numpy.array([1, 1, 1, 2, 1, 1, 1]))"
// RUN: %python -c "import numpy; numpy.save('%t/x.npy', numpy.ones((7, 5, 16)))"
// RUN: not tile-run %t/three.ipuexe --input %t/x.npy %t/d.npy --random-inputs 2>&1 | FileCheck %s --check-prefix=FAULT
// FAULT: layer.mlir:{{.*}}zero

// A batch that does not fit gets passes unasked.
// RUN: not tile-compile %t/large.mlir --tiles 2 --batch-passes 1 -o %t/large.ipuexe 2>&1 | FileCheck %s --check-prefix=FULL
// RUN: tile-compile %t/large.mlir --tiles 2 -o %t/large.ipuexe | FileCheck %s --check-prefix=CHOSEN
// RUN: tile-run %t/large.ipuexe --random-inputs --check %t/large.mlir
// FULL: does not fit
// CHOSEN: Batch passes: {{[0-9]+}}

// RUN: not %{compile} --batch-passes 0 -o %t/none.ipuexe 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not %{compile} --batch-passes 2 --plan %t/plan.json -o %t/none.ipuexe 2>&1 | FileCheck %s --check-prefix=PLAN
// RANGE: --batch-passes must be from 1 to 65536, not 0
// PLAN: --plan cannot be used with --batch-passes

//--- layer.mlir
!y = tensor<5x7x32xf32>
func.func @main(%x: tensor<7x5x16xf32>, %d: tensor<7xi32>, %w: tensor<16x32xf32> {mid.parameter}) -> (!y, tensor<7xi32>) {
  %zeros = arith.constant dense<0.0> : !y
  %y = linalg.contract indexing_maps = [affine_map<(t, b, n, k) -> (b, t, k)>, affine_map<(t, b, n, k) -> (k, n)>,
                                        affine_map<(t, b, n, k) -> (t, b, n)>]
      ins(%x, %w : tensor<7x5x16xf32>, tensor<16x32xf32>) outs(%zeros : !y) -> !y
  %hundreds = arith.constant dense<100> : tensor<7xi32>
  %twos = arith.constant dense<2> : tensor<7xi32>
  %divisors = arith.subi %d, %twos : tensor<7xi32>
  %share = arith.divsi %hundreds, %divisors : tensor<7xi32>
  return %y, %share : !y, tensor<7xi32>
}

//--- large.mlir
!x = tensor<16384x32xf16>
func.func @main(%x: !x, %w: tensor<32x32xf16> {mid.parameter}) -> !x {
  %zeros = arith.constant dense<0.0> : !x
  %y = linalg.matmul ins(%x, %w : !x, tensor<32x32xf16>) outs(%zeros : !x) -> !x
  return %y : !x
}
