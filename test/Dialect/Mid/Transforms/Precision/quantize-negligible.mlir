// RUN: tile-opt %s --mid-quantize=scale=0 | FileCheck %s

!x = tensor<1000x64xf16>
!w = tensor<64x64xf16>
!row = tensor<1x64xf16>

func.func @main(%x: !x, %row: !row, %layers: tensor<30x64x64xf16> {mid.parameter}, %small: !w {mid.parameter},
                %large: tensor<64x128xf16> {mid.parameter}) -> (!x, !row, tensor<1x128xf16>) {
  %y = mid.repeat 30 carried(%h = %x : !x) iterated(%w = %layers : tensor<30x64x64xf16>) {
    // CHECK: mid.gemm {{.*}} fp8_scale 0 :
    %next = mid.gemm %h, %w : !x, !w -> !x
    mid.yield %next : !x
  }
  // This one would save next to nothing.
  // CHECK: mid.gemm %arg1, %arg3 :
  %head = mid.gemm %row, %small : !row, !w -> !row
  // This one would save memory.
  // CHECK: mid.gemm %arg1, %arg4 fp8_scale 0 :
  %wide = mid.gemm %row, %large : !row, tensor<64x128xf16> -> tensor<1x128xf16>
  return %y, %head, %wide : !x, !row, tensor<1x128xf16>
}
