//===- TestProgram.h - Builds programs for tests ----------------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_PLACEMENT_TESTPROGRAM_H
#define TILE_TEST_UNIT_PLACEMENT_TESTPROGRAM_H

#include "tile/Placement/Program.h"

#include <deque>

namespace tile {

/// A program that owns its tables.
struct TestProgram : Program {
  explicit TestProgram(int tiles) {
    numTiles = tiles;
    mapping = getIdentityMapping(tiles);
  }

  /// Adds a buffer of one size on all tiles, and returns its number.
  unsigned addBuffer(Allocation allocation, Buffer buffer = {}) {
    for (int tile = 0; tile < numTiles; ++tile)
      buffer.allocations.set(tile, allocation);
    buffers.push_back(std::move(buffer));
    return buffers.size() - 1;
  }

  TransferTable &addPhase(SmallVector<unsigned> operands) {
    steps.push_back({.buffers = std::move(operands),
                     .transfers = &transferTables.emplace_back()});
    return transferTables.back();
  }

  /// Each operand is the start of its buffer.
  void addCall(std::vector<TileNumber> tiles, Kernel kernel,
               SmallVector<unsigned> operands) {
    CallGroup group{std::move(tiles), std::move(kernel), {}, {}};
    for (unsigned number = 0; number < operands.size(); ++number)
      group.operands.push_back({number, 0});
    callTables.push_back({std::move(group)});
    steps.push_back(
        {.buffers = std::move(operands), .calls = &callTables.back()});
  }

  std::deque<TransferTable> transferTables;
  std::deque<CallTable> callTables;
};

} // namespace tile

#endif // TILE_TEST_UNIT_PLACEMENT_TESTPROGRAM_H
