// RUN: tile-opt %s --frontend-erase-signedness --allow-unregistered-dialect | FileCheck %s \
// RUN:   --implicit-check-not=unrealized --implicit-check-not='{{[us]i(8|32)>}}'

// CHECK-LABEL: @signature(
// CHECK-SAME: %[[X:.*]]: tensor<2xi8> {mid.name = "x", tile.numbers = "unsigned"}, %[[Y:.*]]: tensor<2xi32>)
// CHECK-SAME: -> (tensor<2xi8> {tile.numbers = "unsigned"}, tensor<2xi32>)
// CHECK: %[[LIMIT:.*]] = arith.constant dense<[1, -56]> : tensor<2xi8>
// CHECK: %[[LEAST:.*]] = arith.minui %[[X]], %[[LIMIT]]
// CHECK: return %[[LEAST]], %[[Y]]
func.func @signature(%x: tensor<2xui8> {mid.name = "x"}, %y: tensor<2xsi32>)
    -> (tensor<2xui8>, tensor<2xsi32>) {
  %limit = arith.constant dense<[1, 200]> : tensor<2xui8>
  %a = builtin.unrealized_conversion_cast %x : tensor<2xui8> to tensor<2xi8>
  %b = builtin.unrealized_conversion_cast %limit : tensor<2xui8> to tensor<2xi8>
  %least = arith.minui %a, %b : tensor<2xi8>
  %result = builtin.unrealized_conversion_cast %least : tensor<2xi8> to tensor<2xui8>
  return %result, %y : tensor<2xui8>, tensor<2xsi32>
}

// CHECK-LABEL: @carried(
// CHECK: arith.constant dense_resource<key> : tensor<2xi32>
// CHECK: scf.for {{.*}} -> (tensor<2xi32>)
func.func @carried(%count: index) -> tensor<2xui32> {
  %start = arith.constant dense_resource<key> : tensor<2xui32>
  %last = scf.for %i = %count to %count step %count iter_args(%x = %start) -> tensor<2xui32> {
    scf.yield %x : tensor<2xui32>
  }
  return %last : tensor<2xui32>
}

// An index above 127 must not turn negative.
// CHECK-LABEL: @scatter(
// CHECK: %[[WIDE:.*]] = arith.extui %arg1 : tensor<1x1xi8> to tensor<1x1xi32>
// CHECK: "stablehlo.scatter"(%arg0, %[[WIDE]], %arg2)
func.func @scatter(%x: tensor<256xf32>, %at: tensor<1x1xui8>, %new: tensor<1xf32>)
    -> tensor<256xf32> {
  %y = "stablehlo.scatter"(%x, %at, %new) ({
  ^bb0(%old: tensor<f32>, %update: tensor<f32>):
    "stablehlo.return"(%update) : (tensor<f32>) -> ()
  }) : (tensor<256xf32>, tensor<1x1xui8>, tensor<1xf32>) -> tensor<256xf32>
  return %y : tensor<256xf32>
}
