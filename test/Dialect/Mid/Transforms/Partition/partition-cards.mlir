// RUN: tile-opt %s --split-input-file --verify-diagnostics --mid-partition-cards='cards=2 tiles=4' | FileCheck %s

// The cut is where least crosses, and each card has its own arguments.
// CHECK:      module attributes {pipeline.arguments = ["argument 0", "argument 1", "argument 2"], pipeline.results = ["link 0"]}
// CHECK-COUNT-2: mid.gemm
// CHECK-NEXT: return %{{.*}} : tensor<8x16xf16>
// CHECK:      module attributes {pipeline.arguments = ["argument 3", "argument 4", "link 0"], pipeline.results = ["result 0"]}
// CHECK-NEXT: func.func @narrowest({{.*}}tensor<8x16xf16> {mid.name = "link 0"})
// CHECK-COUNT-2: mid.gemm
func.func @narrowest(%x: tensor<8x16xf16>, %a: tensor<16x64xf16> {mid.parameter}, %b: tensor<64x16xf16> {mid.parameter},
                     %c: tensor<16x64xf16> {mid.parameter}, %d: tensor<64x16xf16> {mid.parameter}) -> tensor<8x16xf16> {
  %0 = mid.gemm %x, %a : tensor<8x16xf16>, tensor<16x64xf16> -> tensor<8x64xf16>
  %1 = mid.gemm %0, %b : tensor<8x64xf16>, tensor<64x16xf16> -> tensor<8x16xf16>
  %2 = mid.gemm %1, %c : tensor<8x16xf16>, tensor<16x64xf16> -> tensor<8x64xf16>
  %3 = mid.gemm %2, %d : tensor<8x64xf16>, tensor<64x16xf16> -> tensor<8x16xf16>
  return %3 : tensor<8x16xf16>
}

// -----

// Quick work that both need is done twice, and not sent.
// CHECK:      pipeline.results = ["link 0"]
// CHECK:      mid.gelu
// CHECK:      pipeline.arguments = ["argument 0", "link 0"]
// CHECK:      mid.gelu
func.func @shared(%x: tensor<16x16xf16>) -> tensor<16x16xf16> {
  %g = mid.gelu %x : tensor<16x16xf16> -> tensor<16x16xf16>
  %0 = mid.gemm %x, %g : tensor<16x16xf16>, tensor<16x16xf16> -> tensor<16x16xf16>
  %1 = mid.gemm %0, %g : tensor<16x16xf16>, tensor<16x16xf16> -> tensor<16x16xf16>
  return %1 : tensor<16x16xf16>
}

// -----

mid.global @h = dense<0.0> : tensor<16x16xf16>
// expected-error@+1 {{the model cannot be cut into 2 parts, but at most into 1}}
func.func @recurrent(%x: tensor<16x16xf16>) -> tensor<16x16xf16> {
  %h = mid.load [@h] : tensor<16x16xf16>
  %0 = mid.gemm %h, %x : tensor<16x16xf16>, tensor<16x16xf16> -> tensor<16x16xf16>
  %1 = mid.gemm %0, %x : tensor<16x16xf16>, tensor<16x16xf16> -> tensor<16x16xf16>
  mid.store %1 to [@h] : tensor<16x16xf16>
  return %1 : tensor<16x16xf16>
}

// -----

// expected-error@+1 {{the model does not fit on 2 cards}}
func.func @large(%x: tensor<8x2048xf16>, %w: tensor<2048x2048xf16> {mid.parameter}) -> tensor<8x2048xf16> {
  %0 = mid.gemm %x, %w : tensor<8x2048xf16>, tensor<2048x2048xf16> -> tensor<8x2048xf16>
  %1 = mid.gemm %0, %w : tensor<8x2048xf16>, tensor<2048x2048xf16> -> tensor<8x2048xf16>
  return %1 : tensor<8x2048xf16>
}
