// Caches that lie in the AMP's padded panels are updated there, along rows and along columns.

// RUN: tile-compile %s --tiles 8 --grid 1x2x1,1x1x2 --emit=mid -o %t.mid
// RUN: FileCheck %s < %t.mid
// RUN: tile-compile %s --tiles 8 --grid 1x2x1,1x1x2 -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s --calls 45 --tolerance 2e-3

// CHECK-DAG: #[[KEYS:.*]] = #mid.layout<{{\[\[}}2 * 1], [{{.*}}], [40]], transposed weight 16
// CHECK-DAG: #[[VALUES:.*]] = #mid.layout<{{\[\[}}2 * 1], [{{.*}}], [40]], weight 16
// CHECK: mid.store_at {{.*}} to [@keys] {{.*}} #[[KEYS]]>
// CHECK: mid.store_at {{.*}} to [@values] {{.*}} #[[VALUES]]>

!cache = tensor<2x90x40xf16>
!rows = tensor<2x2x40xf16>
!q = tensor<2x12x40xf16>
!scores = tensor<2x12x90xf16>
ml_program.global private mutable @at : index
ml_program.global private mutable @keys : !cache
ml_program.global private mutable @values : !cache
func.func @main(%q: !q, %k: !rows, %v: !rows) -> !q {
  %c2 = arith.constant 2 : index
  %at = ml_program.global_load @at : index
  %next = arith.addi %at, %c2 : index
  ml_program.global_store @at = %next : index

  // The rows differ from call to call.
  %number = arith.index_cast %at : index to i32
  %real = arith.sitofp %number : i32 to f16
  %angle = tensor.splat %real : !rows
  %sine = math.sin %angle : !rows
  %newKey = arith.addf %k, %sine : !rows
  %newValue = arith.addf %v, %sine : !rows

  %oldKeys = ml_program.global_load @keys : !cache
  %keys = tensor.insert_slice %newKey into %oldKeys[0, %at, 0] [2, 2, 40] [1, 1, 1] : !rows into !cache
  ml_program.global_store @keys = %keys : !cache
  %oldValues = ml_program.global_load @values : !cache
  %values = tensor.insert_slice %newValue into %oldValues[0, %at, 0] [2, 2, 40] [1, 1, 1]
      : !rows into !cache
  ml_program.global_store @values = %values : !cache

  %none = arith.constant dense<0.0> : !scores
  %scores = linalg.batch_matmul indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>,
      affine_map<(b, m, n, k) -> (b, n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%q, %keys : !q, !cache) outs(%none : !scores) -> !scores
  %zeros = arith.constant dense<0.0> : !q
  %y = linalg.batch_matmul ins(%scores, %values : !scores, !cache) outs(%zeros : !q) -> !q
  return %y : !q
}
