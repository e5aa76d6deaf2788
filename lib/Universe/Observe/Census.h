//===- Census.h - Sums and extremes over a state ----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_OBSERVE_CENSUS_H
#define TILE_LIB_UNIVERSE_OBSERVE_CENSUS_H

#include "Engine/Engine.h"

namespace tile::universe {

class Share;

/// A count for each class, or for each load from 0 to 5.
using Histogram = std::array<int64_t, oph::kNumClasses>;

/// Returns the class of a charge.
inline int getClass(int charge) {
  return (charge % oph::kNumClasses + oph::kNumClasses) % oph::kNumClasses;
}

/// The two loads, `low` and `low + 1`, that the ports have in balance.
struct Band {
  Band(int64_t totalLoad, int64_t ports);

  int64_t total, low, leastSquares;
};

/// How often each value occurs among some bytes.
class ByteCounts {
public:
  void add(ArrayRef<int8_t> values);
  void add(const ByteCounts &other);

  int64_t getSum() const;
  int64_t getSumOfSquares() const;
  int64_t countOutside(const Band &band) const;
  Histogram countClamped() const;
  Histogram countClasses() const;

private:
  int64_t sum(function_ref<int64_t(int)> getWeight) const;

  std::array<int64_t, 256> counts{};
};

struct Extremes {
  void add(ArrayRef<int32_t> values);
  void add(const Extremes &other);

  double getMean() const { return static_cast<double>(sum) / count; }

  int32_t least = std::numeric_limits<int32_t>::max();
  int32_t greatest = std::numeric_limits<int32_t>::min();
  int64_t sum = 0, count = 0;
};

struct Census {
  static Census take(const Engine &engine);

  /// Returns that of one rank's carriers, without the screen.
  static Census takeOfShare(const Share &share, bool twists);

  void add(const Census &other);

  ByteCounts loads, internalClasses, screenClasses;
  Extremes depth, nativeDepth, ticks;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_OBSERVE_CENSUS_H
