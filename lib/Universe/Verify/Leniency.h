//===- Leniency.h - What a re-execution cannot repeat -----------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_VERIFY_LENIENCY_H
#define TILE_LIB_UNIVERSE_VERIFY_LENIENCY_H

#include "Comparison.h"

namespace tile::universe {

/// Which programs wrote a run.
struct Authors {
  /// The original program wrote a checkpoint, or run.json with the last files.
  bool originalBegan = false, originalFinished = false;
  /// Earlier releases wrote no digest of the options, and did not promise the
  /// last bit of a float.
  bool hasNumbersDigest = false;
};

/// Lets `files` pass over a run's timings and free text, and over the known
/// faults of the original program in files that it wrote.
void setLeniency(Comparison &files, Authors authors, const Config &config);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_VERIFY_LENIENCY_H
