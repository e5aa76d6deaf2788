// A bias is added to dot products of an odd number of columns.
// RUN: tile-compile %s --tiles 4 --grid 1x4x1/1x1+dot -o %t.ipuexe
// RUN: tile-run %t.ipuexe --random-inputs --check %s

func.func @main(%x: tensor<1x32xf16>, %u: tensor<32x67xf16> {mid.parameter},
                %b: tensor<1x67xf16> {mid.parameter}, %v: tensor<67x8xf16> {mid.parameter})
    -> tensor<1x8xf16> {
  %zeros = arith.constant dense<0.0> : tensor<1x8xf16>
  %h = linalg.matmul ins(%x, %u : tensor<1x32xf16>, tensor<32x67xf16>)
      outs(%b : tensor<1x67xf16>) -> tensor<1x67xf16>
  %y = linalg.matmul ins(%h, %v : tensor<1x67xf16>, tensor<67x8xf16>)
      outs(%zeros : tensor<1x8xf16>) -> tensor<1x8xf16>
  return %y : tensor<1x8xf16>
}
