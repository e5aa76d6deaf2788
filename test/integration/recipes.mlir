// Work on parameters alone is done at upload, under the names that the model has. The reference
// runs the model as it is written.
// RUN: split-file %s %t

// The batch norm leaves only a bias on the card, in any precision.
// RUN: tile-compile %t/norm.mlir --tiles 4 -o %t/norm.ipuexe
// RUN: tile-run %t/norm.ipuexe --random-inputs --check %t/norm.mlir --tolerance 1e-6
// RUN: tile-compile %t/norm.mlir --tiles 4 --precision=f16 -o %t/half.ipuexe
// RUN: tile-run %t/half.ipuexe --random-inputs --check %t/norm.mlir --tolerance 2e-3
// RUN: tile-run %t/half.ipuexe --describe | FileCheck %s --implicit-check-not='kernel map'

// CHECK:      input 0 'arg0': f32[24, 48]
// CHECK-NEXT: parameter 1 'weight': f32[32, 48]
// CHECK-NEXT: parameter 2 'variance': f32[32]
// CHECK-DAG:  elided constant 'mean': f32[32]
// CHECK-DAG:  elided constant 'gamma': f32[32]
// CHECK:      result 0 'result0': f32[24, 32]
// CHECK-NEXT: computed at upload: 2 tensors

// A package with a recipe is disassembled without loss.
// RUN: tile-translate --package-to-c600 %t/half.ipuexe | tile-translate --c600-to-package -o %t/again.ipuexe
// RUN: cmp %t/half.ipuexe %t/again.ipuexe

// Statistics as trained models have them, and calibration, which must see the folded weights.
// RUN: %python %t/data.py %t
// RUN: tile-run %t/half.ipuexe --weights %t/trained.npz --output %t/half.npy
// RUN: tile-compile %t/norm.mlir --tiles 4 --precision=fp8 --calibrate %t/plain.npz -o %t/fp8.ipuexe
// RUN: tile-run %t/fp8.ipuexe --weights %t/plain.npz --check %t/norm.mlir --report %t/fp8.json
// RUN: grep gemm_f8 %t/fp8.json
// RUN: %python %t/compare.py %t

// A folded weight that F16 cannot hold fails the upload, and names its source.
// RUN: not tile-run %t/half.ipuexe --weights %t/huge.npz 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: error: 'computed{{[0-9]+}} from weight': {{.*}}f16

// A table is resized by a product and a gather, whose indices the host checks.
// RUN: tile-compile %t/table.mlir --tiles 4 -o %t/table.ipuexe
// RUN: tile-run %t/table.ipuexe --random-inputs --check %t/table.mlir --tolerance 1e-6
// RUN: tile-run %t/table.ipuexe --describe \
// RUN:   | FileCheck %s --check-prefix=TABLE --implicit-check-not='kernel g'
// RUN: not tile-run %t/table.ipuexe --random-inputs --weights %t/outside.npz 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OUTSIDE
// TABLE: parameter 3 'rows': i64[12], indices below 9
// TABLE: computed at upload: 1 tensors
// OUTSIDE: error: {{.*}}'rows'{{.*}} 9

// A list of grids may still name the GEMM that reads only parameters.
// RUN: tile-compile %t/table.mlir --tiles 4 --grid 1x1x1 -o %t/pinned.ipuexe
// RUN: tile-run %t/pinned.ipuexe --describe | grep 'kernel gemm_f32'

// Each layer of a loop has a norm of its own.
// RUN: tile-compile %t/loop.mlir --tiles 4 -o %t/loop.ipuexe
// RUN: tile-run %t/loop.ipuexe --random-inputs --check %t/loop.mlir --tolerance 1e-6
// RUN: tile-run %t/loop.ipuexe --describe | FileCheck %s --check-prefix=LOOP --implicit-check-not='kernel map'
// LOOP: computed at upload: 1 tensors

