// Which method each size gets. test/integration/ordering checks the numbers.

// RUN: tile-opt %s --split-input-file --verify-diagnostics --mid-expand-ordering --mid-simplify \
// RUN:   | FileCheck %s --implicit-check-not='mid.{{reduce|gather|repeat|scan|scatter|sort}}'

// CHECK-LABEL: @short_scan
// CHECK: arith.extf
// CHECK: mid.reduce [6] {{.*}} -> tensor<12x1xf32>
// CHECK: arith.truncf
func.func @short_scan(%x: tensor<2x6xf16>) -> tensor<2x6xf16> {
  %0 = mid.scan %x along 1 : tensor<2x6xf16> {
  ^bb0(%a: f16, %b: f16):
    %sum = arith.addf %a, %b : f16
    mid.yield %sum : f16
  }
  return %0 : tensor<2x6xf16>
}

// -----

// CHECK-LABEL: @long_scan
// CHECK: mid.reduce [32] {{.*}} -> tensor<1024x1xi32>
// CHECK: mid.reduce [32] {{.*}} -> tensor<32x1xi32>
func.func @long_scan(%x: tensor<1000xi32>) -> tensor<1000xi32> {
  %0 = mid.scan %x along 0 : tensor<1000xi32> {
  ^bb0(%a: i32, %b: i32):
    %larger = arith.maxsi %a, %b : i32
    mid.yield %larger : i32
  }
  return %0 : tensor<1000xi32>
}

// -----

func.func @long_recurrence(%x: tensor<40000xi32>) -> tensor<40000xi32> {
  // expected-error @+1 {{not known to be associative takes at most 32768 elements in a line, not 40000}}
  %0 = mid.scan %x along 0 : tensor<40000xi32> {
  ^bb0(%a: i32, %b: i32):
    %rest = arith.subi %a, %b : i32
    mid.yield %rest : i32
  }
  return %0 : tensor<40000xi32>
}

// -----

// Positions do not move, and share a word with a narrow key.
// CHECK-LABEL: @argsort
// CHECK-COUNT-10: mid.repeat {{[0-9]+}} carried(%{{[a-z0-9]+}} = %{{[0-9]+}} : tensor<2048x2xi32>) {
func.func @argsort(%x: tensor<4000xf16>) -> tensor<4000xi32> {
  %positions = mid.iota 0 + [4000] by [1] : tensor<4000xi32>
  %0:2 = mid.sort %x, %positions along 0 : tensor<4000xf16>, tensor<4000xi32> {
  ^bb0(%a: f16, %b: f16, %i: i32, %j: i32):
    %less = arith.cmpf olt, %a, %b : f16
    mid.yield %less : i1
  }
  return %0#1 : tensor<4000xi32>
}

// -----

// Two levels of minima, three small sorts, and the values.
// CHECK-LABEL: @top_50
// CHECK: mid.reduce [16]
// CHECK: mid.reduce [8]
// CHECK-COUNT-2: mid.reduce [391]
// CHECK: mid.gather {{.*}} -> tensor<50x8xi64>
// CHECK-COUNT-2: mid.reduce [400]
// CHECK: mid.gather {{.*}} -> tensor<50x16xi64>
// CHECK-COUNT-2: mid.reduce [800]
// CHECK: mid.gather {{.*}} -> tensor<50x1xf32>
func.func @top_50(%x: tensor<50000xf32>) -> tensor<50xf32> {
  %0 = mid.sort %x along 0 : tensor<50000xf32> {
  ^bb0(%a: f32, %b: f32):
    %greater = arith.cmpf ogt, %a, %b : f32
    mid.yield %greater : i1
  }
  %1 = mid.view %0 <[50000] to [50] at (d0) -> (d0)> : tensor<50000xf32> -> tensor<50xf32>
  return %1 : tensor<50xf32>
}

// -----

// CHECK-LABEL: @one_position
// CHECK: mid.update {{.*}} : tensor<8x1x128xf16>, tensor<1x1x1xi32> into tensor<8x4096x128xf16>
func.func @one_position(%cache: tensor<8x4096x128xf16>, %position: tensor<1xi64>,
                        %new: tensor<1024xf16>) -> tensor<8x4096x128xf16> {
  %heads = mid.iota 0 + [8, 128] by [1, 0] : tensor<1024xi64>
  %rows = mid.view %position <[1] to [1024] at (d0) -> (0)> : tensor<1xi64> -> tensor<1024xi64>
  %columns = mid.iota 0 + [8, 128] by [0, 1] : tensor<1024xi64>
  %0 = mid.scatter %new into %cache[%heads, %rows, %columns]
      : (tensor<1024xf16>, tensor<8x4096x128xf16>, tensor<1024xi64>, tensor<1024xi64>,
         tensor<1024xi64>) -> tensor<8x4096x128xf16> {
  ^bb0(%old: f16, %update: f16):
    mid.yield %update : f16
  }
  return %0 : tensor<8x4096x128xf16>
}

// -----

// CHECK-LABEL: @known_indices
// CHECK: arith.addf {{.*}} : tensor<1000xf32>
// CHECK: arith.select {{.*}} tensor<5000xf32>
func.func @known_indices(%x: tensor<5000xf32>, %terms: tensor<1000xf32>) -> tensor<5000xf32> {
  %indices = mid.iota 7 + [1000] by [3] : tensor<1000xi64>
  %0 = mid.scatter %terms into %x[%indices]
      : (tensor<1000xf32>, tensor<5000xf32>, tensor<1000xi64>) -> tensor<5000xf32> {
  ^bb0(%old: f32, %term: f32):
    %sum = arith.addf %old, %term : f32
    mid.yield %sum : f32
  }
  return %0 : tensor<5000xf32>
}

// -----

!many = tensor<5000xi64>
!few = tensor<4xi64>
func.func @three_tensors(%x: !few, %u: !many) -> !few {
  // expected-error @+1 {{combines more than 2 tensors takes at most 4096 updates that may meet, not 5000}}
  %0:3 = mid.scatter %u, %u, %u into %x, %x, %x[%u]
      : (!many, !many, !many, !few, !few, !few, !many) -> (!few, !few, !few) {
  ^bb0(%a: i64, %b: i64, %c: i64, %d: i64, %e: i64, %f: i64):
    mid.yield %d, %a, %b : i64, i64, i64
  }
  return %0#2 : !few
}
