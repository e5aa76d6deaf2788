// RUN: split-file %s %t
// RUN: tile-opt %t/ops.mlir | tile-opt --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %t/invalid.mlir --split-input-file --verify-diagnostics

// CHECK:      mid.recipe {
// CHECK-NEXT:   %[[V:.*]] = mid.argument 1 "variance" : tensor<64xf32>
// CHECK-NEXT:   %[[S:.*]] = math.rsqrt %[[V]]
// CHECK-NEXT:   mid.provide "scale" = %[[S]] : tensor<64xf32>
// CHECK:      mid.passes 1 of 4 arguments [0, -1] results [0]

//--- ops.mlir
mid.recipe {
  %variance = mid.argument 1 "variance" : tensor<64xf32>
  %scale = math.rsqrt %variance : tensor<64xf32>
  mid.provide "scale" = %scale : tensor<64xf32>
}
mid.passes 1 of 4 arguments [0, -1] results [0]

//--- invalid.mlir
mid.recipe {
}
// expected-error @+1 {{must be the only one in its module}}
mid.recipe {
}

// -----

mid.recipe {
  %x = mid.constant "x" : tensor<8x8xf16>
  // expected-error @+1 {{cannot be a step of a recipe}}
  %y = mid.gelu %x : tensor<8x8xf16> -> tensor<8x8xf16>
}

// -----

mid.recipe {
  %x = mid.constant "x" : tensor<8xf16>
  mid.provide "y" = %x : tensor<8xf16>
  // expected-error @+1 {{gives a name that is provided already}}
  mid.provide "y" = %x : tensor<8xf16>
}

// -----

mid.passes 1 of 2 arguments [] results []
// expected-error @+1 {{must be the only one in its module}}
mid.passes 1 of 2 arguments [] results []

// -----

// expected-error @+1 {{cannot take more than the whole batch}}
mid.passes 3 of 2 arguments [] results []
