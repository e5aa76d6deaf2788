//===- RunPlan.h - What a run was asked to do -------------------*- C++ -*-===//

#ifndef TILE_UNIVERSE_RUNPLAN_H
#define TILE_UNIVERSE_RUNPLAN_H

#include "tile/Universe/Law.h"

namespace tile::universe {

constexpr llvm::StringLiteral kNumbersDigestKey = "numbers_sha256";

/// What a run was asked to do.
struct RunPlan {
  /// Reads what `toJson` wrote, from a file of the format `schema`.
  static llvm::Expected<RunPlan> parse(const Json &value, StringRef schema);

  int64_t getEndSweep() const { return firstSweep + config.sweeps; }
  bool isCheckpointDue(int64_t sweep) const;

  /// Returns `config`, `law` and `first_sweep`, as run.json has them.
  Json toJson() const;

  Config config;
  Law law;
  int64_t firstSweep = 0;
};

} // namespace tile::universe

#endif // TILE_UNIVERSE_RUNPLAN_H
