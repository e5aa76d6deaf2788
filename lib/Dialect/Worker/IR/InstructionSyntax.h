//===- InstructionSyntax.h - What all instruction ops share -----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_IR_INSTRUCTIONSYNTAX_H
#define TILE_LIB_DIALECT_WORKER_IR_INSTRUCTIONSYNTAX_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"

namespace tile::worker {

mlir::ParseResult parseInstruction(mlir::OpAsmParser &parser,
                                   mlir::OperationState &state,
                                   ipu::Opcode opcode, Issue &issue);
void printInstruction(mlir::OpAsmPrinter &printer, mlir::Operation *op);
llvm::LogicalResult verifyInstruction(mlir::Operation *op);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_IR_INSTRUCTIONSYNTAX_H
