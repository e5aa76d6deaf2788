//===- DeflatePieces.h - A deflate stream for several threads ---*- C++ -*-===//
//
// A piece is some deflate blocks that end on a byte and depend on no earlier
// ones. Pieces made on different threads thus join into one stream that any
// reader takes, and a reader who knows where they lie can share them out again.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SUPPORT_DEFLATEPIECES_H
#define TILE_LIB_SUPPORT_DEFLATEPIECES_H

#include "tile/Support/LLVM.h"

#include <optional>
#include <string>
#include <vector>

namespace tile {

constexpr int64_t kPieceBytes = 256 << 10;

/// The CRC-32 of some bytes, and their number.
struct Checksum {
  static Checksum of(ArrayRef<char> bytes);

  void append(const Checksum &next);

  uint32_t value = 0;
  uint64_t numBytes = 0;
};

/// Deflates at most `kPieceBytes`. The result depends on nothing else.
std::string deflatePiece(ArrayRef<char> plain, bool isLast);

/// Inflates one or more pieces. Fails unless they fill `plain` exactly.
bool inflatePieces(ArrayRef<char> deflated, MutableArrayRef<char> plain);

/// Where the pieces of an archive's member lie. Span 0 is the .npy header, and
/// the others hold `spanBytes` of elements each, the last one what is left.
struct PieceIndex {
  /// The ZIP extra field that holds the index, as 32-bit words.
  static constexpr uint16_t kExtraId = 0x5354;
  static constexpr int64_t kMostSpans = 16'000;

  /// Gives nothing unless the index fits a member of these sizes: a tool that
  /// packs the member again may have kept its extra fields.
  static std::optional<PieceIndex> decode(StringRef field, uint64_t plainBytes,
                                          uint64_t deflatedBytes);
  std::string encode() const;

  uint32_t headerBytes = 0, spanBytes = 0;
  std::vector<uint32_t> deflatedSizes;
};

} // namespace tile

#endif // TILE_LIB_SUPPORT_DEFLATEPIECES_H
