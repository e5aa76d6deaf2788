// RUN: tile-compile %s --entry double,shift --tiles 2 -o %t.ipuexe | FileCheck %s --check-prefix=SUMMARY
// SUMMARY:      Predicted for double: {{[0-9,]+}} simulated cycles
// SUMMARY-NEXT: Predicted for shift: {{[0-9,]+}} simulated cycles

// RUN: tile-run %t.ipuexe --describe | FileCheck %s
// CHECK:      entry point 'double':
// CHECK-NEXT:   input 0 'arg0': {{.*}}8
// CHECK-NEXT:   result 0 'result0'
// CHECK-NEXT: entry point 'shift':
// CHECK-NEXT:   parameter 0 'by'
// CHECK-NEXT:   input 1 'arg1'
// CHECK-NEXT:   result 0 'result0'
// CHECK-NEXT: elided constant 'factor'

// RUN: tile-run %t.ipuexe --entry @shift --random-inputs --check %s
// RUN: not tile-run %t.ipuexe --timing-only 2>&1 | FileCheck %s --check-prefix=WHICH
// WHICH: the model has the entry points 'double'{{.*}} 'shift'; choose one with --entry
// RUN: not tile-run %t.ipuexe --entry triple --timing-only 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: there is no entry point 'triple'; the model has 'double'{{.*}} 'shift'
// RUN: not tile-run %t.ipuexe --entry shift 2>&1 | FileCheck %s --check-prefix=UNSET
// UNSET: no value was given for 'by', 'arg1'

// RUN: tile-compile %s --entry shift --tiles 2 -o %t.ipuexe
// RUN: not tile-run %t.ipuexe --entry shift --timing-only 2>&1 | FileCheck %s --check-prefix=ONE
// ONE: --entry is only for --check, unless the model has several entry points

func.func @double(%x: tensor<8xf32>) -> tensor<8xf32> {
  %factor = arith.constant dense_resource<factor> : tensor<8xf32>
  %y = arith.mulf %x, %factor : tensor<8xf32>
  return %y : tensor<8xf32>
}

func.func @shift(%by: tensor<40xf32> {mid.name = "by", mid.parameter}, %x: tensor<40xf32>) -> tensor<40xf32> {
  %y = arith.addf %x, %by : tensor<40xf32>
  return %y : tensor<40xf32>
}
