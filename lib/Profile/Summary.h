//===- Summary.h - The totals by which profiles are compared ----*- C++ -*-===//

#ifndef TILE_LIB_PROFILE_SUMMARY_H
#define TILE_LIB_PROFILE_SUMMARY_H

#include "Samples.h"

#include "tile/Support/JsonFwd.h"

#include <map>

namespace tile::profile {

/// Holds only what any profile's samples give, so that one from a real card can
/// be set beside ours.
struct Summary {
  /// The cycles of the critical path by name, which add up to the call.
  using Totals = std::map<std::string, int64_t>;

  static Summary of(const Recording &recording);
  /// Reads a .capnp profile. Errors name the file.
  static llvm::Expected<Summary> read(StringRef path);

  /// Prints the call's cycles, and the largest changes, against `baseline`.
  void printChanges(const Summary &baseline, llvm::raw_ostream &os) const;
  Json toJson() const;

  std::string title;
  Facts facts;
  /// The longest that any tile takes.
  int64_t cycles = 0;
  int64_t numTiles = 0;
  Totals kinds, operations;
  /// By kernel and by phase.
  Totals work;
};

} // namespace tile::profile

#endif // TILE_LIB_PROFILE_SUMMARY_H
