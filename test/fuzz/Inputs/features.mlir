// Small models that fill the parts of a package which models.mlir leaves empty.

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!x = tensor<4x8xf32>
!w = tensor<8x8xf32>

ml_program.global private mutable @sum(dense<0.5> : !x) : !x

// A recipe with each kind of step.
func.func @recipe(%x: !x, %small: tensor<2x8xf32> {mid.parameter}, %mix: tensor<2x6xf32> {mid.parameter},
                  %rows: tensor<4xi64> {mid.parameter}) -> !x {
  %zeros = arith.constant dense<0.0> : tensor<6x8xf32>
  %empty = tensor.empty() : tensor<6x2xf32>
  %turned = linalg.transpose ins(%mix : tensor<2x6xf32>) outs(%empty : tensor<6x2xf32>) permutation = [1, 0]
  %table = linalg.matmul ins(%turned, %small : tensor<6x2xf32>, tensor<2x8xf32>)
      outs(%zeros : tensor<6x8xf32>) -> tensor<6x8xf32>
  %bent = math.tanh %table : tensor<6x8xf32>
  %y = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%rows : tensor<4xi64>) outs(%x : !x) {
  ^bb0(%row: i64, %a: f32):
    %i = arith.index_cast %row : i64 to index
    %j = linalg.index 1 : index
    %entry = tensor.extract %bent[%i, %j] : tensor<6x8xf32>
    %sum = arith.addf %a, %entry : f32
    linalg.yield %sum : f32
  } -> !x
  return %y : !x
}

// Two layers, for two cards, with an elided constant and a result from each.
func.func @layers(%x: !x, %unused: tensor<3xf32>, %w: !w {mid.parameter}) -> (!x, !x) {
  %v = arith.constant dense_resource<v> : !w
  %zeros = arith.constant dense<0.0> : !x
  %h = linalg.matmul ins(%x, %v : !x, !w) outs(%zeros : !x) -> !x
  %y = linalg.matmul ins(%h, %w : !x, !w) outs(%x : !x) -> !x
  return %h, %y : !x, !x
}

func.func @add(%x: !x) -> !x {
  %old = ml_program.global_load @sum : !x
  %new = arith.addf %old, %x : !x
  ml_program.global_store @sum = %new : !x
  return %old : !x
}

// A batch, and a division that may fault.
func.func @divide(%n: tensor<4x3xi32>) -> (tensor<4x3xi32>, tensor<4x3xi1>) {
  %hundreds = arith.constant dense<100> : tensor<4x3xi32>
  %divisors = arith.addi %n, %hundreds : tensor<4x3xi32>
  %share = arith.divsi %hundreds, %divisors : tensor<4x3xi32>
  %less = arith.cmpi slt, %share, %n : tensor<4x3xi32>
  return %share, %less : tensor<4x3xi32>, tensor<4x3xi1>
}
