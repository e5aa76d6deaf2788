// Every kind of product.

!rows = tensor<32x64xf16>
!row = tensor<1x64xf16>
!w = tensor<64x64xf16>
!scores = tensor<32x32xf16>
!cache = tensor<16x64xf16>

ml_program.global private mutable @cache(dense<0.0> : !cache) : !cache

// Three GEMMs that can run as one, and the attention of their results.
func.func @attend(%x: !rows {mid.name = "x"}, %wq: !w {mid.name = "wq", mid.parameter},
                  %wk: !w {mid.name = "wk", mid.parameter},
                  %wv: !w {mid.name = "wv", mid.parameter}) -> !rows {
  %zeros = arith.constant dense<0.0> : !rows
  %q = linalg.matmul ins(%x, %wq : !rows, !w) outs(%zeros : !rows) -> !rows loc("q.py":1:1)
  %k = linalg.matmul ins(%x, %wk : !rows, !w) outs(%zeros : !rows) -> !rows loc("k.py":1:1)
  %v = linalg.matmul ins(%x, %wv : !rows, !w) outs(%zeros : !rows) -> !rows loc("v.py":1:1)
  %empty = tensor.empty() : tensor<64x32xf16>
  %keys = linalg.transpose ins(%k : !rows) outs(%empty : tensor<64x32xf16>) permutation = [1, 0]
  %none = arith.constant dense<0.0> : !scores
  %s = linalg.matmul ins(%q, %keys : !rows, tensor<64x32xf16>) outs(%none : !scores) -> !scores
  %p = linalg.softmax dimension(1) ins(%s : !scores) outs(%none : !scores) -> !scores
  %y = linalg.matmul ins(%p, %v : !scores, !rows) outs(%zeros : !rows) -> !rows
  return %y : !rows
}

// Dot products with weights that stay where they are, in a loop that depends on data.
func.func @step(%token: !row {mid.name = "token"}, %trips: tensor<i32> {mid.name = "trips"},
                %wo: !w {mid.name = "wo", mid.parameter}) -> !row {
  %zeros = arith.constant dense<0.0> : !row
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %end = tensor.extract %trips[] : tensor<i32>
  %y = scf.for %i = %c0 to %end step %c1 iter_args(%h = %token) -> !row : i32 {
    %next = linalg.matmul ins(%h, %wo : !row, !w) outs(%zeros : !row) -> !row loc("o.py":1:1)
    scf.yield %next : !row
  }
  %old = ml_program.global_load @cache : !cache
  %new = tensor.insert_slice %y into %old[3, 0] [1, 64] [1, 1] : !row into !cache
  ml_program.global_store @cache = %new : !cache
  return %y : !row
}

func.func @convolve(%image: tensor<1x8x8x16xf16> {mid.name = "image"},
                    %filter: tensor<3x3x16x16xf16> {mid.name = "filter", mid.parameter})
    -> tensor<1x6x6x16xf16> {
  %zeros = arith.constant dense<0.0> : tensor<1x6x6x16xf16>
  %y = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : tensor<1x8x8x16xf16>, tensor<3x3x16x16xf16>)
      outs(%zeros : tensor<1x6x6x16xf16>) -> tensor<1x6x6x16xf16> loc("conv.py":1:1)
  %half = arith.constant dense<0.5> : tensor<1x6x6x16xf16>
  %z = arith.addf %y, %half : tensor<1x6x6x16xf16> loc("shift.py":1:1)
  return %z : tensor<1x6x6x16xf16>
}

// No grid on four tiles has room for this one whole.
func.func @split(%x: tensor<384x768xf16> {mid.name = "x"},
                 %large: tensor<768x384xf16> {mid.name = "large", mid.parameter})
    -> tensor<384x384xf16> {
  %zeros = arith.constant dense<0.0> : tensor<384x384xf16>
  %y = linalg.matmul ins(%x, %large : tensor<384x768xf16>, tensor<768x384xf16>)
      outs(%zeros : tensor<384x384xf16>) -> tensor<384x384xf16> loc("split.py":1:1)
  return %y : tensor<384x384xf16>
}
