//===- Leniency.h - What a re-execution cannot repeat -----------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_VERIFY_LENIENCY_H
#define TILE_LIB_UNIVERSE_VERIFY_LENIENCY_H

#include "Comparison.h"

namespace tile::universe {

/// Lets `files` pass over a run's timings and free text, and over the known
/// faults of the original program in files that it wrote. With `isExact`,
/// floats must agree bit for bit.
void setLeniency(Comparison &files, bool isExact, bool hasOriginalCharges);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_VERIFY_LENIENCY_H
