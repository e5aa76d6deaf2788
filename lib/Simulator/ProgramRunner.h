//===- ProgramRunner.h - Runs the code of one tile --------------*- C++ -*-===//
//
// The processor runs the code. This follows it from barrier to barrier, holds
// it to the rules of a package, and notes where its cycles go. HostProgram.cpp
// has the part that follows start-up and the host program.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_PROGRAMRUNNER_H
#define TILE_LIB_SIMULATOR_PROGRAMRUNNER_H

#include "CallCache.h"
#include "Fabric/Row.h"
#include "Host/HostRow.h"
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
  /// In the host program, and no part of `cycles`.
  int64_t hostCycles = 0;
  std::vector<KernelCall> calls;
};

/// Why a tile has stopped.
enum class Wait : uint8_t {
  /// It may go on.
  None,
  /// At a barrier of the tiles alone, or at one with the host.
  Internal,
  Host,
  /// Until the barriers that its host program has waived, of any kind, open.
  Waived,
  Halted
};

class ProgramRunner {
public:
  /// The tile is about to run its first word.
  explicit ProgramRunner(LoadedTile &loaded);

  /// Comes before each host call. Only an upload may write parameters.
  void beginCall(const CallOptions &options, std::vector<TraceStep> *trace,
                 bool isUpload);
  /// Counts kernel calls from 0 again, and forgets what the program has done.
  void clearFigures();
  /// Has the kernel call with this ordinal written to `recorded` as it ends, if
  /// that is in this host call.
  void record(uint32_t ordinal, processor::Case &recorded) {
    recordings[ordinal] = &recorded;
  }

  /// Runs until the tile waits. Its program goes on from the time `now`;
  /// start-up and the host program take no time of the call.
  Error resume(int64_t now);
  /// Asks the host's cache for what `resume` will read first.
  void prefetch() const;
  /// Lets it pass the barrier that it waits at or has waived.
  void passBarrier();
  /// The same for the entry barrier of a host phase. If the tile has a row, it
  /// runs that up to the exit barrier.
  Expected<HostRow> enterHostPhase();
  /// Checks that it waits as it must at the barrier that ends start-up.
  Error checkStartUp() const;

  Wait getWait() const { return wait; }
  /// Where it goes on after its wait.
  uint32_t getNext() const { return next; }
  const Stretch &getStretch() const { return stretch; }
  /// If it waits at a phase of its program, the place of that among the
  /// program's phases.
  std::optional<uint32_t> getPhase() const { return phase; }
  /// Its part in the internal barrier that it waits at or has waived.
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
  Error callKernel(const Stop &call, const LoadedTile::Extent &code);
  Error callRoutine(const Stop &call);
  void assumeCondition(uint32_t address);
  Error checkPatches(const Stop &call, ArrayRef<uint32_t> addresses);

  /// Each runs until the tile waits, or turns to the other.
  Error runProgram(int64_t now);
  Error runHostProgram();
  Error callFromHostProgram(const Stop &call);
  void enterProgram(const Stop &call);
  Error waitInHostProgram(const Stop &sync);
  bool isInProgram() const { return programLink.has_value(); }

  std::optional<uint32_t> getCalledRow(const Stop &sync) const;
  Error enterPhase(const Stop &sync);
  Error checkEntry(const Stop &sync, uint32_t firstRowWord) const;

  Error fail(StringRef rule, const Stop &stop, const llvm::Twine &what) const;

  LoadedTile &loaded;
  const CallOptions *options = nullptr;
  std::vector<TraceStep> *trace = nullptr;
  processor::Processor processor;
  CallCache timedCalls;

  Wait wait = Wait::None;
  uint32_t next = kEntryPoint;
  /// While the program runs, where it returns to the host program.
  std::optional<uint32_t> programLink;
  /// The barriers that it has waived, and that have not opened yet.
  uint32_t waivers = 0;
  bool isUpload = false;
  /// What the supervisor may still spend outside kernels.
  int64_t controlCyclesLeft = 0;
  uint32_t kernelCalls = 0;

  Stretch stretch;
  Entry entry;
  std::optional<uint32_t> phase;
  RowCall rowCall;
  HostRowCall hostRowCall;
  /// Found for the first trace.
  std::vector<uint32_t> kernelCallSites;
  /// By the address of the instruction.
  llvm::DenseMap<uint32_t, PatchSite> patchSites;
  /// What each test last found.
  llvm::DenseMap<uint32_t, bool> assumedTests;
  llvm::DenseMap<uint32_t, processor::Case *> recordings;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_PROGRAMRUNNER_H
