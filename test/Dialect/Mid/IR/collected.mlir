// RUN: split-file %s %t
// RUN: tile-opt %t/repeat.mlir | tile-opt --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %t/invalid.mlir --split-input-file --verify-diagnostics
// RUN: tile-opt %t/read.mlir --mid-select-grids --verify-diagnostics
// RUN: tile-opt %t/long.mlir --mid-import --verify-diagnostics
// CHECK: :3 = mid.repeat 2 carried(%{{.*}} = %arg0 : tensor<8x16xf16>) collected(tensor<8x16xf16>) {

// Each iteration copies its value to a member of one output.
// RUN: tile-opt %t/repeat.mlir --mid-select-grids="tiles=2 finalists=1" --convert-mid-to-exchange \
// RUN:   | FileCheck %s --check-prefix=LOWERED
// LOWERED: %[[ALL:.*]] = exchange.buffer output members 2
// LOWERED: exchange.repeat 2
// LOWERED: exchange.bind output 0 {{.*}} to %[[ALL]] {{.*}} first 1 count 1
// LOWERED: exchange.bind output 1 {{.*}} to %[[ALL]] {{.*}} first 0 count 1

// RUN: tile-opt %t/repeat.mlir --mid-import | FileCheck %s --check-prefix=IMPORTED
// IMPORTED: %[[FIRST:.*]] = mid.gelu %arg0
// IMPORTED-NEXT: %[[SECOND:.*]] = mid.gelu %[[FIRST]]
// IMPORTED-NEXT: return %[[SECOND]], %[[FIRST]]

//--- repeat.mlir
!x = tensor<8x16xf16>
func.func @main(%x: !x) -> (!x, !x) {
  %last, %all:2 = mid.repeat 2 carried(%h = %x : !x) collected(!x) {
    %next = mid.gelu %h : !x -> !x
    mid.yield %next, %next : !x, !x
  }
  return %all#1, %all#0 : !x, !x
}

//--- invalid.mlir
func.func @f(%x: tensor<8xf16>) {
  // expected-error @+1 {{must give 2 results of each type that it collects}}
  %0 = "mid.repeat"() <{count = 2, operandSegmentSizes = array<i32: 0, 0>}> ({
    mid.yield %x : tensor<8xf16>
  }) : () -> tensor<8xf16>
  return
}

// -----

func.func @f(%x: tensor<1xi1>) {
  // expected-error @+1 {{cannot collect if it is conditional}}
  %0:3 = mid.repeat 2 conditional carried(%more = %x : tensor<1xi1>) collected(tensor<1xi1>) {
    mid.yield %more, %more : tensor<1xi1>, tensor<1xi1>
  }
  return
}

// -----

func.func @f(%x: tensor<8xf16>) {
  // expected-error @+1 {{cannot collect 1000000000000 values}}
  %0 = mid.repeat 1000000000000 collected(tensor<8xf16>) {
    mid.yield %x : tensor<8xf16>
  }
  return
}

//--- read.mlir
!x = tensor<8x16xf16>
func.func @main(%x: !x) -> !x {
  // expected-error @+1 {{can collect values only for the host}}
  %all:2 = mid.repeat 2 collected(!x) {
    mid.yield %x : !x
  }
  %y = mid.gelu %all#0 : !x -> !x
  return %y : !x
}

//--- long.mlir
!x = tensor<8x16xf16>
func.func @main(%x: !x) -> !x {
  // expected-error @+1 {{this one would be more than 200000 ops}}
  %all:100001 = mid.repeat 100001 collected(!x) {
    %y = mid.gelu %x : !x -> !x
    mid.yield %y : !x
  }
  return %all#0 : !x
}
