// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "import numpy as np; r = np.random.default_rng(0); \
// RUN:   np.savez('sample', x=r.normal(size=(2, 20, 32)), w=r.normal(size=(3, 16, 8)), offset=np.full((1, 8), 500.0))"

// The offset of 500 would hide an error of a few per cent.
// RUN: tile-opt %s --mid-calibrate=samples=sample.npz | FileCheck %s
// CHECK: 1 of 1 GEMMs are in FP8, which moves the samples' results by at most {{[2-7]\.[0-9]%}}
// CHECK: mid.conv {{.*}} fp8_scale
// RUN: tile-opt %s --mid-calibrate="samples=sample.npz tolerance=0.01" | FileCheck %s --check-prefix=TIGHT
// TIGHT: 0 of 1 GEMMs are in FP8

func.func @main(%x: tensor<2x20x32xf16> {mid.name = "x"}, %w: tensor<3x16x8xf16> {mid.parameter, mid.name = "w"},
                %offset: tensor<1x8xf16> {mid.name = "offset"}) -> tensor<2x10x8xf16> {
  %conv = mid.conv %x, %w outputs [20] strides [1] dilations [1] padding [1] : tensor<2x20x32xf16>, tensor<3x16x8xf16> -> tensor<40x8xf16>
  %sum = mid.add %conv, %offset : tensor<40x8xf16>, tensor<1x8xf16> -> tensor<40x8xf16>
  %images = mid.view %sum <[40, 8] to [2, 20, 8]> : tensor<40x8xf16> -> tensor<2x20x8xf16>
  %y = mid.pool maximum %images taps [3] strides [2] dilations [1] padding [1] : tensor<2x20x8xf16> -> tensor<2x10x8xf16>
  return %y : tensor<2x10x8xf16>
}
