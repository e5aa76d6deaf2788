//===- IndexBounds.h - Finds the inputs that are indices --------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_INDEXBOUNDS_H
#define TILE_LIB_CONVERSION_LINALGTOMID_INDEXBOUNDS_H

#include "Graph.h"

#include "llvm/ADT/BitVector.h"

namespace tile::importer {

/// Gives `mid.index_bound` to each argument or constant whose elements all
/// index tables of one length, so that the runner can check them, or make them
/// up.
class IndexBounds {
public:
  /// Notes that all of `index` is used, and must be below `bound`.
  void record(Node *index, int64_t bound);

private:
  /// The elements of a Source that must be below a bound.
  llvm::DenseMap<std::pair<Node *, int64_t>, llvm::BitVector> bounded;
};

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_INDEXBOUNDS_H
