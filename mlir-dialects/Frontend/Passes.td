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
