//===- Splitting.h - Sharing one reduction among workers --------*- C++ -*-===//

#ifndef TILE_LIB_VECTORIZER_SPLITTING_H
#define TILE_LIB_VECTORIZER_SPLITTING_H

#include "Lanes.h"

namespace tile::vectorizer {

/// The two nests that together do the work of one.
struct Split {
  /// Has the loops of the whole, of which the outermost reduction is dealt out
  /// in `ways`.
  LoopNest partial;
  LoopNest finish;
  BodyTraits finishTraits;
  StreamSet partialStreams = 0, finishStreams = 0;
  int ways = 1;
};

/// Returns nothing unless the rows are too few to keep the workers busy, and
/// the reduction is long and can be split.
std::optional<Split> splitReduction(const LoopNest &nest,
                                    const BodyTraits &traits, Lanes lanes);

} // namespace tile::vectorizer

#endif // TILE_LIB_VECTORIZER_SPLITTING_H
