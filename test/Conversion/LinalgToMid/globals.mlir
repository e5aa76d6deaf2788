// RUN: tile-opt %s --split-input-file --verify-diagnostics --convert-linalg-to-mid | FileCheck %s

// CHECK: mid.global @absent = dense<0> : tensor<i64>
// CHECK: mid.global @elided numbers "unsigned" : tensor<4xi8>
// CHECK: mid.global @pairs numbers "complex" = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>
// CHECK-NOT: ml_program
// CHECK: mid.constant "weights" : tensor<4xi8>
ml_program.global private mutable @absent : index
ml_program.global private mutable @elided(#ml_program.extern<tensor<4xui8>>) : tensor<4xui8>
ml_program.global private mutable @pairs(dense<(1.0, 2.0)> : tensor<complex<f32>>) : tensor<complex<f32>>
ml_program.global private @weights(dense_resource<__elided__> : tensor<4xui8>) : tensor<4xui8>
func.func @kinds() -> tensor<complex<f32>> {
  %one = arith.constant 1 : index
  ml_program.global_store @absent = %one : index
  %weights = ml_program.global_load_const @weights : tensor<4xui8>
  ml_program.global_store @elided = %weights : tensor<4xui8>
  %pairs = ml_program.global_load @pairs : tensor<complex<f32>>
  return %pairs : tensor<complex<f32>>
}

// -----

// Known positions make an update of state, but of no other tensor.
// CHECK-LABEL: @known
// CHECK-NOT: mid.update
// CHECK: mid.store_at {{.*}} : tensor<2x3x4xf32>, tensor<1x3x1xi32> into tensor<2x8x4xf32>
// CHECK-NOT: mid.update
!t = tensor<2x8x4xf32>
ml_program.global private mutable @cache : !t
func.func @known(%x: tensor<2x3x4xf32>, %other: !t) -> !t {
  %old = ml_program.global_load @cache : !t
  %new = tensor.insert_slice %x into %old[0, 1, 0] [2, 3, 4] [1, 1, 1] : tensor<2x3x4xf32> into !t
  ml_program.global_store @cache = %new : !t
  %y = tensor.insert_slice %x into %other[0, 1, 0] [2, 3, 4] [1, 1, 1] : tensor<2x3x4xf32> into !t
  return %y : !t
}

// -----

// One pass over the tensor is faster than so many positions.
// CHECK-LABEL: @many
// CHECK-NOT: mid.update
func.func @many(%x: tensor<60xf32>, %whole: tensor<100xf32>, %at: tensor<i32>) -> tensor<100xf32> {
  %number = tensor.extract %at[] : tensor<i32>
  %i = arith.index_cast %number : i32 to index
  %y = tensor.insert_slice %x into %whole[%i] [60] [1] : tensor<60xf32> into tensor<100xf32>
  return %y : tensor<100xf32>
}

// -----

ml_program.global private mutable @grows : tensor<?xf32>
func.func @dynamic(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{dynamic shape}}
  %loose = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  // expected-error @+1 {{unsupported global of type 'tensor<?xf32>'}}
  ml_program.global_store @grows = %loose : tensor<?xf32>
  return %x : tensor<2xf32>
}

// -----

// expected-error @+1 {{the value of '@a' must be dense or a resource, and a 'tensor<2xf32>'}}
ml_program.global private mutable @a(dense<0.0> : tensor<3xf32>) : tensor<2xf32>
func.func @other_shape() -> tensor<2xf32> {
  %a = ml_program.global_load @a : tensor<2xf32>
  return %a : tensor<2xf32>
}

// -----

ml_program.global private mutable @a : tensor<f32>
func.func @in_body() -> tensor<2xf32> {
  %y = tensor.generate {
  ^bb0(%i: index):
    // expected-error @+1 {{a mutable global is used inside a scalar body}}
    %a = ml_program.global_load @a : tensor<f32>
    %number = tensor.extract %a[] : tensor<f32>
    tensor.yield %number : f32
  } : tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// expected-error @+1 {{the initial value of '@x' is given by its name, which another tensor has too}}
ml_program.global private mutable @x(dense_resource<__elided__> : tensor<2xf32>) : tensor<2xf32>
// expected-note @+1 {{the other is here}}
func.func @same_name(%x: tensor<2xf32> {mid.name = "x"}) {
  ml_program.global_store @x = %x : tensor<2xf32>
  return
}
