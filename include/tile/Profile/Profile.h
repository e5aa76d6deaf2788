//===- Profile.h - Shows what the tiles did in a call -----------*- C++ -*-===//

#ifndef TILE_PROFILE_PROFILE_H
#define TILE_PROFILE_PROFILE_H

#include "tile/Simulator/CardCall.h"

namespace tile {

constexpr int64_t kDefaultProfileLimit = 1'000'000;

struct ProfileRequest {
  /// What the profile calls the program.
  std::string title;
  /// The file to write, if any: a page (.html), the peer's Profile message
  /// (.capnp) or a trace for Perfetto (.json).
  std::string output;
  /// A .capnp profile to compare with, if any.
  std::string baseline;
  /// A run with more steps than this, over all tiles, is summarised.
  int64_t limit = kDefaultProfileLimit;

  /// Finds what it can of a bad request before the call is simulated.
  llvm::Error verify() const;
};

/// Profiles the call of `package` that gave `report` and `trace`. The changes
/// from a baseline, and a note if the file is summarised, go to `log`.
llvm::Error writeProfile(const ProfileRequest &request, const Package &package,
                         const Report &report, const Trace &trace,
                         llvm::raw_ostream &log);
/// The same for cards that ran in turn, which share one time axis.
llvm::Error writeProfile(const ProfileRequest &request,
                         ArrayRef<CardCall> calls, llvm::raw_ostream &log);

} // namespace tile

#endif // TILE_PROFILE_PROFILE_H
