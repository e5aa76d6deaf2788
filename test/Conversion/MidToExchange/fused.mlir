// RUN: tile-opt %s --split-input-file --verify-diagnostics --convert-mid-to-exchange | FileCheck %s

!parts = tensor<2x8x32xf16, #mid.layout<[[1, 1], [8], [32]], left 16, tiles [1, 0, 0], pad [1, 1, 16] undefined>>
!y = tensor<8x32xf16, #mid.layout<[[4, 4], [32]], left 16, tiles [1, 0], pad [1, 16] undefined>>
!narrow = tensor<8x32xf8E4M3FNUZ, #mid.layout<[[4, 4], [32]], left 16, tiles [1, 0], pad [1, 16] undefined>>

// The addend is one more term, so the sum is rounded once. FP8 then saturates
// before F16 does, and no check is left.
// CHECK-LABEL: worker.kernel @reduce_add_cast_f16_f8_0
// CHECK-NOT:     checks
// CHECK-COUNT-3: arith.addf {{.*}} : f32
// CHECK-NEXT:    arith.truncf
// CHECK:         arith.scaling_truncf
// CHECK-LABEL: func @sum
// CHECK:         exchange.phase "reduce"
// An owner reads its own slice where that lies, although in two panels.
// CHECK-NOT:     @copy
// CHECK:         tiles 1: @reduce_add_cast_f16_f8_0(%{{.*}} size 128, %{{.*}} size 256, %{{.*}} + 128 size 384, %{{.*}} size 256)
// CHECK:         } uses ["arg0", "arg1"]
func.func @sum(%a: tensor<2x8x32xf16>, %b: tensor<8x32xf16>) {
  %parts = mid.upload %a : tensor<2x8x32xf16> -> !parts
  %x = mid.upload %b : tensor<8x32xf16> -> !y
  %y = mid.fused -> !narrow {
    %0 = mid.reduce_scatter %parts : !parts -> !y
    %1 = mid.add %x, %0 {finite} : !y, !y -> !y
    %2 = mid.quantize %1 fp8_scale -4 : !y -> !narrow
    mid.yield %2 : !narrow
  }
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>

// The GELU's harmless overflows would fail the add's check.
func.func @checks(%a: tensor<8xf16>) {
  %x = mid.upload %a : tensor<8xf16> -> !a
  // expected-error@+1 {{has ops that cannot share a kernel}}
  %y = mid.fused -> !a {
    %0 = mid.gelu %x : !a -> !a
    %1 = mid.add %0, %x {finite} : !a, !a -> !a
    mid.yield %1 : !a
  }
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>

func.func @move(%a: tensor<8xf16>) {
  %x = mid.upload %a : tensor<8xf16> -> !a
  %y = mid.fused -> !a {
    %0 = mid.gelu %x : !a -> !a
    // expected-error@+1 {{cannot be fused at this place in a chain}}
    %1 = mid.relayout %0 : !a -> !a
    mid.yield %1 : !a
  }
  return
}

// -----

!a = tensor<8xf16, #mid.layout<[[8]], row_major, tiles [0]>>
!b = tensor<8xf16, #mid.layout<[[4, 4]], row_major, tiles [1]>>

func.func @layouts(%a: tensor<8xf16>) {
  %x = mid.upload %a : tensor<8xf16> -> !a
  %y = mid.fused -> !b {
    %0 = mid.gelu %x : !a -> !a
    // expected-error@+1 {{has layouts that do not suit its kernel}}
    %1 = mid.gelu %0 : !a -> !b
    mid.yield %1 : !b
  }
  return
}
