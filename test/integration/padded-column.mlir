// GELU pads a single column to four, which the map that follows must step over.
// RUN: tile-compile %s -o %t.ipuexe --tiles 1
// RUN: tile-run %t.ipuexe --random-inputs --check %s

!t = tensor<20x1xf16>
func.func @main(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %sum = linalg.add ins(%x, %x : !t, !t) outs(%empty : !t) -> !t
  %y = linalg.mul ins(%sum, %x : !t, !t) outs(%empty : !t) -> !t
  %z = linalg.add ins(%y, %x : !t, !t) outs(%empty : !t) -> !t
  %gelu = linalg.map ins(%z : !t) outs(%empty : !t) (%v: f16, %unused: f16) {
    %half = arith.constant 0.5 : f16
    %one = arith.constant 1.0 : f16
    %scale = arith.constant 0.707106781 : f16
    %0 = arith.mulf %v, %scale : f16
    %1 = math.erf %0 : f16
    %2 = arith.addf %1, %one : f16
    %3 = arith.mulf %v, %half : f16
    %4 = arith.mulf %2, %3 : f16
    linalg.yield %4 : f16
  }
  %result = linalg.mul ins(%gelu, %x : !t, !t) outs(%empty : !t) -> !t
  return %result : !t
}
