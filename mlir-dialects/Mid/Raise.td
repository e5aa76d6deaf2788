//===- Raise.td - Finds the ops that have kernels ----------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def RaisePass : Pass<"mid-raise", "::mlir::func::FuncOp"> {
  let summary = "Finds GEMMs, softmaxes, layernorms and activations";
  let description = [{
    Reads the flat form through its views, so ranks, loop orders and explicit
    broadcasts make no difference.

    First each sum of products becomes a `mid.gemm`, if it is a matrix product
    that is worth one. Weights that are copied across a batch stay one matrix.
    A `mid.contract` that is not worth a GEMM becomes a product and a sum.

    Then `mid.softmax`, `mid.layernorm` and `mid.gelu` are matched from the
    results upwards, so that the largest pattern wins. Their kernels are F16, so
    F32 values are matched only in a function with `mid.narrow`.

    A pattern that almost matches gives its reason as a missed remark of the
    category `mid-raise`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::tile::mid::MidDialect"];
}
