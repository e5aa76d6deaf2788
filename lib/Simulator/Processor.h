//===- Processor.h - One tile's supervisor ----------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_H
#define TILE_LIB_SIMULATOR_PROCESSOR_H

#include "Fabric/Row.h"
#include "tile/Simulator/Card.h"
#include "tile/Target/Supervisor.h"

#include "llvm/ADT/DenseMap.h"

namespace tile::sim {

/// The package's kernels, with what every call of one needs worked out once.
struct KernelTable {
  struct Entry {
    const Kernel *kernel;
    SmallVector<KernelOperand, 4> operands;
    int numRegisters;
    int64_t cycles;
    bool unmeasured;
  };

  explicit KernelTable(ArrayRef<KernelEntry> kernels);

  std::vector<Entry> entries;
  llvm::DenseMap<uint64_t, uint32_t> byAddress;
};

/// What stays on a tile from one call to the next.
struct LoadedTile {
  int tile;
  uint32_t entryPoint;
  AddressRanges program, kernels, rows;
  Permissions permissions;
  /// Counts the patches that its rows have had.
  uint64_t revision = 0;
};

/// What a tile did between two barriers.
struct Stretch {
  int64_t cycles = 0;
  int64_t supervisorCycles = 0;
  int64_t patchCycles = 0;
  int64_t unmeasuredCycles = 0;
  int64_t saturatedValues = 0;
  /// Indices in the kernel table.
  std::vector<uint32_t> calls;
};

/// Runs one tile's program through one call.
class Processor {
public:
  Processor(LoadedTile &loaded, const Sram &sram, const KernelTable &kernels,
            const CallOptions &options, std::vector<TraceStep> *trace);

  /// Runs from the time `now` up to the next phase, or to the program's end.
  Error resume(int64_t now);

  const Stretch &getStretch() const { return stretch; }
  /// The phase at which it waits, numbered in the order in which the program
  /// first reaches them, or nothing at the end.
  std::optional<uint32_t> getPhase() const { return phase; }
  const RowCall &getRowCall() const { return rowCall; }
  void addPatchedWords(Report &report) const;

private:
  /// What the program has set up for its next phase.
  struct Entry {
    std::optional<uint32_t> incomingBase, outgoingBase, incomingCount;
    bool workersDone = false;
    bool idle = false;
  };
  /// A call of the patch routine.
  struct PatchSite {
    uint32_t words = 0;
    uint32_t values = 0;
    bool repeats = false;
    bool moves = false;
  };

  Expected<supervisor::Instruction> fetch();
  Error execute(const supervisor::Instruction &instruction);
  Error accessStack(const supervisor::Instruction &instruction);
  Error put(int control, uint32_t value);
  Error call(int link, uint32_t target);
  Error callKernel(uint32_t index);
  Error patch();
  Error enterPhase(int zone);
  Error checkEntry(int zone, uint32_t firstRowWord) const;

  /// Checks that the `count` registers from `first` on are set.
  Error requireSet(int first, int count = 1) const;
  /// Checks that the call may go on for another `cycles`.
  Error requireTime(int64_t cycles) const;
  void set(int reg, uint32_t value);
  /// Accounts for a routine that takes `cycles` and clobbers m0 to m9.
  void finishRoutine(TraceStep step, int64_t cycles);
  Error fail(StringRef rule, const llvm::Twine &what) const;

  LoadedTile &loaded;
  const Sram &sram;
  const KernelTable &kernels;
  const CallOptions &options;
  std::vector<TraceStep> *trace;

  std::array<uint32_t, supervisor::kNumRegisters> registers = {};
  /// One bit for each register that holds a defined value.
  uint32_t setRegisters = 1U << supervisor::kZeroRegister;
  /// The addresses of this instruction and of the next.
  uint32_t current = 0, next;
  int64_t executed = 0;
  bool running = false;

  int64_t stretchStart = 0;
  Stretch stretch;
  Entry entry;
  std::optional<uint32_t> phase;
  RowCall rowCall;
  /// By the address of the instruction.
  llvm::DenseMap<uint32_t, uint32_t> phaseNumbers, callNumbers;
  llvm::DenseMap<uint32_t, PatchSite> patchSites;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_PROCESSOR_H
