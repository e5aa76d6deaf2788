//===- InstructionOps.cpp - The generated op of each mnemonic -------------===//

#include "InstructionSyntax.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Worker/IR/WorkerInstructions.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Worker/IR/WorkerInstructions.cpp.inc"

void tile::worker::WorkerDialect::registerInstructions() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Worker/IR/WorkerInstructions.cpp.inc"
      >();
}
