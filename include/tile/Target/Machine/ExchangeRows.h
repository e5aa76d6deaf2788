//===- ExchangeRows.h - Encoded exchange rows, ready to run -----*- C++ -*-===//

#ifndef TILE_TARGET_MACHINE_EXCHANGEROWS_H
#define TILE_TARGET_MACHINE_EXCHANGEROWS_H

#include <cstdint>
#include <vector>

namespace tile {

/// A word of a row that is replaced before each iteration.
struct RowPatch {
  uint32_t wordOffset = 0;
  /// One whole word per iteration, or one for all.
  std::vector<uint32_t> values;

  bool operator==(const RowPatch &) const = default;
};

/// What one active tile runs in one phase.
struct ExchangeRow {
  /// The logical tile.
  int tile = 0;
  uint32_t address = 0;
  /// Without the entry's `sync`, and with the return.
  std::vector<uint32_t> words;
  /// The outgoing base at entry: one per iteration, or one for all. If there is
  /// none the base is zero, and the row may not read m6.
  std::vector<uint32_t> m6;
  uint32_t incomingBase = 0;
  std::vector<RowPatch> patches;

  bool operator==(const ExchangeRow &) const = default;
};

/// The rows of a phase's active tiles, in order of tile.
using PhaseRows = std::vector<ExchangeRow>;

} // namespace tile

#endif // TILE_TARGET_MACHINE_EXCHANGEROWS_H
