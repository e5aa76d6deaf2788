//===- MovementCache.h - Works out each movement once -----------*- C++ -*-===//
//
// Finalists, and layers that are written out, make the same movements again and
// again. Copies of their steps are quick to make, and share their tables.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_MIDTOEXCHANGE_MOVEMENTCACHE_H
#define TILE_LIB_CONVERSION_MIDTOEXCHANGE_MOVEMENTCACHE_H

#include "tile/Support/LLVM.h"
#include "tile/Support/OnceMap.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace tile {

/// Several threads may use it at once.
class MovementCache {
public:
  /// Takes the buffer of the source, and returns that of the result.
  using Writer = function_ref<mlir::Value(mlir::Value source)>;

  /// Gives `builder` the steps that `write` would give it, with their phases
  /// named `phaseName`. They may depend only on the name, types and attributes
  /// of `op`, which has one operand and one result, and on `variant`.
  mlir::Value write(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op,
                    bool variant, mlir::Value source, StringRef phaseName,
                    Writer write);

private:
  struct Steps {
    /// Its argument stands for the source.
    std::unique_ptr<mlir::Block> block;
    mlir::Value result;
  };

  OnceMap<std::pair<std::array<const void *, 4>, bool>, Steps> known;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOEXCHANGE_MOVEMENTCACHE_H
