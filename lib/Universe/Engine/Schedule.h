//===- Schedule.h - The attempts of each sweep ------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_SCHEDULE_H
#define TILE_LIB_UNIVERSE_ENGINE_SCHEDULE_H

#include "Engine.h"
#include "tile/Universe/Random.h"

#include <future>

namespace tile::universe {

/// Draws the attempts of some sweeps, one block ahead of their use.
class Schedule {
public:
  /// `generator` is the state at the start of the first sweep.
  Schedule(const Sizes &sizes, SweepRange sweeps, const Pcg64 &generator);
  Schedule(const Schedule &) = delete;

  /// Returns the attempts in each of the two blocks that a schedule holds.
  static int64_t getBlockSize(const Sizes &sizes);

  /// Returns the next sweep to run, and the generator at its start.
  int64_t getSweep() const { return sweep; }
  const Pcg64 &getGenerator() const { return generator; }

  /// Hands `consume` the attempts of the next sweep, in order.
  llvm::Error runSweep(function_ref<llvm::Error(const Chunk &)> consume);

private:
  void startDrawing(int64_t position);
  void draw(int64_t position);

  int64_t seams, blockSize, sweep, endSweep;
  Pcg64 generator;
  std::vector<uint32_t> current;

  // While `drawn` is pending, these belong to the thread that draws.
  Pcg64 seamSource, coinSource;
  std::vector<uint32_t> next;
  std::future<void> drawn;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_SCHEDULE_H
