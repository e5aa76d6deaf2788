//===- Tables.h - Buffers, transfers and calls of all tiles -----*- C++ -*-===//
//
// The tables that the exchange dialect's ops hold. A table names a buffer by
// its position among the op's operands, and a kernel by its position among the
// op's symbols. Tiles are numbered before the mapping, and offsets are in
// bytes.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PLACEMENT_TABLES_H
#define TILE_PLACEMENT_TABLES_H

#include "tile/Target/CostModel/CycleFormula.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace tile {

using TileNumber = uint16_t;

/// What a buffer takes up on one tile.
struct Allocation {
  /// The size of the buffer, or of one member of a sequence. 0 if it is absent.
  uint32_t bytes = 0;
  /// 0 until the buffer is placed.
  uint32_t address = 0;
  /// In a placed sequence, the distance from one member to the next.
  uint32_t stride = 0;

  auto operator<=>(const Allocation &) const = default;
};

class AllocationTable {
public:
  /// Makes the buffer at least `bytes` long on `tile`.
  void reserve(int tile, int64_t bytes) {
    if (bytes > lookup(tile).bytes)
      set(tile, {static_cast<uint32_t>(std::min<int64_t>(bytes, INT32_MAX))});
  }
  void set(int tile, Allocation allocation) {
    if (tile >= getTileLimit())
      byTile.resize(tile + 1);
    byTile[tile] = allocation;
  }

  Allocation lookup(int tile) const {
    return tile < getTileLimit() ? byTile[tile] : Allocation();
  }
  /// One more than the last tile that holds the buffer.
  int getTileLimit() const { return byTile.size(); }
  bool empty() const { return byTile.empty(); }
  bool isPlaced() const { return empty() || byTile.back().address != 0; }

  bool operator==(const AllocationTable &) const = default;

private:
  std::vector<Allocation> byTile;
};

/// Where a transfer reads or stores.
struct Endpoint {
  TileNumber tile = 0;
  uint16_t buffer = 0;
  uint32_t offset = 0;

  bool operator==(const Endpoint &) const = default;
};

/// The transfers of one phase. They take effect as if they ran one at a time,
/// in order.
class TransferTable {
public:
  struct Entry {
    uint32_t words;
    Endpoint source;
    uint32_t firstDestination;
    uint32_t numDestinations;

    bool operator==(const Entry &) const = default;
  };

  void add(uint32_t words, Endpoint source, ArrayRef<Endpoint> to) {
    entries.push_back({words, source,
                       static_cast<uint32_t>(destinations.size()),
                       static_cast<uint32_t>(to.size())});
    destinations.insert(destinations.end(), to.begin(), to.end());
  }

  auto begin() const { return entries.begin(); }
  auto end() const { return entries.end(); }
  const Entry &operator[](size_t index) const { return entries[index]; }
  size_t size() const { return entries.size(); }
  bool empty() const { return entries.empty(); }
  ArrayRef<Endpoint> getDestinations(const Entry &entry) const {
    return {destinations.data() + entry.firstDestination,
            entry.numDestinations};
  }
  /// The destinations of all transfers.
  ArrayRef<Endpoint> getDestinations() const { return destinations; }

  bool operator==(const TransferTable &) const = default;

private:
  std::vector<Entry> entries;
  std::vector<Endpoint> destinations;
};

/// The bytes that a call may touch, from the address that it is passed.
struct CallOperand {
  uint32_t buffer = 0;
  uint32_t offset = 0;
  uint32_t bytes = 0;

  auto operator<=>(const CallOperand &) const = default;
};

/// One kernel call that each of several tiles makes.
struct CallGroup {
  std::vector<TileNumber> tiles;
  uint32_t kernel = 0;
  /// One for each of the kernel's operand rules.
  SmallVector<CallOperand, 4> operands;
  WorkTable work;

  bool operator==(const CallGroup &) const = default;
};

/// A tile makes its calls in the order of the table.
using CallTable = std::vector<CallGroup>;

} // namespace tile

#endif // TILE_PLACEMENT_TABLES_H
