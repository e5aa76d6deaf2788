// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: tile-compile %s --tiles 4 -o m
// RUN: tile-run m --describe | FileCheck %s --check-prefix=DESCRIBE
// DESCRIBE: input 0 'arg0': i64[6], indices below 10
// DESCRIBE: elided constant 'const0': f16[10, 32]

// RUN: tile-run m --random-inputs --check %s --report r.json | FileCheck %s
// CHECK: result 0 against F32: relative L2 error {{.*}}e-04, cosine {{0.99999|1.0}}
// RUN: FileCheck %s --check-prefix=REPORT < r.json
// REPORT: "relative_error"

// The check can fail, and then nothing is written.
// RUN: not tile-run m --random-inputs --check %s --tolerance 1e-7 --output y.npy 2> errors
// RUN: sed s/arith.mulf/arith.addf/ %s > other.mlir
// RUN: not tile-run m --random-inputs --check other.mlir --output y.npy 2>> errors
// RUN: not tile-run m --random-inputs --check %S/data.mlir 2>> errors
// RUN: %python -c "import numpy; numpy.save('i.npy', [0, 1, 2, 10, 4, 5])"
// RUN: not tile-run m --random-inputs --input i.npy 2>> errors
// RUN: FileCheck %s --check-prefix=FAIL < errors
// RUN: not test -e y.npy
// FAIL: result 0: the relative L2 error, {{.*}}, is above the tolerance of 1.00e-07
// FAIL: result 0: the relative L2 error, {{.*}}, is above the tolerance of 1.00e-02
// FAIL: --check: no public function takes these arguments
// FAIL: i.npy: 'arg0': the value 10 at [3] is not an index from 0 to 9

// A scale that is too small for the values saturates them.
// RUN: tile-compile %S/data.mlir --tiles 4 --precision=fp8 --fp8-scale=-12 -o fp8
// RUN: tile-run fp8 --random-inputs 2>&1 | FileCheck %s --check-prefix=SATURATE
// SATURATE: warning: {{[1-9][0-9]*}} values saturated as the host narrowed them

!rows = tensor<6x32xf16>
func.func @main(%indices: tensor<6xi64>, %unused: tensor<3xf32>) -> !rows {
  %table = arith.constant dense_resource<__elided__> : tensor<10x32xf16>
  %other = arith.constant dense_resource<__elided__> : !rows
  %empty = tensor.empty() : !rows
  %rows = linalg.generic {
      indexing_maps = [affine_map<(r, c) -> (r)>, affine_map<(r, c) -> (r, c)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%indices : tensor<6xi64>) outs(%empty : !rows) {
  ^bb0(%index: i64, %out: f16):
    %row = arith.index_cast %index : i64 to index
    %column = linalg.index 1 : index
    %value = tensor.extract %table[%row, %column] : tensor<10x32xf16>
    linalg.yield %value : f16
  } -> !rows
  %y = arith.mulf %rows, %other : !rows
  return %y : !rows
}
