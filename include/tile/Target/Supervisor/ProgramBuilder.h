//===- ProgramBuilder.h - A tile's own program ------------------*- C++ -*-===//
//
// A supervisor program is a list of the sequences below. None depends on a
// register that another has set, or on an address for its length or its cycles.
// So costs add up, and are known before anything is placed.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_SUPERVISOR_PROGRAMBUILDER_H
#define TILE_TARGET_SUPERVISOR_PROGRAMBUILDER_H

#include "tile/Target/Supervisor/Emitter.h"

namespace tile::supervisor {

/// An address, or inside a repeat an offset from the iteration's record.
struct Pointer {
  uint32_t value = 0;
  bool inRecord = false;

  bool operator==(const Pointer &) const = default;
};

/// What some sequences add to a program.
struct Cost {
  int64_t cycles = 0;
  int64_t bytes = 0;

  Cost operator+(Cost other) const {
    return {cycles + other.cycles, bytes + other.bytes};
  }
};

class ProgramBuilder {
public:
  explicit ProgramBuilder(uint32_t address) : code(address) {}

  /// Its cost leaves out the kernel's own cycles.
  void callKernel(uint32_t kernel, uint32_t table, ArrayRef<Pointer> operands);
  /// `sites` and `values` are tables of `words` words.
  void patchRow(uint32_t sites, uint32_t values, uint32_t words);
  /// The cycles of these two end when the tile arrives at the barrier.
  void enterPhase(uint32_t row, std::optional<Pointer> movingBase);
  void sitOutPhase(uint32_t row);
  void beginRepeat(uint32_t count, uint32_t record);
  /// Follows beginRepeat, and leaves the repeat if the byte at `condition` is
  /// zero. Its cycles are those of staying.
  void testCondition(uint32_t condition);
  /// Its cycles are those of the last iteration. The others take the branch.
  void endRepeat(uint32_t stride);
  /// These two go around a repeat that is inside another, and keep the outer
  /// one's count and record at `address` meanwhile.
  void saveLoop(uint32_t address);
  void restoreLoop(uint32_t address);
  /// Skips to endCase unless the call is of this entry point. Its cycles are
  /// those of entering.
  void beginCase(uint32_t entry);
  void endCase();
  void stop();

  ArrayRef<uint32_t> getWords() const { return code.getWords(); }
  Cost getCost() const {
    return {code.getCycles() - phaseCycles, 4 * std::ssize(getWords())};
  }

private:
  void loadRecord();
  void closeScope();
  void waitForWorkers();
  void joinPhase(int zone, uint32_t row);

  Emitter code;
  /// What `code` has counted after arriving at barriers.
  int64_t phaseCycles = 0;
  /// A repeat or a case that has begun.
  struct Scope {
    uint32_t begin = 0;
    /// The branch that leaves it early.
    std::optional<uint32_t> exit;
  };
  std::vector<Scope> scopes;
};

/// The cost of each sequence.
Cost getCallCost(int operands, int operandsInRecord);
Cost getPatchCost(uint32_t words);
Cost getEntryCost(bool hasMovingBase);
Cost getSitOutCost();
Cost getBeginRepeatCost();
Cost getTestCost();
Cost getEndRepeatCost();
Cost getSaveLoopCost();
Cost getRestoreLoopCost();
Cost getCaseCost();
Cost getStopCost();

} // namespace tile::supervisor

#endif // TILE_TARGET_SUPERVISOR_PROGRAMBUILDER_H
