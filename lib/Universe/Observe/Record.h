//===- Record.h - Every attempt of one sweep --------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_OBSERVE_RECORD_H
#define TILE_LIB_UNIVERSE_OBSERVE_RECORD_H

#include "Dataset/FileSink.h"
#include "Engine/Engine.h"
#include "tile/Universe/Random.h"

namespace tile::universe {

class Record {
public:
  /// The bytes that an attempt takes in memory.
  static constexpr int64_t kAttemptBytes = 14;

  /// `generator` is the state at the start of the sweep.
  Record(const Sizes &sizes, int64_t sweep, const Pcg64 &generator);

  void absorb(const Window &window);

  NpzWriter takeArrays();

  /// Writes the record and its generator, after any earlier record.
  llvm::Error write(FileSink &writer);

private:
  int64_t sweep;
  Pcg64 generator;
  std::vector<int32_t> seams, depths;
  std::vector<uint8_t> coins;
  std::vector<int8_t> currents, contrasts, totals, twists, energies;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_OBSERVE_RECORD_H
