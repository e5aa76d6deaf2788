//===- Activity.h - What a tile does during a phase -------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_FABRIC_ACTIVITY_H
#define TILE_SIMULATOR_FABRIC_ACTIVITY_H

#include <cstdint>

namespace tile {

/// What a tile's lane or SRAM does for a time, counted from its row's start.
struct TraceActivity {
  enum class Kind : uint8_t { Send, Receive, LendLane };

  Kind kind = Kind::Send;
  bool paired = false;
  uint32_t start = 0;
  uint32_t end = 0;
};

} // namespace tile

#endif // TILE_SIMULATOR_FABRIC_ACTIVITY_H
