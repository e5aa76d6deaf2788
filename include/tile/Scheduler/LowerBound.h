//===- LowerBound.h - What no schedule of a phase can beat ------*- C++ -*-===//

#ifndef TILE_SCHEDULER_LOWERBOUND_H
#define TILE_SCHEDULER_LOWERBOUND_H

#include "tile/Target/Machine/ExchangeProblem.h"

namespace tile {

enum class Resource : uint8_t {
  /// A tile sends one item a cycle.
  Send,
  /// A tile receives one item a cycle.
  Receive,
  /// An SRAM element is either read or written.
  Element,
};

StringRef getName(Resource resource);

/// The busiest resource of a phase.
struct LowerBound {
  int64_t cycles = 0;
  int tile = 0;
  Resource resource = Resource::Send;
};

/// Adds up the transfers as listed, with traffic to whole pairs at half. It
/// leaves out latency, which is 60 to 180 cycles, and takes time linear in the
/// number of destinations. `phase` must verify.
LowerBound getLowerBound(const ExchangePhase &phase);

} // namespace tile

#endif // TILE_SCHEDULER_LOWERBOUND_H
