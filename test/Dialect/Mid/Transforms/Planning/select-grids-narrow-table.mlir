// A long table that is narrower than a wide strip is not padded to one.
// RUN: tile-opt %s --mid-select-grids="tiles=16 finalists=1" | FileCheck %s --implicit-check-not="pad [1, 32]"
// CHECK: mid.partial_gather

func.func @main(%table: tensor<40000x21xf32>, %first: tensor<512x1xi32>, %second: tensor<512x1xi32>)
    -> (tensor<512x21xf32>, tensor<512x21xf32>) {
  %x = mid.gather %table, %first : tensor<40000x21xf32>, tensor<512x1xi32> -> tensor<512x21xf32>
  %y = mid.gather %table, %second : tensor<40000x21xf32>, tensor<512x1xi32> -> tensor<512x21xf32>
  return %x, %y : tensor<512x21xf32>, tensor<512x21xf32>
}
