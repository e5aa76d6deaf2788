// 2 x w, plus `count` in the rows that are `kept`.
func.func @main(%x: tensor<4x16xf32> {mid.name = "x"},
                %kept: tensor<4xi1> {mid.name = "kept"},
                %count: tensor<i32> {mid.name = "count"},
                %w: tensor<16x8xf32> {mid.parameter, mid.name = "w"}) -> tensor<4x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<4x8xf32>
  %scale = arith.constant dense_resource<scale> : tensor<8xf32>
  %product = linalg.matmul ins(%x, %w : tensor<4x16xf32>, tensor<16x8xf32>)
                           outs(%zero : tensor<4x8xf32>) -> tensor<4x8xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>,
                       affine_map<(i, j) -> (i)>, affine_map<(i, j) -> ()>,
                       affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%product, %scale, %kept, %count
          : tensor<4x8xf32>, tensor<8xf32>, tensor<4xi1>, tensor<i32>)
      outs(%zero : tensor<4x8xf32>) {
  ^bb0(%p: f32, %s: f32, %keep: i1, %n: i32, %out: f32):
    %scaled = arith.mulf %p, %s : f32
    %bias = arith.sitofp %n : i32 to f32
    %sum = arith.addf %scaled, %bias : f32
    %chosen = arith.select %keep, %sum, %scaled : f32
    linalg.yield %chosen : f32
  } -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// Eight times 2.0, aligned to 64 bytes.
{-# dialect_resources: {builtin: {
  scale: "0x400000000000004000000040000000400000004000000040000000400000004000000040"
}} #-}
