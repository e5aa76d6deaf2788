//===- Machine.h - Tiles, routes and memory of the C600 ---------*- C++ -*-===//
//
// Tile numbers are logical unless a name says that they are physical, and
// addresses are in bytes.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_MACHINE_MACHINE_H
#define TILE_TARGET_MACHINE_MACHINE_H

#include <cstdint>

namespace tile {

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

constexpr int kNumTiles = 1472;
constexpr int kNumWorkers = 6;
constexpr int64_t kClockHertz = 1'500'000'000;

/// Logical numbers snake through the chip's 32 strips of 23 pairs.
constexpr int toPhysical(int logical) {
  int pair = logical / 2, strip = pair / 23, place = pair % 23;
  int level = strip % 2 == 0 ? place : 22 - place;
  return 64 * level + 4 * (strip / 2) + strip % 2 + 2 * (logical % 2);
}

constexpr int toLogical(int physical) {
  int level = physical / 64, strip = physical % 64 / 4 * 2 + physical % 2;
  int place = strip % 2 == 0 ? level : 22 - level;
  return 2 * (23 * strip + place) + physical / 2 % 2;
}

/// The other tile of a pair, whose lane a paired message borrows.
constexpr int getPartner(int logical) { return logical ^ 1; }

//===----------------------------------------------------------------------===//
// Routes
//===----------------------------------------------------------------------===//

struct Route {
  /// The direction, 1 or 2, that the sender must drive.
  int direction;
  /// Cycles from an item's departure to the receiver's mux. Each tile has its
  /// own clock, so this may be negative.
  int toMux;
};

constexpr Route getRoute(int physicalSender, int physicalReceiver) {
  struct Position {
    int level, half, column, side, edge;
    constexpr explicit Position(int tile)
        : level(tile >> 6), half(tile >> 5 & 1),
          column(half ? 7 - (tile >> 2 & 7) : tile >> 2 & 7),
          side(tile >> 1 & 1), edge((tile & 1) ^ half) {}
  };
  Position from(physicalSender), to(physicalReceiver);
  int along = 6 * to.column + (to.edge ? 5 - to.side : 1 + to.side) -
              6 * (from.column + from.edge);
  return {along > 0 ? 1 : 2, (along > 0 ? along : -along) +
                                 2 * (from.level - to.level) +
                                 (5 - 2 * to.half) * (from.column - to.column) +
                                 16 * from.half * (1 - to.half) - 29};
}

/// Cycles from an item's meeting the mux to its store.
constexpr int getStoreLag(int physicalReceiver) {
  return 52 + 2 * (physicalReceiver >> 6);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

constexpr uint32_t kSramBegin = 0x4C000;
constexpr uint32_t kSramEnd = 0xE8000;
/// Memory below this address is executable; memory from it up is interleaved.
constexpr uint32_t kInterleavedBegin = 0x80000;
/// The boot loader fills memory from the entry point to kLoadableEnd.
constexpr uint32_t kEntryPoint = 0x4C010;
constexpr uint32_t kLoadableEnd = 0xE7BB0;
/// Host transfers pass through this window, so only temporaries may borrow it.
constexpr uint32_t kHostWindowBegin = 0x50000;
constexpr uint32_t kHostWindowEnd = 0x58000;
/// The runtime's state and stacks.
constexpr uint32_t kRuntimeStateBegin = 0x58000;
constexpr uint32_t kRuntimeStateEnd = 0x586E0;

/// An element is the unit of SRAM contention.
constexpr int kNumElements = 26;
constexpr int kNumExecutableElements = 13;
constexpr uint32_t kExecutableElementBytes = 0x4000;
constexpr uint32_t kInterleavedElementBytes = 0x8000;

constexpr int getElement(uint32_t address) {
  if (address < kInterleavedBegin)
    return (address - kSramBegin) / kExecutableElementBytes;
  return kNumExecutableElements +
         (address - kInterleavedBegin) / kInterleavedElementBytes;
}

/// The first address of `element`, or kSramEnd for kNumElements.
constexpr uint32_t getElementBegin(int element) {
  if (element < kNumExecutableElements)
    return kSramBegin + element * kExecutableElementBytes;
  return kInterleavedBegin +
         (element - kNumExecutableElements) * kInterleavedElementBytes;
}

//===----------------------------------------------------------------------===//
// Phases
//===----------------------------------------------------------------------===//

/// Entering and leaving an exchange phase, on top of its horizon.
constexpr int kPhaseOverheadCycles = 295;

} // namespace tile

#endif // TILE_TARGET_MACHINE_MACHINE_H
