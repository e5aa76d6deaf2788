//===- Contract.h - The names by which a run reads its law ------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_LAW_CONTRACT_H
#define TILE_LIB_UNIVERSE_LAW_CONTRACT_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace tile::universe {

constexpr llvm::StringLiteral kLoadField = "load";
constexpr llvm::StringLiteral kPortDepthField = "port_depth";
constexpr llvm::StringLiteral kPlaquetteDepthField = "plaquette_depth";
constexpr llvm::StringLiteral kNativeDepthField = "native_depth";
constexpr llvm::StringLiteral kTicksField = "ticks";
constexpr llvm::StringLiteral kWatchedField = "watched";
constexpr llvm::StringLiteral kCurrentEventsField = "current_events";
constexpr llvm::StringLiteral kDescentEventsField = "descent_events";
constexpr llvm::StringLiteral kLinkField = "link";
constexpr llvm::StringLiteral kClassField = "class";
constexpr llvm::StringLiteral kOffsetField = "offset";
constexpr llvm::StringLiteral kChargeField = "charge";

// What the law of the pinned dipoles counts on each seam, and in all.
constexpr llvm::StringLiteral kCurrentField = "current";
constexpr llvm::StringLiteral kDrawsField = "draws";
constexpr llvm::StringLiteral kDescentsField = "descents";
constexpr llvm::StringLiteral kReleaseField = "release";
constexpr llvm::StringLiteral kDipoleTallies[] = {"release", "descents",
                                                  "nonzero"};

// The rows of the events. Each starts with its attempt's position.

struct TwistRow {
  static constexpr llvm::StringLiteral kName = "twist";
  static constexpr llvm::StringLiteral kColumns = "plus, minus, depth";
  int32_t position, plus, minus, depth;
};

struct ReleaseRow {
  static constexpr llvm::StringLiteral kName = "release";
  static constexpr llvm::StringLiteral kColumns = "drop";
  int32_t position, drop;
};

struct TapeRow {
  static constexpr llvm::StringLiteral kName = "tape";
  static constexpr llvm::StringLiteral kColumns = "current, twist, depth";
  int32_t position, current, twist, depth;
  /// The loads after the attempt, which `audit` adds.
  int32_t loadA, loadB;
};

struct RecordRow {
  static constexpr llvm::StringLiteral kName = "record";
  static constexpr llvm::StringLiteral kColumns =
      "current, contrast, total, twist, energy, depth";
  int32_t position, current, contrast, total, twist, energy, depth;
};

/// The columns of stats.npz that a law's tallies fill.
constexpr llvm::StringLiteral kTallyColumns[] = {"descents",
                                                 "waits",
                                                 "potential_released",
                                                 "twists_accepted",
                                                 "twists_blocked",
                                                 "twists_accepted_screen",
                                                 "twists_blocked_screen",
                                                 "work_used",
                                                 "energy_released"};

/// The columns of stats.npz that the run works out itself.
constexpr llvm::StringLiteral kRunColumns[] = {"V",
                                               "swaps",
                                               "work_offered",
                                               "unsettled_ports",
                                               "depth_min",
                                               "depth_max",
                                               "depth_mean",
                                               "depth_native_min",
                                               "depth_native_max",
                                               "depth_native_mean",
                                               "ticks_min",
                                               "ticks_max",
                                               "counts_screen",
                                               "counts_intra",
                                               "identities",
                                               "open_cuts",
                                               "seconds",
                                               "births",
                                               "moves",
                                               "annihilations",
                                               "fusions",
                                               "splits",
                                               "exchanges"};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_LAW_CONTRACT_H
