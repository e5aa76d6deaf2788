//===- Delivery.h - How a piece of a tensor reaches its tiles ---*- C++ -*-===//

#ifndef TILE_PLANNER_DELIVERY_H
#define TILE_PLANNER_DELIVERY_H

#include "tile/Planner/KernelLibrary.h"
#include "tile/Planner/Runs.h"

namespace tile::planner {

/// The buffers that the places of a delivery name. The last two are a sum's:
/// the slices that it collects, and what earlier stages added up. The operands
/// of its epilogue follow them.
enum DeliveryBuffer {
  kDestination,
  kSource,
  kStaging,
  kInbox,
  kSubtotal,
  kNumDeliveryBuffers
};

/// Whole words of the source buffer on `tile`, sent over the exchange.
struct Fetch {
  int tile;
  int64_t offset;
  int64_t bytes;
  Place to;
};

/// The work that gives the same data to each of `tiles`: local calls, one
/// exchange phase, and more local calls.
struct Delivery {
  SmallVector<int, 1> tiles;
  Calls before;
  std::vector<Fetch> fetches;
  Calls after;
  /// The exchange moves whole words. Elements that do not keep their place in a
  /// word land in a staging buffer of this size, and are rearranged from there.
  int64_t stagingBytes = 0;
  int64_t inboxBytes = 0;
  /// Whether the source buffer already starts with just this data.
  bool isInPlace = false;
};

/// What a delivery has to produce.
struct DeliveryTarget {
  SmallVector<int, 1> tiles;
  DeliveryBuffer buffer;
  int64_t elements;
  ScalarType type;
  /// Whether the elements that no run covers must be zero.
  bool zeroGaps;
  /// Whether local copies may ask that the source lie apart from the target.
  bool mayConstrainSource;
};

Delivery planDelivery(KernelLibrary &library, const DeliveryTarget &target,
                      ArrayRef<Run> runs);

} // namespace tile::planner

#endif // TILE_PLANNER_DELIVERY_H
