//===- C600Dialect.cpp - The c600 dialect's generated code ----------------===//

#include "Syntax.h"

using namespace mlir;
using namespace tile::c600;

#include "tile/Dialect/C600/IR/C600Dialect.cpp.inc"
#include "tile/Dialect/C600/IR/C600Enums.cpp.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/C600/IR/C600Ops.cpp.inc"

void C600Dialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/C600/IR/C600Ops.cpp.inc"
      >();
}
