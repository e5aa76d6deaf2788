// RUN: tile-opt %s --split-input-file --convert-linalg-to-mid="narrow tiles=1" | FileCheck %s

// The model's padding becomes the op's, and the channels stay last up to the result.
// CHECK-LABEL: @channels_first
// CHECK: %[[X:.*]] = mid.view %{{.*}} <[2, 4, 6, 6] to [2, 6, 6, 4] at (d0, d1, d2, d3) -> (d0, d3, d1, d2)>
// CHECK: %[[CONV:.*]] = mid.conv %[[X]], %{{.*}} outputs [6, 6] strides [1, 1] dilations [1, 1] padding [1, 1] : tensor<2x6x6x4xf16>, tensor<3x3x4x8xf16> -> tensor<72x8xf16>
// CHECK: %[[RELU:.*]] = mid.map %[[CONV]] : tensor<72x8xf16> -> tensor<72x8xf16>
// CHECK: %[[IMAGES:.*]] = mid.view %[[RELU]] <[72, 8] to [2, 6, 6, 8]>
// CHECK: mid.pool maximum %[[IMAGES]] taps [3, 3] strides [2, 2] dilations [1, 1] padding [1, 1] : tensor<2x6x6x8xf16> -> tensor<2x3x3x8xf16>
func.func @channels_first(%x: tensor<2x4x6x6xf32>, %w: tensor<8x4x3x3xf32>) -> tensor<2x8x3x3xf32> {
  %nothing = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %nothing : f32
  } : tensor<2x4x6x6xf32> to tensor<2x4x8x8xf32>
  %zero = arith.constant dense<0.0> : tensor<2x8x6x6xf32>
  %conv = linalg.conv_2d_nchw_fchw ins(%padded, %w : tensor<2x4x8x8xf32>, tensor<8x4x3x3xf32>)
      outs(%zero : tensor<2x8x6x6xf32>) -> tensor<2x8x6x6xf32>
  %relu = arith.maximumf %conv, %zero : tensor<2x8x6x6xf32>
  %framed = tensor.pad %relu low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %lowest : f32
  } : tensor<2x8x6x6xf32> to tensor<2x8x8x8xf32>
  %taps = tensor.empty() : tensor<3x3xf32>
  %start = arith.constant dense<0xFF800000> : tensor<2x8x3x3xf32>
  %y = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
      ins(%framed, %taps : tensor<2x8x8x8xf32>, tensor<3x3xf32>) outs(%start : tensor<2x8x3x3xf32>) -> tensor<2x8x3x3xf32>
  return %y : tensor<2x8x3x3xf32>
}

// -----

// CHECK-LABEL: @other_padding
// CHECK: mid.conv {{.*}} padding [0] : tensor<1x8x16xf16>
func.func @other_padding(%x: tensor<1x6x16xf16>, %w: tensor<3x16x4xf16>) -> tensor<1x6x4xf16> {
  %one = arith.constant 1.0 : f16
  %padded = tensor.pad %x low[0, 1, 0] high[0, 1, 0] {
  ^bb0(%n: index, %i: index, %c: index):
    tensor.yield %one : f16
  } : tensor<1x6x16xf16> to tensor<1x8x16xf16>
  %zero = arith.constant dense<0.0> : tensor<1x6x4xf16>
  %y = linalg.conv_1d_nwc_wcf ins(%padded, %w : tensor<1x8x16xf16>, tensor<3x16x4xf16>)
      outs(%zero : tensor<1x6x4xf16>) -> tensor<1x6x4xf16>
  return %y : tensor<1x6x4xf16>
}

// -----

