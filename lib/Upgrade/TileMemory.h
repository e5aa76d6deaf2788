//===- TileMemory.h - A tile's buffers, and room for scratch ----*- C++ -*-===//

#ifndef TILE_LIB_UPGRADE_TILEMEMORY_H
#define TILE_LIB_UPGRADE_TILEMEMORY_H

#include "tile/Package/Package.h"

namespace tile::upgrade {

/// The old kernels needed no memory besides their operands, but some of the
/// calls that replace them do.
class TileMemory {
public:
  explicit TileMemory(const TileImage &image);

  /// The old buffers.
  const llvm::AddressRanges &getData() const { return data; }
  /// What calls may use. Its size is a power of two.
  llvm::AddressRange getScratch() const { return scratch; }
  void useScratch(uint64_t bytes) { usedBytes = std::max(usedBytes, bytes); }
  /// The old buffers, and the scratch that was used.
  llvm::AddressRanges getAllData() const;

private:
  llvm::AddressRanges data;
  llvm::AddressRange scratch;
  uint64_t usedBytes = 0;
};

} // namespace tile::upgrade

#endif // TILE_LIB_UPGRADE_TILEMEMORY_H
