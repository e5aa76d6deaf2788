// The tiles hold a weight only in the type that the host casts it to. These take
// 0.4 MB a tile in F16, and would not fit in F32.

// RUN: tile-opt %s --mid-split-gemms=tiles=2 --mid-select-grids=tiles=2 | FileCheck %s

// CHECK: mid.upload %arg1 {{.*}}: tensor<448x448xf32> -> tensor<{{.*}}xf16,
// CHECK: mid.upload %arg2 {{.*}}: tensor<448x448xf32> -> tensor<{{.*}}xf16,
func.func @main(%x: tensor<2x448xf16>, %v: tensor<448x448xf32> {mid.parameter},
                %w: tensor<448x448xf32> {mid.parameter}) -> tensor<2x448xf16> {
  %first = mid.cast %v : tensor<448x448xf32> -> tensor<448x448xf16>
  %second = mid.cast %w : tensor<448x448xf32> -> tensor<448x448xf16>
  %h = mid.gemm %x, %first : tensor<2x448xf16>, tensor<448x448xf16> -> tensor<2x448xf16>
  %y = mid.gemm %h, %second : tensor<2x448xf16>, tensor<448x448xf16> -> tensor<2x448xf16>
  return %y : tensor<2x448xf16>
}
