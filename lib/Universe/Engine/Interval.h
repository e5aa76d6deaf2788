//===- Interval.h - Consecutive numbers -------------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_INTERVAL_H
#define TILE_LIB_UNIVERSE_ENGINE_INTERVAL_H

#include <cstdint>

namespace tile::universe {

/// The numbers from `begin` up to, but without, `end`.
struct Interval {
  int64_t size() const { return end - begin; }
  bool contains(int64_t number) const {
    return begin <= number && number < end;
  }

  /// Returns one of `parts` intervals of nearly equal size that make this up.
  Interval getPart(int64_t part, int64_t parts) const {
    return {begin + size() * part / parts, begin + size() * (part + 1) / parts};
  }

  int64_t begin = 0, end = 0;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_INTERVAL_H
