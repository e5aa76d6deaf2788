// DEFINE: %{import} = tile-opt %s --convert-linalg-to-mid
// RUN: %{import}='entry=many parameters={0,2-3}' | FileCheck %s
// RUN: %{import}='entry=imported' | FileCheck %s --check-prefix=MID
// RUN: not %{import} 2>&1 | FileCheck %s --check-prefix=SEVERAL
// RUN: not %{import}='entry=absent' 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not %{import}='entry=many parameters=2-4' 2>&1 | FileCheck %s --check-prefix=BEYOND
// RUN: not %{import}='entry=many parameters=3-1' 2>&1 | FileCheck %s --check-prefix=SYNTAX

// SEVERAL: error: several functions are public; choose one with --entry
// ABSENT: error: --entry: no function '@absent' has a body
// ABSENT: note: '@many' is here
// BEYOND: error: --parameters: there is no argument 4; '@many' has 4, numbered from 0
// SYNTAX: error: --parameters takes a list such as 1-7,9, not '3-1'

!x = tensor<4xf16>

// CHECK: module attributes {mid.entry = @many}
// CHECK: func.func @many(
// CHECK-SAME: {mid.name = "arg0", mid.parameter}
// CHECK-SAME: {mid.name = "arg1"}
// CHECK-SAME: {mid.name = "arg2", mid.parameter}
// CHECK-SAME: {mid.name = "arg3", mid.parameter}
func.func @many(%a: !x, %b: !x, %c: !x, %d: !x) -> !x {
  return %b : !x
}

// MID: func.func @imported(%arg0: tensor<4xf16> {mid.name = "arg0"})
// MID: mid.gelu
func.func @imported(%x: !x) -> !x {
  %y = mid.gelu %x : !x -> !x
  return %y : !x
}
