//===- FlatPasses.h - Passes on the flat form -------------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_FLATPASSES_H
#define TILE_DIALECT_MID_TRANSFORMS_FLATPASSES_H

#include "tile/Dialect/Mid/IR/MidAttributes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/FlatPasses.h.inc"

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_FLATPASSES_H
