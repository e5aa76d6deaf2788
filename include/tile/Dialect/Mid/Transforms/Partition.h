//===- Partition.h - Cuts a model for several cards -------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_PARTITION_H
#define TILE_DIALECT_MID_TRANSFORMS_PARTITION_H

#include "tile/Package/Wiring.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/Partition.h.inc"

/// What the parameters and the state of an imported model take, without
/// padding.
double getResidentBytes(mlir::func::FuncOp function);

/// The fewest cards among which an imported model can be cut so that none has
/// more than `bytes` of those. It says why, if no number will do.
llvm::Expected<int> countCards(mlir::ModuleOp module, double bytes);

/// The modules of the cards, or else just `module`.
SmallVector<mlir::ModuleOp> getCardModules(mlir::ModuleOp module);
/// That of one of those, which is empty if there are no others.
llvm::Expected<Wiring> getWiring(mlir::ModuleOp card);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_PARTITION_H
