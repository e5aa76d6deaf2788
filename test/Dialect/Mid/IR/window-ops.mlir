// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK-LABEL: @windows
func.func @windows(%x: tensor<2x8x8x16xf16>, %w: tensor<3x3x8x32xf16>, %d: tensor<3x3x16xf16>,
                   %pixels: tensor<1x4x14x16xf16>, %terms: tensor<1x48x32xf16>, %boxes: tensor<2x2x6x16xf16>) {
  // CHECK: mid.conv %arg0, %arg1 outputs [4, 6] strides [2, 1] dilations [1, 2] padding [1, 1] fp8_scale -4 :
  %0 = mid.conv %x, %w outputs [4, 6] strides [2, 1] dilations [1, 2] padding [1, 1] fp8_scale -4
      : tensor<2x8x8x16xf16>, tensor<3x3x8x32xf16> -> tensor<48x32xf16>
  // CHECK: mid.pool maximum %arg0 taps [3, 3] strides [2, 2] dilations [1, 1] padding [1, 1] {finite} :
  %1 = mid.pool maximum %x taps [3, 3] strides [2, 2] dilations [1, 1] padding [1, 1] {finite}
      : tensor<2x8x8x16xf16> -> tensor<2x4x4x16xf16>
  // CHECK: mid.pool %arg0, %arg2 taps [3, 3] strides [1, 1] dilations [1, 1] padding [-1, 0] :
  %2 = mid.pool %x, %d taps [3, 3] strides [1, 1] dilations [1, 1] padding [-1, 0]
      : tensor<2x8x8x16xf16>, tensor<3x3x16xf16> -> tensor<2x5x6x16xf32>
  // CHECK: mid.partial_conv %arg3, %arg4 step 1 offsets [0, 16, 32] interleaved :
  %3 = mid.partial_conv %pixels, %terms step 1 offsets [0, 16, 32] interleaved
      : tensor<1x4x14x16xf16>, tensor<1x48x32xf16> -> tensor<1x1x48x32xf16>
  // CHECK: mid.box_pool inputs [8] maximum %arg5 taps [3] strides [1] dilations [1] padding [1] :
  %4 = mid.box_pool inputs [8] maximum %boxes taps [3] strides [1] dilations [1] padding [1]
      : tensor<2x2x6x16xf16> -> tensor<2x8x16xf16>
  return
}

// -----

func.func @no_batch(%x: tensor<8x4xf16>, %w: tensor<3x4x6xf16>) {
  // expected-error @+1 {{needs images with a batch, channels, and one dimension for each of its 1 to 3 strides}}
  %y = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [0]
      : tensor<8x4xf16>, tensor<3x4x6xf16> -> tensor<6x6xf16>
  return
}

// -----

func.func @no_stride(%x: tensor<1x8x4xf16>, %w: tensor<3x4x6xf16>) {
  // expected-error @+1 {{needs a number for each axis in every list, below 2^30, and positive unless it is padding}}
  %y = mid.conv %x, %w outputs [6] strides [0] dilations [1] padding [0]
      : tensor<1x8x4xf16>, tensor<3x4x6xf16> -> tensor<6x6xf16>
  return
}

// -----

func.func @uneven_groups(%x: tensor<1x8x4xf16>, %w: tensor<3x1x6xf16>) {
  // expected-error @+1 {{needs weights whose groups share out its channels and its columns}}
  %y = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [0]
      : tensor<1x8x4xf16>, tensor<3x1x6xf16> -> tensor<6x6xf16>
  return
}

// -----

func.func @long_window(%x: tensor<1x8x4xf16>, %w: tensor<1025x4x6xf16>) {
  // expected-error @+1 {{may have at most 1024 taps, and 2^40 elements in its padded input}}
  %y = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [0]
      : tensor<1x8x4xf16>, tensor<1025x4x6xf16> -> tensor<6x6xf16>
  return
}

// -----

