//===- Row.h - What one tile's exchange row does ----------------*- C++ -*-===//
//
// docs/machine.md states the rules. Times are on the tile's own clock.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_FABRIC_ROW_H
#define TILE_LIB_SIMULATOR_FABRIC_ROW_H

#include "Memory.h"
#include "Rules.h"

#include <optional>

namespace tile::sim {

/// A tile's state as it calls its row.
struct RowCall {
  uint32_t address = 0;
  /// Memory from the row's start on. It is empty for a tile without a row.
  ArrayRef<uint32_t> words;
  /// Changes whenever `words` may have been patched.
  uint64_t revision = 0;
  uint32_t incomingBase = 0;
  uint32_t outgoingBase = 0;
  std::optional<uint32_t> m6;
  /// Without these, all of SRAM may be read and written.
  const Permissions *permissions = nullptr;

  /// Whether it has a row, and that does more than return.
  bool isActive() const;
};

/// Where the outgoing base last came from.
enum class Base : uint8_t { Entry, M6, Zero };

struct Message {
  int32_t start;
  int32_t items;
  /// The word offset of its `send`.
  uint32_t site;
  uint8_t directions;
  bool paired;
  Base base;

  int32_t getEnd() const { return start + items; }
  uint32_t getItemBytes() const { return paired ? 8 : 4; }
  uint32_t getBytes() const { return items * getItemBytes(); }
};

/// A transmitting `sendpicp`, which must name item `item` of its message.
struct Restart {
  uint32_t site;
  uint32_t message;
  uint32_t item;
};

/// The time for which a mux selects one sender.
struct Window {
  enum class Role : uint8_t { Ordinary, Leader, Follower };

  int32_t start;
  int32_t items;
  int sender;
  Role role;

  bool isPaired() const { return role != Role::Ordinary; }
};

/// A write to the pointer or the format.
struct Write {
  int32_t time;
  uint32_t value;
  /// Whether it shares a `sendpicp` with a write to the mux.
  bool merged;
};

/// The receiving side of a row. Each list is in order of time.
struct Controls {
  std::vector<Window> ordinaryWindows, leaderWindows;
  std::vector<Write> pointers, formats;
};

struct Row {
  int32_t duration = 0;
  /// The return included.
  uint32_t numWords = 0;
  /// The elements from which it is fetched, one bit each.
  uint32_t fetchedElements = 0;
  bool readsM6 = false;
  std::vector<Message> messages;
  std::vector<Restart> restarts;
  Controls controls;
};

/// Runs through a row up to its return, and checks the rules that involve
/// neither another tile nor an address.
Expected<Row> readRow(int tile, const RowCall &call);

/// Checks that the row word `before` may be patched to `after`.
Error checkPatch(int tile, uint32_t before, uint32_t after);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_FABRIC_ROW_H
