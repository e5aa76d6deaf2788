//===- TimedRow.h - A row as timed events, and its builder ------*- C++ -*-===//
//
// Times are in cycles on the tile's own clock, from the row's start.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_MACHINE_TIMEDROW_H
#define TILE_TARGET_MACHINE_TIMEDROW_H

#include "tile/Target/Machine/ExchangeProblem.h"
#include "tile/Target/Machine/ExchangeRows.h"
#include "tile/Target/Machine/Instruction.h"

namespace tile {

/// Items that depart on [start, start + items).
struct TimedMessage {
  int32_t start = 0;
  uint32_t items = 0;
  /// In bytes from the outgoing base. If it moves, the message is patched.
  AddressSequence address;
  /// 1 or 2 for one direction, and 3 for both.
  uint8_t directions = 3;
  bool paired = false;

  int32_t getEnd() const { return start + int32_t(items); }
  uint32_t getItemBytes() const { return paired ? 8 : 4; }

  bool operator==(const TimedMessage &) const = default;
};

/// A write to the outgoing base on [start, start + kBaseWriteCycles).
struct TimedBaseWrite {
  int32_t start = 0;
  /// Whether the base becomes m6 rather than zero.
  bool fromM6 = false;

  bool operator==(const TimedBaseWrite &) const = default;
};

struct TimedControl {
  int32_t time = 0;
  Control control;

  bool operator==(const TimedControl &) const = default;
};

/// All that one tile does in one phase. Each list is in order of time.
struct TimedRow {
  std::vector<TimedMessage> messages;
  std::vector<TimedBaseWrite> baseWrites;
  std::vector<TimedControl> controls;
  /// The time of the return, which is zero for an inactive tile.
  int32_t duration = 0;
  /// The outgoing base at entry, if it is not zero.
  std::optional<AddressSequence> m6;

  bool isActive() const { return duration > 0; }

  bool operator==(const TimedRow &) const = default;
};

/// A word that holds a send address: a `send` or a transmitting `sendpicp`.
struct AddressSite {
  uint32_t wordOffset = 0;
  /// The index of the message in its row, and the item of it that is named.
  uint32_t message = 0;
  uint32_t item = 0;
};

struct BuiltRow {
  /// These end with the return, and hold the addresses of iteration 0.
  std::vector<Instruction> instructions;
  std::vector<AddressSite> addressSites;
};

/// Turns events into instructions without moving any. Controls that share a
/// time become a `sendpicp`, which is aligned by cutting an earlier instruction
/// in two. Fails, naming the time, on events that no row can hold.
llvm::Expected<BuiltRow> buildRow(const TimedRow &row);

/// Builds and encodes `row`, with a patch for each address that moves.
llvm::Expected<ExchangeRow> assembleRow(const TimedRow &row, int tile,
                                        uint32_t address, int iterations);

} // namespace tile

#endif // TILE_TARGET_MACHINE_TIMEDROW_H
