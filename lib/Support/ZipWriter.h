//===- ZipWriter.h - Streams a ZIP archive ----------------------*- C++ -*-===//
//
// libzip seeks in its output, and wants a member's extra fields before its
// data. Neither suits an archive that is digested and indexed as it goes out.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SUPPORT_ZIPWRITER_H
#define TILE_LIB_SUPPORT_ZIPWRITER_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/raw_ostream.h"

namespace tile {

/// Frames members that are stored, or already deflated, in ZIP64 where sizes
/// need it.
class ZipWriter {
public:
  explicit ZipWriter(llvm::raw_ostream &stream, bool isDeflated = true)
      : stream(stream), isDeflated(isDeflated), start(stream.tell()) {}

  /// The member's bytes go to the stream between these two calls.
  void beginMember(StringRef name, uint64_t plainBytes);
  /// `extra`, unless it is empty, becomes the extra field `extraId`.
  void endMember(uint32_t checksum, uint16_t extraId, StringRef extra);

  void finish();

private:
  uint64_t tell() const { return stream.tell() - start; }

  llvm::raw_ostream &stream;
  bool isDeflated;
  uint64_t start, numMembers = 0;
  std::string directory;

  // The member that is being written.
  std::string name;
  uint64_t plainBytes = 0, headerOffset = 0, dataOffset = 0;
  bool isWide = false;
};

} // namespace tile

#endif // TILE_LIB_SUPPORT_ZIPWRITER_H
