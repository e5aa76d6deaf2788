//===- Addresses.h - Banks and packed pointers ------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_ADDRESSES_H
#define TILE_LIB_SIMULATOR_PROCESSOR_ADDRESSES_H

#include "tile/Target/Machine.h"
#include "llvm/Support/MathExtras.h"

#include <array>

namespace tile::processor {

/// Chooses between the two banks of an interleaved element.
constexpr uint32_t kBankBit = 8;
/// A load of this many bytes needs both banks.
constexpr uint32_t kWideLoadBytes = 16;

/// Whether `address` lies in the element of `pc`, which is executable.
constexpr bool isInCodeElement(uint32_t address, uint32_t pc) {
  return (address ^ pc) < kExecutableElementBytes;
}

constexpr bool shareBank(uint32_t x, uint32_t y) {
  uint32_t bankBits = x < kInterleavedBegin
                          ? -kExecutableElementBytes
                          : -kInterleavedElementBytes | kBankBit;
  return ((x ^ y) & bankBits) == 0;
}

/// The pointers of the pace instructions: two to load and one to store.
using Pointers = std::array<uint32_t, 3>;
constexpr int kStorePointer = 2;
constexpr int kPointerBits = 21;
constexpr uint32_t kPointerMask = (1 << kPointerBits) - 1;

/// The third pointer fills the bits that the other two leave in their words.
constexpr uint64_t pack(Pointers pointers) {
  uint32_t third = pointers[2] & kPointerMask;
  return llvm::Make_64((pointers[1] & kPointerMask) |
                           third >> (32 - kPointerBits) << kPointerBits,
                       (pointers[0] & kPointerMask) | third << kPointerBits);
}

constexpr Pointers unpack(uint64_t packed) {
  uint32_t low = llvm::Lo_32(packed), high = llvm::Hi_32(packed);
  uint32_t third = low >> kPointerBits | high >> kPointerBits
                                                     << (32 - kPointerBits);
  return {low & kPointerMask, high & kPointerMask, third & kPointerMask};
}

/// Each access of a pace instruction has this many bits of its flags.
constexpr int kSelectorBits = 2;

/// The items by which the lowest selector of `flags` moves a pointer: one, or
/// a field of `strides`.
constexpr int32_t getStride(uint32_t strides, uint32_t flags) {
  constexpr int kStrideBits = 10;
  uint64_t choices = uint64_t{strides} << kStrideBits | 1;
  uint32_t selector = flags % (1 << kSelectorBits);
  return llvm::SignExtend32<kStrideBits>(choices >> kStrideBits * selector);
}

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_ADDRESSES_H
