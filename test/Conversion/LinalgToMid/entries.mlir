// RUN: tile-opt %s --mid-import='entry=b,@a parameters=1' | FileCheck %s

// A parameter without a name belongs to its own entry point. The equal resources
// of one function stay two, and the other function takes them in order.
// CHECK:       mid.entry_point "b" arguments [0, 1] results [0, 1]
// CHECK-NEXT:  mid.entry_point "a" arguments [0, 1] results [0, 1]
// CHECK-LABEL: func.func @a(
// CHECK-SAME:    {mid.name = "arg0"}, %arg1: tensor<2xf32> {mid.name = "a.arg1", mid.parameter}
// CHECK-DAG:     mid.constant "third" = dense_resource<third>
// CHECK-DAG:     mid.constant "fourth" = dense_resource<fourth>
// CHECK-LABEL: func.func @b(
// CHECK-DAG:     mid.constant "third" = dense_resource<third>
// CHECK-DAG:     mid.constant "fourth" = dense_resource<fourth>
!t = tensor<2xf32>
func.func @a(%x: !t, %w: !t) -> (!t, !t) {
  %0 = arith.constant dense_resource<first> : !t
  %1 = arith.constant dense_resource<second> : !t
  return %0, %1 : !t, !t
}
func.func @b(%x: !t, %w: !t) -> (!t, !t) {
  %0 = arith.constant dense_resource<third> : !t
  %1 = arith.constant dense_resource<fourth> : !t
  return %0, %1 : !t, !t
}

// RUN: not tile-opt %s --mid-import='entry=a,a' 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: --entry lists '@a' twice
// RUN: not tile-opt %s --mid-import='entry=a,' 2>&1 | FileCheck %s --check-prefix=LIST
// LIST: --entry takes a list such as prefill,step, not 'a,'
// RUN: not tile-opt %s --mid-import='entry=a,c' 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: --entry: no function '@c' has a body
// RUN: %python -c "print('--entry=a' + ',a' * 256)" | not xargs tile-compile %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MANY
// MANY: --entry: a model has at most 256 of them
// RUN: not tile-opt %s --mid-import='entry=a,b' --mid-import 2>&1 | FileCheck %s --check-prefix=AGAIN
// AGAIN: the entry points of this model are imported already; go on with tile-opt
// RUN: not tile-compile %s --entry a,b --batch-passes 2 -o %t 2>&1 | FileCheck %s --check-prefix=PASSES
// PASSES: a model with several entry points cannot run its batch in passes

{-#
  dialect_resources: {
    builtin: {
      first: "0x040000000000803F00000040",
      second: "0x040000000000803F00000040",
      third: "0x040000000000803F00000040",
      fourth: "0x040000000000803F00000040"
    }
  }
#-}
