// RUN: tile-opt %s --split-input-file --mid-evaluate-recipe --verify-diagnostics | FileCheck %s

// What is known gets its value, what nothing takes is dropped, and the rest waits for the upload.
// CHECK:      mid.recipe {
// CHECK-NEXT:   %[[V:.*]] = mid.constant "elided"
// CHECK-NEXT:   %[[ROOT:.*]] = math.sqrt %[[V]]
// CHECK-NEXT:   mid.provide "late" = %[[ROOT]]
// CHECK-NEXT: }
// CHECK:      mid.constant "early" = dense<[2.000000e+00, 3.000000e+00]>
// CHECK-NEXT: mid.constant "late" :
!v = tensor<2xf32>
mid.recipe {
  %known = mid.constant "known" = dense<[4.0, 9.0]> : !v
  %early = math.sqrt %known : !v
  mid.provide "early" = %early : !v
  %elided = mid.constant "elided" : !v
  %late = math.sqrt %elided : !v
  mid.provide "late" = %late : !v
  %unused = math.exp %elided : !v
  mid.provide "unused" = %unused : !v
}
func.func @main() -> (!v, !v) {
  %early = mid.constant "early" : !v
  %late = mid.constant "late" : !v
  return %early, %late : !v, !v
}

// -----

// expected-error @+1 {{this fails in every call: no such row}}
mid.recipe {
  %inside = mid.constant "inside" = dense<[true, false]> : tensor<2xi1>
  mid.assert %inside, "no such row" : tensor<2xi1>
}

// -----

!v = tensor<2xf16>
// expected-error @+1 {{this fails in every call: too large}}
mid.recipe {
  %x = mid.constant "x" = dense<[1.0, 300.0]> : !v
  %square = arith.mulf %x, %x {mid.overflow = "too large"} : !v
  mid.provide "square" = %square : !v
}
func.func @main() -> !v {
  %square = mid.constant "square" : !v
  return %square : !v
}

// -----

mid.recipe {
  %x = mid.constant "x" : tensor<2xf32>
  mid.provide "y" = %x : tensor<2xf32>
}
func.func @main() -> tensor<3xf32> {
  // expected-error @+1 {{is not of the type that the recipe provides}}
  %y = mid.constant "y" : tensor<3xf32>
  return %y : tensor<3xf32>
}
