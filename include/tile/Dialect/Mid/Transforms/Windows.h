//===- Windows.h - Passes for convolutions and poolings ---------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_WINDOWS_H
#define TILE_DIALECT_MID_TRANSFORMS_WINDOWS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/Windows.h.inc"

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_WINDOWS_H
