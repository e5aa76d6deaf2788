//===- ProgramRunner.h - Takes one tile through one call --------*- C++ -*-===//
//
// The processor runs the code. This follows it from barrier to barrier, holds
// it to the rules of a package, and notes where its cycles go.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_PROGRAMRUNNER_H
#define TILE_LIB_SIMULATOR_PROGRAMRUNNER_H

#include "CallCache.h"
#include "Fabric/Row.h"
#include "LoadedTile.h"
#include "tile/Simulator/Card.h"
#include "tile/Simulator/Processor/Processor.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Hashing.h"

namespace tile::sim {

struct KernelCall {
  /// An index in DebugInfo::routines.
  uint32_t kernel;
  /// How many kernel calls the tile made before it.
  uint32_t ordinal;
  int64_t cycles;
};

/// What a tile did between two barriers.
struct Stretch {
  /// In all, and some parts of that.
  int64_t cycles = 0;
  int64_t patchCycles = 0;
  int64_t unmeasuredCycles = 0;
  int64_t saturatedValues = 0;
  std::vector<KernelCall> calls;
};

class ProgramRunner {
public:
  ProgramRunner(LoadedTile &loaded, const CallOptions &options,
                std::vector<TraceStep> *trace = nullptr);

  /// Has the kernel call with this ordinal written to `recorded` as it ends.
  void record(uint32_t ordinal, processor::Case &recorded) {
    recordings[ordinal] = &recorded;
  }

  /// Runs the start-up code, from the entry point until it calls the program.
  /// That takes no time of the call.
  Error boot();
  /// Runs from the time `now` up to the next phase, or to the program's end.
  Error resume(int64_t now);

  /// How many barriers the start-up code met.
  int getBootBarriers() const { return bootBarriers; }
  const Stretch &getStretch() const { return stretch; }
  /// The phase at which it waits, numbered in the order in which the program
  /// first reaches them, or nothing at the end.
  std::optional<uint32_t> getPhase() const { return phase; }
  const RowCall &getRowCall() const { return rowCall; }
  /// Whether a loop has tested a condition, for which there was no data.
  bool hasAssumedTrips() const { return !assumedTests.empty(); }
  void addPatchedWords(Report &report) const;

private:
  using Stop = processor::Stop;

  /// What the program has set up for its next phase.
  struct Entry {
    std::optional<uint32_t> incomingBase, outgoingBase, incomingCount;
    /// Whether the last routine that it called did nothing but wait.
    bool passedWorkerBarrier = false;
    bool idle = false;
  };
  /// A call of a routine that patches rows.
  struct PatchSite {
    uint32_t words = 0;
    llvm::hash_code values = 0;
    bool repeats = false;
    bool moves = false;
  };

  /// Runs to the next stop other than a `put` or a `sans`, which must come by
  /// the cycle `deadline`.
  Expected<Stop> advance(std::optional<uint32_t> returnAddress,
                         int64_t deadline);
  Error note(const Stop &stop);

  Error call(const Stop &stop);
  /// Runs the callee to its return, and gives its cycles.
  Expected<int64_t> runCallee(const Stop &call, const AddressRanges &stores,
                              int64_t mostCycles);
  Expected<CallFigures> runKernel(const Stop &call);
  Error callKernel(const Stop &call, const Segment &code, uint32_t kernel);
  Error callRoutine(const Stop &call);
  void assumeCondition(uint32_t address);
  Error checkPatches(const Stop &call, ArrayRef<uint32_t> addresses);

  Error enterPhase(const Stop &sync);
  Error checkEntry(const Stop &sync, uint32_t firstRowWord) const;

  Error fail(StringRef rule, const Stop &stop, const llvm::Twine &what) const;

  LoadedTile &loaded;
  const CallOptions &options;
  std::vector<TraceStep> *trace;
  processor::Processor processor;
  CallCache timedCalls;

  /// Where the program goes on after the barrier at which it waits.
  uint32_t next = 0;
  /// What the supervisor may still spend outside kernels.
  int64_t controlCyclesLeft;
  int bootBarriers = 0;
  uint32_t kernelCalls = 0;
  bool isMuxNeutral = false;

  Stretch stretch;
  Entry entry;
  std::optional<uint32_t> phase;
  RowCall rowCall;
  /// By the address of the instruction.
  llvm::DenseMap<uint32_t, uint32_t> phaseNumbers, callNumbers;
  llvm::DenseMap<uint32_t, PatchSite> patchSites;
  /// What each test last found.
  llvm::DenseMap<uint32_t, bool> assumedTests;
  llvm::DenseMap<uint32_t, processor::Case *> recordings;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_PROGRAMRUNNER_H
