// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK-DAG: #mid.layout<{{\[}}[32, 28], [2 * 16]], weight 16, tiles [1, 2], pad [16, 16] zero, copies 2 by 4>
// CHECK-DAG: #mid.layout<{{\[}}[2], [3 * 1], [5]], transposed row_major, tiles [0, [0, 7, 3], 0], first 9, spread [0, 1, 20]>
func.func private @layouts(
    tensor<60x32xf16, #mid.layout<[[32, 28], [16, 16]], weight 16, tiles [1, 2], pad [16, 16] zero, copies 2 by 4>>,
    tensor<2x3x5xi32, #mid.layout<[[2], [3 * 1], [5]], transposed row_major, tiles [0, [0, 7, 3], 0], first 9, spread [0, 1, 20]>>)

// -----

// Adjacent steps merge, unless the later one pads.
// CHECK: a = #mid.view<[4, 6] to [3, 2] at (d0, d1) -> (d1 + 1, d0 * 2) to [6]>
// CHECK-SAME: b = #mid.view<[4] to [2] at (d0) -> (d0 + 1) to [4] at (d0) -> (d0 - 1)>
// CHECK-SAME: c = #mid.view<[4, 6]>
func.func private @views() attributes {
  a = #mid.view<[4, 6] to [2, 3] at (i, j) -> (i + 1, 2 * j) to [3, 2] at (i, j) -> (j, i) to [1, 6] to [6]>,
  b = #mid.view<[4] to [2] at (i) -> (i + 1) to [4] at (i) -> (i - 1)>,
  c = #mid.view<[4, 6] to [24] to [4, 6]>}

// -----
// expected-error@+1 {{the layout's shards add up to [7], not to [8]}}
func.func private @f(tensor<8xf16, #mid.layout<[[4, 3]], row_major, tiles [1]>>)
// -----
// expected-error@+1 {{the card cannot hold elements of type 'f128'}}
func.func private @f(tensor<8xf128, #mid.layout<[[8]], row_major, tiles [0]>>)
// -----
// expected-error@+1 {{tile 1 holds two pieces}}
#a = #mid.layout<[[4, 4]], row_major, tiles [1], copies 2 by 1>
// -----
// expected-error@+1 {{the layout does not fit on 1472 tiles}}
#a = #mid.layout<[[4, 4]], row_major, tiles [1], first 1471>
// -----
// expected-error@+1 {{the storage order needs dimension 1 padded to a multiple of 16}}
#a = #mid.layout<[[4], [20]], left 16, tiles [0, 0]>
// -----
// expected-error@+1 {{this storage order needs at least two dimensions}}
#a = #mid.layout<[[4]], left 16, tiles [0]>
// -----
// expected-error@+1 {{the grain must be positive}}
#a = #mid.layout<[[4], [4]], left 0, tiles [0, 0]>
// -----
// expected-error@+1 {{dimension 0 has an empty shard}}
#a = #mid.layout<[[4, 0]], row_major, tiles [1]>
// -----
// expected-error@+1 {{dimension 0 has 2 shards but 1 tile offsets}}
#a = #mid.layout<[[4, 4]], row_major, tiles [[1]]>
// -----
// expected-error@+1 {{a shard needs at least one replica}}
#a = #mid.layout<[[4]], row_major, tiles [0], copies 0 by 1>
// -----
// expected-error@+1 {{a shard has more than 1073741824 elements}}
#a = #mid.layout<[[4000000], [4000000]], row_major, tiles [0, 0]>
// -----
// expected-error@+1 {{expected a number from 0 to 1472, got 9999999999}}
#a = #mid.layout<[[9999999999 * 4]], row_major, tiles [1]>
// -----
// expected-error@+1 {{expected 'row_major', 'left' or 'weight'}}
#a = #mid.layout<[[4]], diagonal, tiles [1]>
// -----
// expected-error@+1 {{expected a linear map}}
#a = #mid.view<[4] to [8] at (i) -> (i floordiv 2)>
// -----
// expected-error@+1 {{step 0 does not apply to a tensor of shape [4]}}
#a = #mid.view<[4] to [5]>
// -----
// expected-error@+1 {{each shape of a view needs from 1 to 1099511627776 elements}}
#a = #mid.view<[4294967296, 4294967296] to [4294967296, 4294967296, 1]>
// -----
// expected-error@+1 {{each shape of a view needs from 1 to}}
#a = #mid.view<[-2, -2] to [4]>
// -----
// expected-error@+1 {{step 0 reaches an index beyond 1099511627776}}
#a = #mid.view<[4] to [8] at (i) -> (i * 4611686018427387904)>
// -----
// expected-error@+1 {{expected '<' in tensor type}}
!a = tensor<8xtensor, #mid.layout<[[8]], row_major, tiles [0]>>
// -----
// expected-error@+1 {{mid.tiles must be an i64 from 1 to 1472}}
module attributes {mid.tiles = 1473} {}
// -----
// expected-error@+1 {{mid.notes must be an array of strings}}
module attributes {mid.notes = [1]} {}
// -----
// expected-error@+1 {{mid.plan must be a #mid.plan whose grids are strings}}
func.func private @f() attributes {mid.plan = #mid.plan<rank = 0, cycles = 0, grids = [1]>}
// -----
// expected-error@+1 {{mid.parameter must have no value}}
func.func private @f(tensor<4xf16> {mid.parameter = false})
// -----
// expected-error@+1 {{mid.index_bound must be a positive i64}}
func.func private @f(tensor<4xi32> {mid.index_bound = 0})
// -----
// expected-error@+1 {{mid.paramter is not an attribute of the mid dialect}}
func.func private @f(tensor<4xf16> {mid.paramter})