// CHECK-LABEL: @groups_in_a_generic
// CHECK: mid.conv {{.*}} outputs [3] strides [2] dilations [3] padding [0] : tensor<1x8x6xf16>, tensor<2x3x10xf16> -> tensor<3x10xf16>
func.func @groups_in_a_generic(%x: tensor<8x2x3xf16>, %w: tensor<2x5x3x2xf16>) -> tensor<3x2x5xf16> {
  %zero = arith.constant dense<0.0> : tensor<3x2x5xf16>
  %y = linalg.generic {
      indexing_maps = [affine_map<(o, g, f, c, k) -> (2 * o + 3 * k, g, c)>,
                       affine_map<(o, g, f, c, k) -> (g, f, c, k)>, affine_map<(o, g, f, c, k) -> (o, g, f)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : tensor<8x2x3xf16>, tensor<2x5x3x2xf16>) outs(%zero : tensor<3x2x5xf16>) {
  ^bb0(%pixel: f16, %weight: f16, %sum: f16):
    %product = arith.mulf %weight, %pixel : f16
    %next = arith.addf %sum, %product : f16
    linalg.yield %next : f16
  } -> tensor<3x2x5xf16>
  return %y : tensor<3x2x5xf16>
}

// -----

// No zero between the pixels is multiplied: the two phases of the result become columns.
// CHECK-LABEL: @transposed
// CHECK: mid.conv %arg0, {{.*}} strides [1] {{.*}} : tensor<1x5x16xf16>, tensor<2x16x6xf16>
func.func @transposed(%x: tensor<1x5x16xf16>, %w: tensor<4x16x3xf16>) -> tensor<1x12x3xf16> {
  %zeros = arith.constant dense<0.0> : tensor<1x15x16xf16>
  %spread = tensor.insert_slice %x into %zeros[0, 3, 0] [1, 5, 16] [1, 2, 1] : tensor<1x5x16xf16> into tensor<1x15x16xf16>
  %zero = arith.constant dense<0.0> : tensor<1x12x3xf16>
  %y = linalg.conv_1d_nwc_wcf ins(%spread, %w : tensor<1x15x16xf16>, tensor<4x16x3xf16>)
      outs(%zero : tensor<1x12x3xf16>) -> tensor<1x12x3xf16>
  return %y : tensor<1x12x3xf16>
}

// -----

// CHECK-LABEL: @large_window
// CHECK: mid.pool {{.*}} taps [5, 1]
// CHECK: mid.pool {{.*}} taps [1, 5]
func.func @large_window(%x: tensor<1x9x9x4xf32>) -> tensor<1x5x5x4xf32> {
  %taps = tensor.empty() : tensor<5x5xf32>
  %zero = arith.constant dense<0.0> : tensor<1x5x5x4xf32>
  %y = linalg.pooling_nhwc_sum ins(%x, %taps : tensor<1x9x9x4xf32>, tensor<5x5xf32>)
      outs(%zero : tensor<1x5x5x4xf32>) -> tensor<1x5x5x4xf32>
  return %y : tensor<1x5x5x4xf32>
}

// -----

// CHECK-LABEL: @integers
// CHECK-NOT: mid.conv
// CHECK: mid.reduce
func.func @integers(%x: tensor<1x8x2xi32>, %w: tensor<3x2x4xi32>) -> tensor<1x6x4xi32> {
  %zero = arith.constant dense<0> : tensor<1x6x4xi32>
  %y = linalg.conv_1d_nwc_wcf ins(%x, %w : tensor<1x8x2xi32>, tensor<3x2x4xi32>)
      outs(%zero : tensor<1x6x4xi32>) -> tensor<1x6x4xi32>
  return %y : tensor<1x6x4xi32>
}

// -----

// Even the condition that joins the parts has the channels last.
// CHECK-LABEL: @joined
// CHECK: mid.conv
// CHECK: mid.map %{{.*}}, %{{.*}} : tensor<30x32xf16>, tensor<30x32xf16> -> tensor<30x32xf16>
// CHECK: mid.index 1
// CHECK: mid.conv
func.func @joined(%x: tensor<1x16x32xf16>, %w: tensor<16x16x3xf16>, %v: tensor<16x32x3xf16>) -> tensor<1x16x28xf16> {
  %zero = arith.constant dense<0.0> : tensor<1x16x30xf16>
  %first = linalg.conv_1d_ncw_fcw ins(%x, %w : tensor<1x16x32xf16>, tensor<16x16x3xf16>)
      outs(%zero : tensor<1x16x30xf16>) -> tensor<1x16x30xf16>
  %both = tensor.concat dim(1) %first, %first : (tensor<1x16x30xf16>, tensor<1x16x30xf16>) -> tensor<1x32x30xf16>
  %start = arith.constant dense<0.0> : tensor<1x16x28xf16>
  %y = linalg.conv_1d_ncw_fcw ins(%both, %v : tensor<1x32x30xf16>, tensor<16x32x3xf16>)
      outs(%start : tensor<1x16x28xf16>) -> tensor<1x16x28xf16>
  return %y : tensor<1x16x28xf16>
}
