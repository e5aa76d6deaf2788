//===- HostPlan.h - The calls of a package, and what they move --*- C++ -*-===//
//
// Tile numbers are physical. docs/host.md explains the choices.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_C600_TRANSFORMS_HOSTPLAN_H
#define TILE_LIB_DIALECT_C600_TRANSFORMS_HOSTPLAN_H

#include "tile/Package/HostBatches.h"
#include "tile/Package/Package.h"
#include "tile/Target/Supervisor/HostRows.h"

namespace tile::c600 {

/// Where a tile keeps the word that says whether its group has met a fault.
/// Those of the group's other tiles arrive after it.
constexpr uint32_t kFaultFlagAddress = host::kReadableEnd;

/// All that the plan depends on.
struct HostProblem {
  struct Binding {
    FilePart::Kind kind;
    /// Among the bindings of its kind.
    uint32_t index;
    std::optional<unsigned> position;
    /// Each starts at a multiple of 4.
    ArrayRef<Slice> slices;
  };
  struct Tile {
    int number;
    /// As TileImage::statusAddress.
    uint32_t status;
  };

  std::vector<Binding> bindings;
  std::vector<EntryPoint> entries;
  /// In ascending order. They include the owner of each.
  std::vector<Tile> tiles;
};

/// Batches that move the same ranges in every call that has them.
struct HostTransfer {
  /// For each tile of the card, what it moves, in order.
  std::vector<llvm::AddressRanges> ranges;
  std::vector<host::Batch> batches;
};

struct HostPlan {
  explicit HostPlan(const HostProblem &problem);

  /// What a call moves after the opening. It may have no batch.
  struct Call {
    HostTransfer input, output;
  };

  /// Whether the first tile alone reads the call's number and passes it on,
  /// and flags stand for the status. That takes few bytes and two phases.
  bool isRelayed = false;
  /// The first batch of every call.
  HostTransfer opening;
  /// By number, as in `exchange`. The first `numEntries` run the program.
  std::vector<Call> calls;
  size_t numEntries = 1;
  /// The first tile of each writes one flag for all.
  std::vector<std::vector<int>> faultGroups;
  host::Slots slots;
  HostExchange exchange;
};

} // namespace tile::c600

#endif // TILE_LIB_DIALECT_C600_TRANSFORMS_HOSTPLAN_H
