//===- InPlace.h - When a buffer may be written over ------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_MIDTOEXCHANGE_INPLACE_H
#define TILE_LIB_CONVERSION_MIDTOEXCHANGE_INPLACE_H

#include "tile/Dialect/Mid/IR/MidStateOps.h"

namespace tile {

/// Whether `value`, which is a load or a relayout of one, is still needed after
/// its global has been written.
bool outlivesGlobal(mlir::Value value);

/// Whether nothing needs the old contents of the whole's buffer once `op` has
/// run. `buffers` has those of the values before it, some of which share one.
bool isLastReader(mid::UpdateOp op,
                  const llvm::DenseMap<mlir::Value, mlir::Value> &buffers);

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOEXCHANGE_INPLACE_H
