//===- Narrowing.td - Chooses between F16 and F32 ----------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def SumInF32Pass : Pass<"mid-sum-in-f32", "::mlir::func::FuncOp"> {
  let summary = "Carries sums, means and norms in F32";
  let description = [{
    Frontends write the squares, the sum and the division of an F16 norm in F16,
    where PyTorch computes all three in F32. This pass widens the products and
    powers that go into a sum, and delays the sum's rounding past the divisions,
    roots and logarithms that bring it back into range. A count, a root or an
    epsilon that F16 cannot hold is restored.

    They also write the variance of F16 or F32 values in f64, which the card
    has only in software. It becomes F32. Unless an epsilon is added to it, the
    values are centred twice, so that the error of their mean does not show.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::tile::mid::MidDialect"];
}

def NarrowPass : Pass<"mid-narrow", "::mlir::func::FuncOp"> {
  let summary = "Gives the ops with F16 kernels their types";
  let description = [{
    Chooses the sums that become `mid.add`, splits `mid.softmax` into
    `mid.softmax_exp` and `mid.softmax_divide`, and brings masks into F16's range.

    In a function with `mid.narrow`, GEMMs, adds, softmaxes, layernorms,
    activations, gathered tables and the values that a counted repeat carries
    become F16. What a sum along an axis has made large stays F32, and a GEMM
    says so in a missed remark of the category `mid-narrow`.

    A softmax, layernorm or GELU that has to stay F32, or whose rows are too long
    for its kernel, is written out as arithmetic.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect", "::tile::mid::MidDialect"
  ];
}
