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

def RaiseNarrowedPass : Pass<"mid-raise-narrowed", "::mlir::func::FuncOp"> {
  let summary = "Finds RMS norms and gates among values that are F16 already";
  let description = [{
    Runs after `mid-narrow`, and narrows no op's input but a norm's scale. So a model
    whose activations need F32 keeps them.

    - An RMS norm of F16 values becomes a `mid.rms_norm`.
    - In a function with `mid.narrow`, `x * sigmoid(k * x)` of an F16 `x`, which is
      SiLU or quick GELU, is computed in F16.
    - A product of two F16 values that is rounded to F16 is an F16 product.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
                           "::tile::mid::MidDialect"];
}
