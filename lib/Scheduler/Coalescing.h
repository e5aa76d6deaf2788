//===- Coalescing.h - Fewer transfers with the same effect ------*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_COALESCING_H
#define TILE_LIB_SCHEDULER_COALESCING_H

#include "tile/Target/Machine/ExchangeProblem.h"

#include <optional>

namespace tile::scheduler {

/// Merges transfers that lie end to end at the source and at every destination,
/// and then joins transfers of the same words into multicasts. A transfer whose
/// place in the list matters is left as it is. Returns nothing if too little is
/// gained to be worth scheduling. `phase` must verify.
std::optional<ExchangePhase> coalesce(const ExchangePhase &phase);

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_COALESCING_H
