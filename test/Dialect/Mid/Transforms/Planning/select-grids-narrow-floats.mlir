// The card holds, casts and gathers floats that it cannot compute with.

// RUN: tile-opt %s --mid-select-grids=tiles=4 | FileCheck %s

// CHECK: mid.map {{.*}} -> tensor<50x3xbf16, #
// CHECK: mid.cast {{.*}} -> tensor<50x3xf8E4M3FNUZ, #
// CHECK-DAG: mid.partial_gather {{.*}}xbf16, #
// CHECK-DAG: mid.partial_gather {{.*}}xf8E4M3FNUZ, #
func.func @stored(%table: tensor<50x3xf32>, %ids: tensor<9x1xi32>)
    -> (tensor<9x3xbf16>, tensor<9x3xf8E4M3FNUZ>) {
  %doubled = mid.map %table : tensor<50x3xf32> -> tensor<50x3xbf16> {
  ^bb0(%x: f32):
    %twice = arith.addf %x, %x : f32
    %rounded = arith.truncf %twice : f32 to bf16
    mid.yield %rounded : bf16
  }
  %bytes = mid.cast %doubled : tensor<50x3xbf16> -> tensor<50x3xf8E4M3FNUZ>
  %a = mid.gather %doubled, %ids : tensor<50x3xbf16>, tensor<9x1xi32> -> tensor<9x3xbf16>
  %b = mid.gather %bytes, %ids : tensor<50x3xf8E4M3FNUZ>, tensor<9x1xi32> -> tensor<9x3xf8E4M3FNUZ>
  return %a, %b : tensor<9x3xbf16>, tensor<9x3xf8E4M3FNUZ>
}
