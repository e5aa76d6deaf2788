//===- RandomNest.h - Nests with every kind of awkwardness ------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_CODEGEN_RANDOMNEST_H
#define TILE_TEST_UNIT_CODEGEN_RANDOMNEST_H

#include "tile/Planner/Nest.h"

#include <random>
#include <string>

namespace tile::test {

/// The elements of a table that a lookup may reach.
constexpr int64_t kTableReach = 13;

struct WalkKind {
  ScalarType type;
  /// The reduction does not move it.
  bool isPerRow = false;
  /// If set, it is a table whose offsets are multiples of this.
  int64_t offsetMultiple = 0;
};

struct NestKind {
  std::vector<WalkKind> outputs, inputs;
  int numCounters = 0;
  bool reduces = false;
};

/// Walk n lies in buffer n. It spans at most about 32 KiB.
planner::Nest getRandomNest(const NestKind &kind, std::mt19937 &random);

/// The bytes of its buffer up to the end of `walk`, without the slack.
int64_t getEnd(const planner::Walk &walk, ArrayRef<int64_t> extents);

std::string describe(const planner::Nest &nest);

} // namespace tile::test

#endif // TILE_TEST_UNIT_CODEGEN_RANDOMNEST_H
