// RUN: tile-compile %s --tiles 4 -o %t --remarks 2>&1 | FileCheck %s
// RUN: tile-compile %s --tiles 4 -o %t 2>&1 | FileCheck %s --check-prefix=QUIET
// RUN: tile-compile %s --tiles 4 -o %t --remarks --precision=f16 2>&1 | FileCheck %s --check-prefix=QUIET

// QUIET-NOT: remark:

!x = tensor<8x8xf32>
func.func @main(%x: !x) -> !x {
  // CHECK: :[[@LINE+1]]:8: remark: [Missed] softmax {{.*}}--precision=f16 allows that
  %p = linalg.softmax dimension(1) ins(%x : !x) outs(%x : !x) -> !x
  return %p : !x
}
