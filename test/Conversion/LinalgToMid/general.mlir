// RUN: tile-opt %s --split-input-file --convert-linalg-to-mid --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[ROW:.*]] = mid.view %arg1 <[8] to [1, 8]>
// CHECK-NEXT: mid.map %arg0, %[[ROW]] : tensor<4x8xf32>, tensor<1x8xf32> -> tensor<4x8xf32>
// CHECK: arith.mulf
// CHECK: arith.constant 3.000000e+00
// CHECK: arith.maximumf
// CHECK: } loc("floor")
// CHECK-NEXT: return
func.func @chain(%x: tensor<4x8xf32>, %row: tensor<8xf32>) -> tensor<4x8xf32> {
  %three = arith.constant dense<3.0> : tensor<4x8xf32>
  %rows = linalg.broadcast ins(%row : tensor<8xf32>) outs(%x : tensor<4x8xf32>) dimensions = [0]
  %0 = linalg.mul ins(%x, %rows : tensor<4x8xf32>, tensor<4x8xf32>) outs(%x : tensor<4x8xf32>) -> tensor<4x8xf32>
  %1 = linalg.max ins(%0, %three : tensor<4x8xf32>, tensor<4x8xf32>) outs(%x : tensor<4x8xf32>) -> tensor<4x8xf32> loc("floor")
  return %1 : tensor<4x8xf32>
}

// -----

// CHECK-LABEL: @embedding
// CHECK-SAME: %arg0: tensor<3xi32> {mid.index_bound = 100 : i64, mid.name = "tokens"}
// CHECK: mid.gather %arg1, %{{.*}} : tensor<100x8xf32>, tensor<3x1xi32> -> tensor<3x8xf32>
func.func @embedding(%tokens: tensor<3xi32> {mid.name = "tokens", other.note}, %table: tensor<100x8xf32>) -> tensor<3x8xf32> {
  %y = tensor.generate {
  ^bb0(%i: index, %j: index):
    %token = tensor.extract %tokens[%i] : tensor<3xi32>
    %row = arith.index_cast %token : i32 to index
    %element = tensor.extract %table[%row, %j] : tensor<100x8xf32>
    tensor.yield %element : f32
  } : tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}

// -----

// CHECK-LABEL: @argmax
// CHECK-NEXT: mid.reduce [8] from [0 : i32, 0xFF800000 : f32] %arg0 : tensor<4x8xf32> -> tensor<4x1xi32>
// CHECK: mid.index 1
func.func @argmax(%x: tensor<4x8xf32>) -> tensor<4xi32> {
  %zero = arith.constant dense<0> : tensor<4xi32>
  %lowest = arith.constant dense<0xFF800000> : tensor<4xf32>
  %y:2 = linalg.reduce ins(%x, %x : tensor<4x8xf32>, tensor<4x8xf32>)
                       outs(%lowest, %zero : tensor<4xf32>, tensor<4xi32>) dimensions = [1]
    (%a: f32, %unused: f32, %best: f32, %at: i32) {
      %i = linalg.index 1 : index
      %here = arith.index_cast %i : index to i32
      %better = arith.cmpf ogt, %a, %best : f32
      %0 = arith.select %better, %a, %best : f32
      %1 = arith.select %better, %here, %at : i32
      linalg.yield %0, %1 : f32, i32
    }
  return %y#1 : tensor<4xi32>
}

// -----

// CHECK: mid.notes = ["bf16 is computed in F32"]
// CHECK-LABEL: @widened
// CHECK: mid.cast %arg0 : tensor<4x8xbf16> -> tensor<4x8xf32>
// CHECK: math.exp %{{.*}} : f32
// CHECK: mid.cast %{{.*}} : tensor<4x8xf32> -> tensor<4x8xbf16>
func.func @widened(%x: tensor<4x8xbf16>) -> tensor<4x8xbf16> {
  %y = tosa.exp %x : (tensor<4x8xbf16>) -> tensor<4x8xbf16>
  return %y : tensor<4x8xbf16>
}

// -----

// Elided constants are numbered as they are written, whether used or not.
// CHECK-LABEL: @constants
// CHECK-DAG: mid.constant "const0" : tensor<2xf16>
// CHECK-DAG: mid.constant "const2" : tensor<2xf16>
// CHECK-DAG: mid.constant "const3" = dense<[1.000000e+00, 2.000000e+00]>
// CHECK-DAG: mid.constant "held" = dense_resource<held>
// CHECK-DAG: mid.constant "missing" : tensor<2xf16>
!pair = tensor<2xf16>
func.func @constants() -> (!pair, !pair, !pair, !pair, !pair) {
  %dense = arith.constant dense<[1.0, 2.0]> : !pair
  %a = arith.constant dense_resource<__elided__> : !pair
  %unused = arith.constant dense_resource<__elided__> : !pair
  %b = arith.constant dense_resource<__elided__> : !pair
  %held = arith.constant dense_resource<held> : !pair
  %missing = arith.constant dense_resource<missing> : !pair
  return %a, %b, %dense, %held, %missing : !pair, !pair, !pair, !pair, !pair
}
{-# dialect_resources: { builtin: { held: "0x02000000003C0040" } } #-}

// -----

// Zeros between the inserted elements are more than padding gives.
// CHECK-LABEL: @interleaved
// CHECK: arith.select
func.func @interleaved(%x: tensor<2xf32>) -> tensor<8xf32> {
  %zero = arith.constant dense<0.0> : tensor<8xf32>
  %y = tensor.insert_slice %x into %zero[0] [2] [2] : tensor<2xf32> into tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// CHECK-LABEL: @tiled
// CHECK-NEXT: mid.view %arg0 <[4] to [3, 4] at (d0, d1) -> (d1) to [12]>
func.func @tiled(%x: tensor<4xf32>) -> tensor<12xf32> {
  %multiples = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
  %y = tosa.tile %x, %multiples : (tensor<4xf32>, !tosa.shape<1>) -> tensor<12xf32>
  return %y : tensor<12xf32>
}
