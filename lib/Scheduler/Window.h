//===- Window.h - What a message asks of a tile that takes it ---*- C++ -*-===//
//
// The rules of receiving, shared by the search for start times and by the rows
// that are derived from them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SCHEDULER_WINDOW_H
#define TILE_LIB_SCHEDULER_WINDOW_H

#include "tile/Target/Machine/ExchangeProblem.h"

#include <algorithm>
#include <array>

namespace tile::scheduler {

/// A pair takes a paired message through the pair mux of its leader, which is
/// the tile that the message reaches first.
enum class Role : uint8_t { Ordinary, Leader, Follower };

/// A run of items that one tile takes from one sender.
struct Window {
  /// When the first item meets the mux, which for a follower is its leader's.
  int32_t time = 0;
  int32_t items = 0;
  uint32_t address = 0;
  int16_t sender = 0;
  /// The receiver's cycles from mux to store.
  int8_t lag = 0;
  Role role = Role::Ordinary;

  bool isPaired() const { return role != Role::Ordinary; }
  int32_t getEnd() const { return time + items; }
  int32_t getStoreTime() const { return time + lag + isPaired(); }
  int32_t getFormatTime() const { return time + lag - 1; }
};

/// getRoute() for logical tiles, from tables small enough to stay in cache.
class RouteTable {
public:
  constexpr RouteTable() {
    for (int tile = 0; tile < kNumTiles; ++tile)
      physical[tile] = toPhysical(tile);
    for (int from = 0; from < kLevelTiles; ++from)
      for (int to = 0; to < kLevelTiles; ++to)
        withinLevel[from][to] = getRoute(from, to).toMux;
  }

  /// The window on `receiver` of a message that starts to depart at `start`.
  Window getWindow(int sender, int receiver, bool paired, int32_t start,
                   int32_t items, uint32_t address) const {
    unsigned from = physical[sender], to = physical[receiver];
    const auto &routes = withinLevel[from % kLevelTiles];
    int toMux = routes[to % kLevelTiles];
    Role role = Role::Ordinary;
    if (paired) {
      int toPartner = routes[(to ^ 2) % kLevelTiles];
      role = toMux < toPartner ? Role::Leader : Role::Follower;
      toMux = std::min(toMux, toPartner);
    }
    toMux += 2 * (int(from / kLevelTiles) - int(to / kLevelTiles));
    return {start + toMux,           items, address, int16_t(sender),
            int8_t(getStoreLag(to)), role};
  }

private:
  static constexpr int kLevelTiles = 64;
  std::array<uint16_t, kNumTiles> physical{};
  std::array<std::array<int16_t, kLevelTiles>, kLevelTiles> withinLevel{};
};

extern const RouteTable kRoutes;

/// Stands for the previous window of a tile that has had none. A control may
/// not come before time 1, so that is where this one ends.
constexpr Window kNoWindow{.time = 1, .sender = -1};

/// The earliest time for a window in `role` that follows `previous`.
inline int32_t getEarliestTime(const Window &previous, Role role) {
  if (previous.role == role || previous.items == 0)
    return previous.getEnd();
  bool muxMoves = previous.role == Role::Follower ||
                  (previous.role == Role::Leader && role == Role::Follower);
  return previous.getEnd() + (muxMoves ? previous.lag - 1 : 1);
}

/// Which controls a window needs, given the tile's previous one.
struct Joint {
  Joint(const Window &previous, const Window &next)
      : abuts(previous.items != 0 && previous.getEnd() == next.time),
        keepsMux(abuts && !next.isPaired() && previous.sender == next.sender),
        keepsPointer(!previous.isPaired() && !next.isPaired() &&
                     previous.address + 4 * previous.items == next.address) {}

  /// The previous window is not closed, and the format stays as it is.
  bool abuts;
  bool keepsMux;
  bool keepsPointer;
};

//===----------------------------------------------------------------------===//
// SRAM elements
//===----------------------------------------------------------------------===//

/// A bit for each element.
using ElementMask = uint32_t;

inline ElementMask getElements(uint32_t address, uint32_t words) {
  return (2U << getElement(address + 4 * words - 1)) -
         (1U << getElement(address));
}

/// The elements that are touched in any iteration.
ElementMask getElements(const AddressSequence &address, uint32_t words,
                        int iterations);

/// Calls `visit(element, firstItem, endItem)` for each of `elements` that the
/// `items` from `address` touch.
template <typename Visit>
void forEachElement(uint32_t address, int32_t items, bool paired,
                    ElementMask elements, Visit visit) {
  int shift = paired ? 3 : 2;
  for (int element = getElement(address), item = 0; item < items; ++element) {
    int end =
        std::min<int>(items, (getElementBegin(element + 1) - address) >> shift);
    if (elements >> element & 1)
      visit(element, item, end);
    item = end;
  }
}

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_WINDOW_H
