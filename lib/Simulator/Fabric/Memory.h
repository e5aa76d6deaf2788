//===- Memory.h - The tiles' SRAM -------------------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_FABRIC_MEMORY_H
#define TILE_LIB_SIMULATOR_FABRIC_MEMORY_H

#include "tile/Support/LLVM.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/AddressRanges.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Memory.h"

#include <vector>

namespace tile::sim {

using llvm::AddressRange;
using llvm::AddressRanges;

constexpr uint32_t kSramBytes = kSramEnd - kSramBegin;

/// Fills memory whose value nothing may rely on. It is NaN in F16 and F32.
constexpr uint8_t kPoison = 0xFF;

constexpr bool isInSram(uint64_t address, uint64_t bytes) {
  return address >= kSramBegin && address + bytes <= kSramEnd;
}

/// The elements that a nonempty range of SRAM touches, one bit each.
constexpr uint32_t getElementMask(uint32_t address, uint32_t bytes) {
  return (2U << getElement(address + bytes - 1)) - (1U << getElement(address));
}

/// How many of `bytes` from `address` on lie in the element of `address`.
constexpr uint32_t clipToElement(uint32_t address, uint32_t bytes) {
  return std::min(bytes, getElementBegin(getElement(address) + 1) - address);
}

AddressRanges unite(std::vector<AddressRange> ranges);
AddressRanges subtract(const AddressRanges &from, const AddressRanges &holes);

template <typename Ranges>
int64_t getTotalSize(const Ranges &ranges) {
  int64_t bytes = 0;
  for (AddressRange range : ranges)
    bytes += range.size();
  return bytes;
}

/// What kernels and rows may do with one tile's memory.
struct Permissions {
  AddressRanges readable;
  AddressRanges writable;
};

/// The memory of all tiles, at first zero. Only what is touched takes room.
class Sram {
public:
  static llvm::Expected<Sram> allocate();
  /// Says that much of it is about to be touched.
  void expectDenseUse() const;

  uint8_t *at(int tile, uint32_t address) const {
    return static_cast<uint8_t *>(block.base()) + tile * kTileStride +
           (address - kSramBegin);
  }
  uint32_t *wordAt(int tile, uint32_t address) const {
    return reinterpret_cast<uint32_t *>(at(tile, address));
  }

private:
  /// The gap keeps one address of many tiles out of one set of the host's
  /// cache.
  static constexpr size_t kTileStride = kSramBytes + 4096 + 64;

  explicit Sram(llvm::sys::MemoryBlock block) : block(block) {}

  llvm::sys::OwningMemoryBlock block;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_FABRIC_MEMORY_H
