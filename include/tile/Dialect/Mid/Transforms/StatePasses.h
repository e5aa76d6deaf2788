//===- StatePasses.h - Passes on a model's state ----------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_STATEPASSES_H
#define TILE_DIALECT_MID_TRANSFORMS_STATEPASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/StatePasses.h.inc"

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_STATEPASSES_H
