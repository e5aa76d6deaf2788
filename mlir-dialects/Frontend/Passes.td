//===- Passes.td - Passes on what frontends write ----------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

class FrontendPass<string name> : Pass<"frontend-" # name, "::mlir::func::FuncOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def LowerTosaPass : FrontendPass<"lower-tosa"> {
  let summary = "Rewrites TOSA into linalg, tensor and arith";
  let description = [{
    Applies upstream's patterns. An op that none of them takes stays as it is.
  }];
}

def DecomposeAggregatesPass : FrontendPass<"decompose-aggregates"> {
  let summary = "Writes out `linalg.pack`, `linalg.unpack` and `linalg.softmax`";
  let description = [{
    Their shapes must be static, or they stay as they are.
  }];
}

def EraseSignednessPass : FrontendPass<"erase-signedness"> {
  let summary = "Makes every integer type signless";
  let description = [{
    Also removes the casts between such types. An argument or result that was
    unsigned gets `tile.numbers = "unsigned"`.
  }];
}

def SplitComplexPass : FrontendPass<"split-complex"> {
  let summary = "Splits complex numbers into their real and imaginary parts";
  let description = [{
    Each complex tensor becomes two real ones, and each contraction four. A
    complex argument, result or constant becomes one tensor with a last dimension
    of 2, which has the same bytes. An argument or result then gets
    `tile.numbers = "complex"`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"
  ];
}
