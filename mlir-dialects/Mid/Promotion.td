//===- Promotion.td - Floats that no instruction knows -----*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def PromoteTypesPass : Pass<"mid-promote-types", "::mlir::ModuleOp"> {
  let summary = "Chooses how `f64`, `bf16` and FP8 are computed";
  let description = [{
    Works on the flat form of the entry function, whose signature stays.

    All that computes or moves `bf16` or FP8 does so in F32 instead, and the
    module's `mid.notes` say so. Conversions and results are still rounded to those
    types, and followed by an `arith.extf`. The exceptions are products that are only
    summed, and a GEMM's sums on their way through a bias and a clamp to another. In a
    function with `mid.narrow`, `bf16` results are not rounded, and a conversion is
    dropped if its operand was computed from `bf16` values and has no other use.

    `f64` stays, and the kernels compute it in software. Its matrix products become
    reductions, and comparisons that F32 can decide move to F32. Ops that the
    kernels lack in `f64` are reported.

    With `demote-f64` it is computed in F32, except where it leads from integers
    and constants to an integer, as in a division. The largest `f64` becomes the
    largest F32, and any other number that overflows is an error.
  }];
  let options = [
    Option<"demoteF64", "demote-f64", "bool", "false", "Compute f64 in F32">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::tile::mid::MidDialect"];
}
