//===- Dealing.h - Sharing a nest among the workers -------------*- C++ -*-===//

#ifndef TILE_LIB_VECTORIZER_DEALING_H
#define TILE_LIB_VECTORIZER_DEALING_H

#include "Shaping.h"

namespace tile::vectorizer {

/// Cuts the parallel loops into blocks in the way that `kernel` runs fastest.
planner::Call dealNest(const ShapedNest &shaped, const CompiledKernel &kernel);

} // namespace tile::vectorizer

#endif // TILE_LIB_VECTORIZER_DEALING_H
