//===- Dipoles.h - The files of a matrix of dipole runs ---------*- C++ -*-===//

#ifndef TILE_UNIVERSE_DIPOLES_H
#define TILE_UNIVERSE_DIPOLES_H

#include "llvm/ADT/StringRef.h"

namespace tile::universe::dipoles {

/// Each run's directory has these three. The matrix's has a summary too.
constexpr llvm::StringLiteral kOffsetsFile = "offsets.npy";
constexpr llvm::StringLiteral kArraysFile = "arrays.npz";
constexpr llvm::StringLiteral kSummaryFile = "summary.json";

constexpr int64_t kMaxRuns = 10'000;

} // namespace tile::universe::dipoles

#endif // TILE_UNIVERSE_DIPOLES_H
