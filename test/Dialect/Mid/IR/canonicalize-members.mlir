// RUN: tile-opt %s --canonicalize | FileCheck %s

!x = tensor<4x8xf16>

// What a sequence only broadcasts is stored once.
// CHECK-LABEL: @broadcast
// CHECK: mid.repeat 3 carried({{[^)]*}}) iterated(%{{[a-z0-9]*}} = %{{[a-z0-9]*}} : tensor<3x1x8xf16>) {
func.func @broadcast(%x: !x, %shared: !x, %rows: tensor<3x8xf16>) -> !x {
  %a = mid.view %shared <[4, 8] to [3, 4, 8] at (n, i, j) -> (i, j)> : !x -> tensor<3x4x8xf16>
  %b = mid.view %rows <[3, 8] to [3, 4, 8] at (n, i, j) -> (n, j)> : tensor<3x8xf16> -> tensor<3x4x8xf16>
  %y = mid.repeat 3 carried(%h = %x : !x) iterated(%u = %a : tensor<3x4x8xf16>, %v = %b : tensor<3x4x8xf16>) {
    %scaled = arith.mulf %h, %u : !x
    %next = arith.addf %scaled, %v : !x
    mid.yield %next : !x
  }
  return %y : !x
}

// CHECK-LABEL: @not_imported
// CHECK: math.exp
// CHECK: math.exp
func.func @not_imported(%a: tensor<0x4xf32>, %b: tensor<?x4xf32>) -> (tensor<0x4xf32>, tensor<?x4xf32>) {
  %x = math.exp %a : tensor<0x4xf32>
  %y = math.exp %b : tensor<?x4xf32>
  return %x, %y : tensor<0x4xf32>, tensor<?x4xf32>
}
