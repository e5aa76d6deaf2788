//===- Placement.h - Addresses for buffers ----------------------*- C++ -*-===//

#ifndef TILE_PLACEMENT_PLACEMENT_H
#define TILE_PLACEMENT_PLACEMENT_H

#include "tile/Placement/Program.h"

#include <optional>

namespace tile {

/// The fullest moment of a tile on which the buffers do not fit.
struct Overflow {
  struct Entry {
    unsigned buffer;
    /// Of all members, for a sequence.
    int64_t bytes;
  };

  int tile = 0;
  int step = 0;
  /// If `needed` is not above `available`, the rules of placement are to blame.
  int64_t needed = 0;
  int64_t available = 0;
  /// The part of `needed` that parameters take.
  int64_t permanent = 0;
  /// What SRAM gives to code, rows, work tables and the runtime.
  int64_t support = 0;
  /// The live buffers, largest first.
  std::vector<Entry> live;
};

/// Sets the address of every allocation, and `program.supportEnd`. That becomes
/// the largest end from `leastSupportEnd` to `wishedSupportEnd` that leaves the
/// buffers room. On failure `program` is unchanged.
std::optional<Overflow> place(Program &program, int64_t leastSupportEnd,
                              int64_t wishedSupportEnd);

/// Moves buffers of a placed program so that less of what a tile sends shares
/// an element with what it receives. `importance` weighs each step; `place`
/// uses its executions. Returns whether anything moved.
bool improvePlacement(Program &program, ArrayRef<float> importance);

/// For each step of a placed program, the most words that a tile sends from or
/// receives into elements that it also uses the other way.
std::vector<int64_t> getContendedWords(const Program &program);

/// A broken rule of placement.
struct Misplacement {
  std::string message;
  unsigned buffer;
  std::optional<unsigned> other;
};

std::optional<Misplacement> verifyPlacement(const Program &program);

} // namespace tile

#endif // TILE_PLACEMENT_PLACEMENT_H
