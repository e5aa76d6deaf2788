//===- OPHToLoops.td - From a law to its attempt loop ------*- tablegen -*-===//

#ifndef TILE_CONVERSION_OPH_TO_LOOPS_TD
#define TILE_CONVERSION_OPH_TO_LOOPS_TD

include "mlir/Pass/PassBase.td"

def ConvertOPHToLoopsPass : Pass<"convert-oph-to-loops", "::mlir::ModuleOp"> {
  let summary = "Lowers a fused and packed law to a loop over attempts";
  let description = [{
    Replaces the law by the function `@run_attempts`, in `scf`, `memref`,
    `vector` and `arith`, with `llvm.intr.expect` on its branches.
    The loop has one body for internal seams and one for
    glue seams, prefetches along the schedule, and calls nothing. Effects that
    share a condition share a branch, with the ops that only they need.
    `LoopInterface.h` describes the arguments.
  }];
  let options = [Option<"level", "level", "unsigned", "5", "The level of the mesh">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

#endif // TILE_CONVERSION_OPH_TO_LOOPS_TD