//--- norm.mlir
#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
!row = tensor<32xf32>
!y = tensor<24x32xf32>
func.func @main(%x: tensor<24x48xf32>, %w: tensor<32x48xf32> {mid.parameter, mid.name = "weight"},
                %variance: !row {mid.parameter, mid.name = "variance"}) -> !y {
  %mean = arith.constant dense_resource<mean> : !row
  %gamma = arith.constant dense_resource<gamma> : !row
  %beta = arith.constant dense<0.25> : !row
  %zeros = arith.constant dense<0.0> : !y
  %epsilon = arith.constant 1.0e-5 : f32
  %empty = tensor.empty() : tensor<48x32xf32>
  %wt = linalg.transpose ins(%w : tensor<32x48xf32>) outs(%empty : tensor<48x32xf32>) permutation = [1, 0]
  %h = linalg.matmul ins(%x, %wt : tensor<24x48xf32>, tensor<48x32xf32>) outs(%zeros : !y) -> !y
  %y = linalg.generic {indexing_maps = [#all, #column, #column, #column, #column, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%h, %mean, %variance, %gamma, %beta : !y, !row, !row, !row, !row) outs(%zeros : !y) {
  ^bb0(%a: f32, %m: f32, %v: f32, %g: f32, %b: f32, %old: f32):
    %safe = arith.addf %v, %epsilon : f32
    %inverse = math.rsqrt %safe : f32
    %centred = arith.subf %a, %m : f32
    %normal = arith.mulf %centred, %inverse : f32
    %scaled = arith.mulf %normal, %g : f32
    %shifted = arith.addf %scaled, %b : f32
    linalg.yield %shifted : f32
  } -> !y
  return %y : !y
}

//--- data.py
import sys
import numpy as np

rng = np.random.default_rng(0)
x = rng.uniform(0, 255, (24, 48))
weight = rng.normal(size=(32, 48)) * np.logspace(-6, 0, 32)[:, None]
gamma = rng.uniform(0.5, 1.5, 32)
# One channel is dead, and one is switched off.
weight[0], gamma[1] = 0, 1e-9
sums = x @ weight.T
data = dict(arg0=x, weight=weight, mean=sums.mean(0), variance=sums.var(0), gamma=gamma)
np.savez(f"{sys.argv[1]}/trained.npz", **{k: v.astype("f4") for k, v in data.items()})
np.save(f"{sys.argv[1]}/wanted.npy", (sums - sums.mean(0)) / np.sqrt(sums.var(0) + 1e-5) * gamma + 0.25)
data.update(weight=weight + 1000, mean=np.zeros(32), variance=np.zeros(32))
np.savez(f"{sys.argv[1]}/huge.npz", **{k: v.astype("f4") for k, v in data.items()})
data.update(arg0=rng.normal(size=(24, 48)), weight=rng.normal(size=(32, 48)) * 300, variance=np.full(32, 4e6))
np.savez(f"{sys.argv[1]}/plain.npz", **data | dict(mean=np.zeros(32)))
np.savez(f"{sys.argv[1]}/outside.npz", rows=np.full(12, 9))

//--- compare.py
import sys
import numpy as np

got, wanted = (np.load(f"{sys.argv[1]}/{name}.npy") for name in ("half", "wanted"))
errors = np.linalg.norm(got - wanted, axis=0) / np.linalg.norm(wanted, axis=0)
assert errors.max() < 4e-3, errors

//--- table.mlir
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!x = tensor<12x16xf32>
!table = tensor<9x16xf32>
func.func @main(%x: !x, %small: tensor<4x16xf32> {mid.parameter}, %mix: tensor<9x4xf32> {mid.parameter},
                %rows: tensor<12xi64> {mid.parameter, mid.name = "rows"}) -> !x {
  %zeros = arith.constant dense<0.0> : !table
  %table = linalg.matmul ins(%mix, %small : tensor<9x4xf32>, tensor<4x16xf32>) outs(%zeros : !table) -> !table
  %y = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%rows : tensor<12xi64>) outs(%x : !x) {
  ^bb0(%row: i64, %a: f32):
    %i = arith.index_cast %row : i64 to index
    %j = linalg.index 1 : index
    %entry = tensor.extract %table[%i, %j] : !table
    %sum = arith.addf %a, %entry : f32
    linalg.yield %sum : f32
  } -> !x
  return %y : !x
}

//--- loop.mlir
#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
!x = tensor<8x16xf32>
func.func @main(%x: !x, %ws: tensor<3x16x16xf32> {mid.parameter},
                %variances: tensor<3x16xf32> {mid.parameter}) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zeros = arith.constant dense<0.0> : !x
  %epsilon = arith.constant 1.0e-3 : f32
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> !x {
    %w = tensor.extract_slice %ws[%i, 0, 0] [1, 16, 16] [1, 1, 1] : tensor<3x16x16xf32> to tensor<16x16xf32>
    %variance = tensor.extract_slice %variances[%i, 0] [1, 16] [1, 1] : tensor<3x16xf32> to tensor<16xf32>
    %sums = linalg.matmul ins(%h, %w : !x, tensor<16x16xf32>) outs(%zeros : !x) -> !x
    %next = linalg.generic {indexing_maps = [#column, #all], iterator_types = ["parallel", "parallel"]}
        ins(%variance : tensor<16xf32>) outs(%sums : !x) {
    ^bb0(%v: f32, %a: f32):
      %safe = arith.addf %v, %epsilon : f32
      %root = math.sqrt %safe : f32
      %normal = arith.divf %a, %root : f32
      linalg.yield %normal : f32
    } -> !x
    scf.yield %next : !x
  }
  return %y : !x
}
