//===- Ordering.td - Expanding scans, scatters and sorts ---*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def ExpandOrderingPass : Pass<"mid-expand-ordering", "::mlir::func::FuncOp"> {
  let summary = "Writes scans, scatters and sorts with ops that can be planned";
  let description = [{
    Replaces `mid.scan`, `mid.scatter` and `mid.sort` by views, elementwise ops,
    reductions, gathers and repeats. It reads and writes the flat form, which shows
    the indices that are known and the part of a sort that is used.
    [Scans, scatters and sorts](../ordering.md) describes the methods.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}
