//===- Random.h - NumPy's and CPython's random numbers ----------*- C++ -*-===//

#ifndef TILE_UNIVERSE_RANDOM_H
#define TILE_UNIVERSE_RANDOM_H

#include "tile/Universe/Config.h"

namespace tile::universe {

/// The generator of `numpy.random.default_rng`, as a source of 32-bit draws.
struct Pcg64 {
  static Pcg64 fromSeed(UInt128 seed);

  void draw(MutableArrayRef<uint32_t> values);

  /// Draws as `Generator.integers(0, bound)` does.
  void drawBelow(uint32_t bound, MutableArrayRef<uint32_t> values);

  /// Doubles each value, and adds a draw below 2.
  void appendCoins(MutableArrayRef<uint32_t> values);

  /// Moves on as if `draw` had drawn `count` values, in logarithmic time.
  void skip(int64_t count);

  /// Draws `count` values, and returns how many of them `drawBelow` would keep.
  int64_t countKept(uint32_t bound, int64_t count);

  /// Moves on as if `drawBelow` had drawn `count` values.
  void skipBelow(uint32_t bound, int64_t count);

  bool operator==(const Pcg64 &) const = default;

  UInt128 state = 0, increment = 0;
  /// The high half of the latest output, and whether it is still to be served.
  uint32_t highHalf = 0;
  bool holdsHighHalf = false;
};

/// The values of one call of `drawBelow`, in slabs that any thread can draw.
///
/// Whether a draw is rejected depends on it alone. So each slab starts at a
/// fixed draw, and counting what the slabs keep tells where their values go.
class BoundedDraws {
public:
  BoundedDraws(const Pcg64 &generator, uint32_t bound, int64_t count,
               int64_t slabSize);

  /// Returns the place of each slab's first value, and then the count.
  ArrayRef<int64_t> getStarts() const { return starts; }
  int64_t getNumSlabs() const { return std::ssize(starts) - 1; }

  /// Returns a generator whose `drawBelow` gives the values of `slab`.
  Pcg64 getGenerator(int64_t slab) const;

  /// Returns the generator after all values.
  Pcg64 getEnd() const;

private:
  Pcg64 generator;
  uint32_t bound;
  int64_t slabSize;
  std::vector<int64_t> starts = {0};
};

/// CPython's `random.Random`.
class PythonRandom {
public:
  explicit PythonRandom(UInt128 seed);
  ~PythonRandom();

  /// Draws as `randrange(bound)` does.
  uint32_t drawBelow(uint32_t bound);

private:
  struct Twister;
  std::unique_ptr<Twister> twister;
};

/// Returns the load of each port before the first attempt.
std::vector<int8_t> prepareLoads(const Config &config);

/// Returns the offset of each glue seam before the first attempt.
std::vector<int8_t> prepareOffsets(const Config &config);

} // namespace tile::universe

#endif // TILE_UNIVERSE_RANDOM_H
