//===- ExchangeProblem.h - What exchange phases must move -------*- C++ -*-===//
//
// Tiles are logical, addresses are in bytes and lengths in 32-bit words.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_MACHINE_EXCHANGEPROBLEM_H
#define TILE_TARGET_MACHINE_EXCHANGEPROBLEM_H

#include "tile/Support/LLVM.h"
#include "tile/Target/Machine/Machine.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tile {

/// An address in each iteration of a repeat.
struct AddressSequence {
  /// The address in iteration 0.
  uint32_t first = 0;
  /// What each iteration adds.
  int32_t stride = 0;
  /// Every iteration's address, if no stride describes them; otherwise empty.
  SmallVector<uint32_t, 0> irregular;

  /// Returns the shortest description of one or more `addresses`.
  static AddressSequence get(ArrayRef<uint32_t> addresses);

  bool moves() const { return stride != 0 || !irregular.empty(); }
  uint32_t at(int iteration) const {
    return irregular.empty() ? first + uint32_t(stride) * iteration
                             : irregular[iteration];
  }
  /// One address per iteration, or only one if it does not move.
  std::vector<uint32_t> expand(int iterations) const;
  /// Whether the distance to `other` is the same in every iteration.
  bool movesWith(const AddressSequence &other) const;
  AddressSequence operator+(int32_t bytes) const;

  bool operator==(const AddressSequence &) const = default;
};

struct Destination {
  int tile = 0;
  uint32_t address = 0;

  bool operator==(const Destination &) const = default;
};

/// A copy of consecutive words from one tile to one or more. The source may be
/// among the destinations, but not the only one.
struct Transfer {
  int source = 0;
  uint32_t words = 0;
  AddressSequence address;
  SmallVector<Destination, 1> destinations;

  bool operator==(const Transfer &) const = default;
};

/// Transfers whose effect must be that of running one at a time, in order.
struct ExchangePhase {
  std::string name;
  int iterations = 1;
  std::vector<Transfer> transfers;

  bool operator==(const ExchangePhase &) const = default;
};

struct ExchangeProblem {
  int tiles = kNumTiles;
  std::vector<ExchangePhase> phases;

  bool operator==(const ExchangeProblem &) const = default;
};

/// Checks that tiles exist and that every range is aligned and inside SRAM. The
/// message names the transfer.
llvm::Error verify(const ExchangePhase &phase, int tiles = kNumTiles);

/// Returns `phase 3 "name"`, for messages.
std::string describePhase(const ExchangePhase &phase, size_t index);

} // namespace tile

#endif // TILE_TARGET_MACHINE_EXCHANGEPROBLEM_H
