//===- Config.h - The options of a universe run -----------------*- C++ -*-===//

#ifndef TILE_UNIVERSE_CONFIG_H
#define TILE_UNIVERSE_CONFIG_H

#include "tile/Dialect/OPH/IR/Federation.h"
#include "tile/Support/Error.h"
#include "tile/Support/JsonFwd.h"
#include "tile/Support/LLVM.h"

#include <memory>

namespace tile::universe {

using UInt128 = unsigned __int128;
using oph::Sizes;

constexpr int64_t kMaxSweeps = 10'000'000;

/// The seed of schedule 0 at level 0.
constexpr int64_t kFirstSeed = 909100;

/// The finest level that the view's mesh, load maps and geometry.npz have.
constexpr int kDisplayLevel = 7;

/// Series hold every port up to this level, and sums over its cells above it.
constexpr int kSeriesLevel = 5;

/// The sweeps from `begin` up to, but without, `end`.
struct SweepRange {
  int64_t begin = 0, end = 0;

  /// Parses "A:B".
  static std::optional<SweepRange> parse(StringRef text);
};

/// `canonical:NUM/DEN:SEED`, resolved.
struct CanonicalPreparation {
  int64_t occupied = 0;
  UInt128 seedMagnitude = 0;
  bool isSeedNegative = false;
};

/// Returns how many ports the share NUM/DEN of a level's is, if that is whole.
llvm::Expected<int64_t> countOccupiedPorts(const Sizes &sizes,
                                           uint32_t numerator,
                                           uint32_t denominator);

/// A checked set of options: the `config` of run.json.
struct Config {
  /// Takes the options given and defaults for the rest. Errors name the flag.
  static llvm::Expected<Config> parse(const Json &options);

  /// Takes the options of a stored `config`, and ignores its other keys.
  static llvm::Expected<Config> parseStored(const Json &stored);

  /// Returns this config with `changes`, unless they would change the history.
  llvm::Expected<Config> resumeWith(const Json &changes) const;

  /// Returns the `config` of run.json.
  Json toJson(bool isLawEdited) const;

  Sizes getSizes() const { return Sizes(static_cast<int>(level)); }
  int getDisplayLevel() const { return std::min<int>(level, kDisplayLevel); }
  int64_t getSeed() const { return kFirstSeed + 1000 * level + schedule; }
  bool isRecorded(int64_t sweep) const;

  /// Identities live on the faces from this number on.
  int64_t getFirstTrackedFace() const;

  int64_t level = 0;
  int64_t sweeps = 300;
  int64_t schedule = 0;
  std::string prep = "exact06";
  std::string cost = "binding";
  int64_t kappa = 5;
  bool track = true;
  bool trackIntra = true;
  bool hasRegister = true;
  bool hasObservers = true;
  double cutRatio = 1.5;
  int64_t cutStep = 64;
  int64_t fullCutLevel = 6;
  int64_t checkpointEvery = 50;
  std::string records;
  int64_t patchRadius = 16;
  int64_t seriesEvery = 0;
  bool twists = false;
  std::string offsets;

  // What the texts above mean.
  std::optional<CanonicalPreparation> canonical;
  oph::CostTable costTable{};
  std::vector<SweepRange> recordRanges;
  std::optional<UInt128> offsetSeed;
  /// Once their files are read: each port's load, each glue seam's offset.
  std::shared_ptr<const std::vector<int8_t>> givenLoads, givenOffsets;
};

} // namespace tile::universe

#endif // TILE_UNIVERSE_CONFIG_H
