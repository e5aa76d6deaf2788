// RUN: tile-opt %s --mid-select-grids --verify-diagnostics

!x = tensor<8x32xf32>
func.func @unfused(%x: !x) -> !x {
  // expected-error @+1 {{reads more than 5 tensors}}
  %y = mid.map %x, %x, %x, %x, %x, %x : !x, !x, !x, !x, !x, !x -> !x {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32, %f: f32):
    mid.yield %a : f32
  }
  return %y : !x
}
