//===- Passes.h - The exchange dialect's passes -----------------*- C++ -*-===//

#ifndef TILE_DIALECT_EXCHANGE_TRANSFORMS_PASSES_H
#define TILE_DIALECT_EXCHANGE_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace tile::exchange {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Exchange/Transforms/Passes.h.inc"

struct ExchangePipelineOptions {
  /// How many plans get exact schedules.
  unsigned finalists = 1;
  /// How many mappings each of them tries even if the model sees no gain.
  unsigned challengers = 0;
  /// A fixed tile mapping. If it is empty, one is searched for.
  llvm::SmallVector<int64_t> mapping;
  /// 0 sets no limit.
  unsigned maxRowBytes = 0;
  unsigned refinementRounds = 1;
};

/// Adds, to a module's pass manager, the passes that take unplaced finalists to
/// one placed and scheduled function.
void buildExchangePipeline(mlir::OpPassManager &manager,
                           const ExchangePipelineOptions &options);

} // namespace tile::exchange

#endif // TILE_DIALECT_EXCHANGE_TRANSFORMS_PASSES_H
