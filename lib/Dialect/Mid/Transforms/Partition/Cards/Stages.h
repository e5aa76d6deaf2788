//===- Stages.h - Makes a model of each card's tasks ------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_CARDS_STAGES_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_CARDS_STAGES_H

#include "Tasks.h"

namespace tile::mid {

constexpr llvm::StringLiteral kArgumentsAttrName = "pipeline.arguments",
                              kResultsAttrName = "pipeline.results";

/// Replaces all of the module around `function`, but for its entry points'
/// declarations, with a module for each card.
void outlineStages(mlir::func::FuncOp function, const Tasks &tasks,
                   ArrayRef<int> cardOf, int numCards);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_CARDS_STAGES_H
