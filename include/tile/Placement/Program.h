//===- Program.h - An exchange function as plain structs --------*- C++ -*-===//

#ifndef TILE_PLACEMENT_PROGRAM_H
#define TILE_PLACEMENT_PROGRAM_H

#include "tile/Placement/Mapping.h"
#include "tile/Placement/Tables.h"
#include "tile/Target/CostModel/CompiledKernel.h"
#include "tile/Target/Machine/ExchangeProblem.h"

namespace tile {

/// Buffers and the steps that use them. Steps borrow their tables.
struct Program {
  struct Buffer {
    AllocationTable allocations;
    /// The host writes it before the first step, or reads it after the last.
    bool liveAtStart = false;
    bool liveAtEnd = false;
    /// State is both of these, and a parameter neither.
    bool isInput = false, isResult = false;
    bool interleaved = false;
    /// The length of a sequence, or 0.
    int members = 0;
    /// The index of the case whose start and end those are, if it is in one.
    std::optional<unsigned> owner = std::nullopt;

    bool isState() const { return isInput && isResult; }
    bool isTemporary() const { return !liveAtStart && !liveAtEnd; }
    bool isPermanent() const { return liveAtStart && liveAtEnd; }
  };

  /// A phase or a table of calls.
  struct Step {
    /// The buffer behind each of the table's numbers.
    SmallVector<unsigned> buffers;
    /// The same for the kernels of a table of calls.
    SmallVector<unsigned, 2> kernels;
    const TransferTable *transfers = nullptr;
    const CallTable *calls = nullptr;
    std::string name;
    /// The product of the counts of the repeats around it.
    int executions = 1;
  };

  /// Runs the steps [begin, end) `count` times.
  struct Repeat {
    unsigned begin, end;
    int count;
    /// The buffer that is tested before each iteration, if the data decides how
    /// many there are. They are then counted as one.
    std::optional<unsigned> condition = std::nullopt;
    /// How many repeats are around it.
    int depth = 0;
  };

  /// Runs the steps [begin, end) in the calls of one entry point.
  struct Case {
    unsigned begin, end;
    unsigned entry;
  };

  /// The first and the last step during which a buffer holds data.
  struct Lifetime {
    int first = 0, last = -1;

    bool empty() const { return last < first; }
    bool overlaps(Lifetime other) const {
      return std::max(first, other.first) <= std::min(last, other.last);
    }
  };

  const CompiledKernel &getKernel(const Step &step,
                                  const CallGroup &group) const {
    return kernels[step.kernels[group.kernel]];
  }
  /// One for each buffer. That of an unused temporary is empty.
  std::vector<Lifetime> getLifetimes() const;
  /// The transfers of the phase `step`, between logical tiles and addresses.
  /// The program must be placed.
  ExchangePhase resolve(const Step &step) const;
  /// The numbers of the steps that are phases.
  SmallVector<unsigned> getPhases() const;

  int numTiles = kNumTiles;
  std::vector<Buffer> buffers;
  std::vector<CompiledKernel> kernels;
  std::vector<Step> steps;
  /// Those of one depth are in order.
  std::vector<Repeat> repeats;
  /// If there are any, they hold all steps.
  std::vector<Case> cases;
  /// Has `numTiles` entries.
  TileMapping mapping;
  /// Where the support of all tiles ends, or 0 before placement.
  uint32_t supportEnd = 0;
};

/// What is known of a phase's schedule. Its tables list logical tiles.
struct PhaseSummary {
  int64_t horizon = 0;
  /// The bytes of each row. Without them, all tiles count as taking part.
  const AllocationTable *rows = nullptr;
  /// The bytes that each tile patches first, if any does.
  const AllocationTable *patches = nullptr;
};

} // namespace tile

#endif // TILE_PLACEMENT_PROGRAM_H
