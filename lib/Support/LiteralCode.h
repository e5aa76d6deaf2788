//===- LiteralCode.h - A deflate block without matches ----------*- C++ -*-===//
//
// In arrays of random loads or positions, a search for matches takes most of
// the time and gains nothing. ISA-L cannot leave it out, and zlib, which can,
// is slower than ISA-L is with it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SUPPORT_LITERALCODE_H
#define TILE_LIB_SUPPORT_LITERALCODE_H

#include "tile/Support/LLVM.h"

#include <array>
#include <string>

namespace tile {

/// A Huffman code for all bytes, fitted to a sample of some.
class LiteralCode {
public:
  explicit LiteralCode(ArrayRef<char> plain);

  /// Returns about the size that `encode` would give.
  size_t countBytes(ArrayRef<char> plain) const;

  /// Returns deflate blocks that end on a byte.
  std::string encode(ArrayRef<char> plain, bool isLast) const;

  /// The bytes, and the end of the block.
  static constexpr int kNumSymbols = 257;

private:
  std::array<uint8_t, kNumSymbols> lengths;
};

} // namespace tile

#endif // TILE_LIB_SUPPORT_LITERALCODE_H
