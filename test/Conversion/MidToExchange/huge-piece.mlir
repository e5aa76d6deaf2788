// RUN: tile-opt %s --convert-mid-to-exchange --verify-diagnostics

!small = tensor<4xf32, #mid.layout<[[4]], row_major, tiles [0]>>
!huge = tensor<268435456x4xf32, #mid.layout<[[268435456], [4]], row_major, tiles [0, 0]>>
func.func @main(%x: tensor<4xf32>) {
  %0 = mid.upload %x : tensor<4xf32> -> !small
  // expected-error @+1 {{puts 4294967296 bytes on one tile, far more than it holds}}
  %1 = mid.relayout %0 through <[4] to [268435456, 4] at (i, j) -> (j)> : !small -> !huge
  return
}
