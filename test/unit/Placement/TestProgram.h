//===- TestProgram.h - Builds programs for tests ----------------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_PLACEMENT_TESTPROGRAM_H
#define TILE_TEST_UNIT_PLACEMENT_TESTPROGRAM_H

#include "tile/Placement/Program.h"

#include <deque>

namespace tile {

/// A kernel that writes its first operand, reads the others and has no rule.
inline CompiledKernel getPlainKernel(int operands) {
  CompiledKernel kernel;
  kernel.operands.push_back({.written = true});
  kernel.operands.resize(operands, {.read = true});
  return kernel;
}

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

  /// Each operand is the whole of its buffer.
  void addCall(const std::vector<TileNumber> &tiles, CompiledKernel kernel,
               SmallVector<unsigned> operands, const WorkTable &work = {}) {
    CallTable &table = callTables.emplace_back();
    for (TileNumber tile : tiles) {
      CallGroup group{{tile}, /*kernel=*/0, {}, work};
      for (auto [number, buffer] : llvm::enumerate(operands))
        group.operands.push_back(
            {uint32_t(number), 0,
             buffers[buffer].allocations.lookup(tile).bytes});
      table.push_back(std::move(group));
    }
    kernels.push_back(std::move(kernel));
    steps.push_back({.buffers = std::move(operands),
                     .kernels = {unsigned(kernels.size() - 1)},
                     .calls = &table});
  }

  std::deque<TransferTable> transferTables;
  std::deque<CallTable> callTables;
};

} // namespace tile

#endif // TILE_TEST_UNIT_PLACEMENT_TESTPROGRAM_H
