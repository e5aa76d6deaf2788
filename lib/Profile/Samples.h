//===- Samples.h - A call as timed samples on each tile ---------*- C++ -*-===//

#ifndef TILE_LIB_PROFILE_SAMPLES_H
#define TILE_LIB_PROFILE_SAMPLES_H

#include "Recording.h"

namespace tile::profile {

/// In the order of the .capnp format.
enum class SampleKind : uint8_t { Exchange, Compute, Synchronization, Idle };
constexpr int kNumSampleKinds = 4;

/// Something that a tile did, here or on a real card.
struct Sample {
  SampleKind kind = SampleKind::Compute;
  int64_t start = 0;
  int64_t end = 0;
  /// The source op and its location.
  StringRef operation;
  /// The name of the kernel or phase.
  StringRef name;
  /// The executions that it stands for.
  int64_t weight = 1;
  /// The phase that it belongs or leads to, and which execution of it.
  uint32_t phase = 0;
  uint32_t iteration = 0;
  /// For an exchange, its row's cycles, and the first time its activities.
  uint32_t rowCycles = 0;
  ArrayRef<TraceActivity> activities;
};

/// Named facts about a whole program, such as its grids.
using Facts = std::vector<std::pair<std::string, std::string>>;

/// The samples of a recording. Supervisor instructions are the gaps in them.
class Sampler {
public:
  /// If `fold` is set, only one iteration of each repeat is sampled.
  Sampler(const Recording &recording, bool fold);

  /// The samples of one of the package's tiles, in order. They start at cycle 0
  /// with an empty one, and end with the call.
  std::vector<Sample> getSamples(size_t tile) const;
  Facts getFacts() const;
  int64_t getWeight(const Round &round) const {
    return fold ? round.weight : 1;
  }

  const Recording &recording;

private:
  void addRound(size_t tile, size_t number, std::vector<Sample> &samples) const;
  StringRef getOperation(std::optional<uint32_t> source) const;

  bool fold;
  std::vector<std::string> operations;
};

/// Writes the samples as a Profile message of Profile.capnp.
void writeWire(const Sampler &sampler, llvm::raw_ostream &os);

/// Writes the samples as JSON trace events.
void writePerfetto(const Sampler &sampler, StringRef title,
                   llvm::raw_ostream &os);

} // namespace tile::profile

#endif // TILE_LIB_PROFILE_SAMPLES_H