func.func @images_for_rows(%x: tensor<1x8x4xf16>, %w: tensor<3x4x6xf16>) {
  // expected-error @+1 {{must have a result of shape [6, 6]}}
  %y = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [0]
      : tensor<1x8x4xf16>, tensor<3x4x6xf16> -> tensor<1x6x6xf16>
  return
}

// -----

func.func @two_types(%x: tensor<1x8x4xf16>, %w: tensor<3x4x6xf32>) {
  // expected-error @+1 {{must sum operands of one type in that, or in F32}}
  %y = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [0]
      : tensor<1x8x4xf16>, tensor<3x4x6xf32> -> tensor<6x6xf16>
  return
}

// -----

func.func @wide_fp8(%x: tensor<1x8x4xf16>, %w: tensor<3x4x6xf16>) {
  // expected-error @+1 {{needs F16 for an fp8_scale, which is from -16 to 15}}
  %y = mid.conv %x, %w outputs [6] strides [1] dilations [1] padding [0] fp8_scale 0
      : tensor<1x8x4xf16>, tensor<3x4x6xf16> -> tensor<6x6xf32>
  return
}

// -----

func.func @no_stretches(%x: tensor<8x16xf16>, %w: tensor<1x16x16xf16>) {
  // expected-error @+1 {{must take tensors of ranks 4 and 3 to one of rank 4}}
  %y = mid.partial_conv %x, %w step 1 offsets [0]
      : tensor<8x16xf16>, tensor<1x16x16xf16> -> tensor<1x1x6x16xf16>
  return
}

// -----

func.func @no_offsets(%x: tensor<1x1x8x16xf16>, %w: tensor<1x16x16xf16>) {
  // expected-error @+1 {{needs from 1 to 2048 offsets, and numbers below 2^30}}
  %y = mid.partial_conv %x, %w step 1 offsets []
      : tensor<1x1x8x16xf16>, tensor<1x16x16xf16> -> tensor<1x1x6x16xf16>
  return
}

// -----

func.func @scaled_halves(%x: tensor<1x1x8x16xf16>, %w: tensor<1x16x16xf16>) {
  // expected-error @+1 {{must sum F16 or scaled FP8 in F16, or F16 or F32 in F32}}
  %y = mid.partial_conv %x, %w step 1 offsets [0] fp8_scale 0
      : tensor<1x1x8x16xf16>, tensor<1x16x16xf16> -> tensor<1x1x6x16xf16>
  return
}

// -----

func.func @other_channels(%x: tensor<1x8x4xf16>) {
  // expected-error @+1 {{must keep the batch and the channels}}
  %y = mid.pool %x taps [3] strides [1] dilations [1] padding [0]
      : tensor<1x8x4xf16> -> tensor<1x6x2xf32>
  return
}

// -----

func.func @weighted_maximum(%x: tensor<1x8x4xf16>, %w: tensor<3x4xf16>) {
  // expected-error @+1 {{takes weights only for a sum, and of shape [3, 4]}}
  %y = mid.pool maximum %x, %w taps [3] strides [1] dilations [1] padding [0]
      : tensor<1x8x4xf16>, tensor<3x4xf16> -> tensor<1x6x4xf16>
  return
}

// -----

func.func @narrow_sum(%x: tensor<1x8x4xf16>) {
  // expected-error @+1 {{must give a sum in F32, a maximum in its input's type, and a weighted sum in either}}
  %y = mid.pool %x taps [3] strides [1] dilations [1] padding [0]
      : tensor<1x8x4xf16> -> tensor<1x6x4xf16>
  return
}

// -----

func.func @empty_maximum(%x: tensor<1x8x4xf16>) {
  // expected-error @+1 {{may have a window with no tap inside the input}}
  %y = mid.pool maximum %x taps [3] strides [1] dilations [1] padding [0]
      : tensor<1x8x4xf16> -> tensor<1x9x4xf16>
  return
}
