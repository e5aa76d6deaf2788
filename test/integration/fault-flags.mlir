// With state, groups of tiles report their faults in one word each. A fault on any tile of any
// group arrives, and a call still takes four steps.

// RUN: rm -rf %t && mkdir %t && cd %t && tile-compile %s --tiles 100 -o m
// DEFINE: %{write} = %python -c "import numpy, sys; numpy.save('at.npy', numpy.int32(sys.argv[1]))"
// RUN: %{write} -1 && tile-run m --input at.npy --check %s --report report.json
// RUN: FileCheck %s --check-prefix=REPORT < report.json
// The number, the argument, the result, and two flags.
// REPORT: "host_bytes": 20,
// REPORT: "host_steps": 4,

// DEFINE: %{fails} = not tile-run m --input at.npy 2>&1 | FileCheck %s
// RUN: %{write} 0 && %{fails}
// RUN: %{write} 77777 && %{fails}
// RUN: %{write} 199999 && %{fails}

#each = affine_map<(i) -> (i)>
#one = affine_map<(i) -> ()>
ml_program.global private mutable @sums(dense<7> : tensor<200000xi32>) : tensor<200000xi32>

func.func @main(%at: tensor<i32>) -> tensor<i32> {
  %old = ml_program.global_load @sums : tensor<200000xi32>
  %empty = tensor.empty() : tensor<200000xi32>
  // CHECK: error: {{.*}}fault-flags.mlir:[[#@LINE + 1]]:{{.*}}zero
  %new = linalg.generic {indexing_maps = [#each, #one, #each], iterator_types = ["parallel"]}
      ins(%old, %at : tensor<200000xi32>, tensor<i32>) outs(%empty : tensor<200000xi32>) {
  ^bb0(%sum: i32, %zero: i32, %unused: i32):
    %index = linalg.index 0 : index
    %position = arith.index_cast %index : index to i32
    %divisor = arith.subi %position, %zero : i32
    %quotient = arith.divsi %sum, %divisor : i32
    linalg.yield %quotient : i32
  } -> tensor<200000xi32>
  ml_program.global_store @sums = %new : tensor<200000xi32>
  %twice = arith.addi %at, %at : tensor<i32>
  return %twice : tensor<i32>
}
