//===- MidToVector.td - From a nest to loops on vectors ----*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def ConvertMidToVectorPass : Pass<"convert-mid-to-vector", "::tile::worker::KernelOp"> {
  let summary = "Expands each `mid.nest` to loops, loads, stores and vector ops";
  let description = [{
    Each operand gets one running pointer. Loads and ops go in the outermost loop
    in which they are invariant, and values stay scalar while all lanes agree.
    Unrolled loops are written out copy by copy, and the last trip of a masked loop
    is peeled. Reduced lanes are combined after the reduction.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::vector::VectorDialect",
    "::tile::worker::WorkerDialect"
  ];
}
