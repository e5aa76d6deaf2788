//===- VectorToWorker.td - Instruction selection -----------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def ConvertVectorToWorkerPass : Pass<"convert-vector-to-worker", "::tile::worker::KernelOp"> {
  let summary = "Selects instructions for a kernel's legal arithmetic";
  let description = [{
    Each `worker.launch` becomes a routine of instructions on virtual registers,
    and the supervisor's code that runs it. Run `worker-legalize-arithmetic` first.

    A vector of floats becomes pairs of `a` registers, and one of integers an `m`
    register for each lane. A comparison of floats that only selects stays a mask.
    Sums in F32 go to the accumulators, and a broadcast becomes part of the
    instruction that reads it. Where registers allow, loads and stores add their
    operand's address to the pointer themselves.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::vector::VectorDialect"];
}
