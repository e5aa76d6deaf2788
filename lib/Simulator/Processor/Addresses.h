//===- Addresses.h - Banks and packed pointers ------------------*- C++ -*-===//
//
// A Word is a uint32_t, or a vector of them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_ADDRESSES_H
#define TILE_LIB_SIMULATOR_PROCESSOR_ADDRESSES_H

#include "tile/Target/Machine/Machine.h"

#include <array>

namespace tile::processor {

/// Chooses between the two banks of an interleaved element.
constexpr uint32_t kBankBit = 8;
/// A load of this many bytes needs both banks.
constexpr uint32_t kWideLoadBytes = 16;

/// Whether `address` lies in the element of `pc`, which is executable.
template <typename Word>
[[gnu::always_inline]] inline auto isInCodeElement(Word address, uint32_t pc) {
  return (address ^ pc) < kExecutableElementBytes;
}

template <typename Word>
[[gnu::always_inline]] inline auto shareBank(Word x, Word y) {
  Word bankBits = x < kInterleavedBegin
                      ? Word(-kExecutableElementBytes)
                      : Word(-kInterleavedElementBytes | kBankBit);
  return ((x ^ y) & bankBits) == 0;
}

/// The pointers of the pace instructions: two to load and one to store.
using Pointers = std::array<uint32_t, 3>;
/// The same, as a pair of registers holds them.
using PackedPointers = std::array<uint32_t, 2>;
constexpr int kStorePointer = 2;
constexpr int kPointerBits = 21, kSpareBits = 32 - kPointerBits;
constexpr uint32_t kPointerMask = (1 << kPointerBits) - 1;

/// The third pointer fills the bits that the other two leave in their words.
template <typename Word>
[[gnu::always_inline]] inline std::array<Word, 2>
pack(const std::array<Word, 3> &pointers) {
  Word third = pointers[2] & kPointerMask;
  return {(pointers[0] & kPointerMask) | third << kPointerBits,
          (pointers[1] & kPointerMask) | (third >> kSpareBits) << kPointerBits};
}

template <typename Word>
[[gnu::always_inline]] inline std::array<Word, 3>
unpack(const std::array<Word, 2> &pair) {
  Word third = pair[0] >> kPointerBits | (pair[1] >> kPointerBits)
                                             << kSpareBits;
  return {pair[0] & kPointerMask, pair[1] & kPointerMask, third & kPointerMask};
}

/// Each access of a pace instruction has this many bits of its flags.
constexpr int kSelectorBits = 2;

/// The items by which the lowest selector of `flags` moves a pointer: one, or
/// a signed field of `strides`.
template <typename Word>
[[gnu::always_inline]] inline Word getStride(Word strides, uint32_t flags) {
  constexpr uint32_t kBits = 10, kSign = 1 << (kBits - 1);
  uint32_t selector = flags % (1 << kSelectorBits);
  if (selector == 0)
    return 1;
  Word field = strides >> kBits * (selector - 1) & (2 * kSign - 1);
  return (field ^ kSign) - kSign;
}

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_ADDRESSES_H
