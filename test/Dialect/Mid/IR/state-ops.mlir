// RUN: tile-opt %s --split-input-file --verify-diagnostics | tile-opt --split-input-file | FileCheck %s

// CHECK: mid.global @a = dense<0.000000e+00> : tensor<1x2x8x4xf32>
// CHECK: mid.global @b : tensor<64xf16>
// CHECK: mid.global @c numbers "unsigned" : tensor<i8>
mid.global @a = dense<0.0> : tensor<1x2x8x4xf32>
mid.global @b : tensor<64xf16>
mid.global @c numbers "unsigned" : tensor<i8>
func.func @ops(%row: tensor<2x1x4xf16>, %at: tensor<1x1x1xi32>) {
  // CHECK: %[[OLD:.*]] = mid.load [@a] : tensor<2x8x4xf16>
  %old = mid.load [@a] : tensor<2x8x4xf16>
  // CHECK: %[[NEW:.*]] = mid.update %arg0 at %arg1 into %[[OLD]] : tensor<2x1x4xf16>, tensor<1x1x1xi32> into tensor<2x8x4xf16>
  %new = mid.update %row at %at into %old : tensor<2x1x4xf16>, tensor<1x1x1xi32> into tensor<2x8x4xf16>
  // CHECK: mid.store %[[NEW]] to [@b] : tensor<2x8x4xf16>
  mid.store %new to [@b] : tensor<2x8x4xf16>
  %same = mid.repeat 2 carried(%h = %row : tensor<2x1x4xf16>) {
    // CHECK: mid.store_at %{{.*}} at distinct %arg1 to [@a, @b] : tensor<2x1x4xf16>, tensor<1x1x1xi32> into tensor<2x8x4xf16>
    mid.store_at %h at distinct %at to [@a, @b] : tensor<2x1x4xf16>, tensor<1x1x1xi32> into tensor<2x8x4xf16>
    mid.yield %h : tensor<2x1x4xf16>
  }
  return
}

// -----

// expected-error @+1 {{must have the type of its value}}
"mid.global"() <{sym_name = "a", type = tensor<2xf32>, value = dense<0.0> : tensor<3xf32>}> : () -> ()

// -----

func.func @missing() {
  // expected-error @+1 {{names @missing, which is no global}}
  %x = mid.load [@missing] : tensor<2xf32>
  return
}

// -----

mid.global @a : tensor<2xi32>
func.func @type(%x: tensor<2xf16>) {
  // expected-error @+1 {{cannot hold @a, a 'tensor<2xi32>', as 'tensor<2xf16>'}}
  mid.store %x to [@a] : tensor<2xf16>
  return
}

// -----

mid.global @a : tensor<2xf32>
func.func @list() {
  // expected-error @+1 {{must name one global, or one for each iteration}}
  %x = mid.load [@a, @a] : tensor<2xf32>
  return
}

// -----

func.func @part(%whole: tensor<2x8x4xf16>, %row: tensor<2x1x3xf16>, %at: tensor<1x1x1xi32>) {
  // expected-error @+1 {{must write [B, N, C] into [B, S, C]}}
  %new = mid.update %row at %at into %whole : tensor<2x1x3xf16>, tensor<1x1x1xi32> into tensor<2x8x4xf16>
  return
}

// -----

mid.global @a : tensor<64xf16>
func.func @positions(%row: tensor<2x1x4xf16>, %at: tensor<1x2x1xi32>) {
  // expected-error @+1 {{needs positions of shape [B, N, 1] or [1, N, 1]}}
  mid.store_at %row at %at to [@a] : tensor<2x1x4xf16>, tensor<1x2x1xi32> into tensor<2x8x4xf16>
  return
}
