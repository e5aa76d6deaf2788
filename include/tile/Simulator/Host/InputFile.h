//===- InputFile.h - The input file of a host call --------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_HOST_INPUTFILE_H
#define TILE_SIMULATOR_HOST_INPUTFILE_H

#include "tile/Package/HostExchange.h"
#include "tile/Support/LLVM.h"

#include "llvm/ADT/ArrayRef.h"

namespace tile {

/// The slices of one of `file`'s batches.
inline ArrayRef<HostSlice> getBatch(const HostFile &file, size_t batch) {
  return ArrayRef(file.slices)
      .take_front(file.batchEnds[batch])
      .drop_front(batch == 0 ? 0 : file.batchEnds[batch - 1]);
}

/// Packed bytes. A subclass need hold only those of the batch that is under
/// way.
class InputFile {
public:
  explicit InputFile(ArrayRef<uint8_t> bytes) : bytes(bytes) {}
  virtual ~InputFile() = default;

  ArrayRef<uint8_t> getBytes() const { return bytes; }
  /// The host is about to copy this batch.
  virtual void prepare(size_t /*batch*/) {}
  /// The tiles have put this batch, and those before it, in their places.
  virtual void release(size_t /*batch*/) {}

private:
  ArrayRef<uint8_t> bytes;
};

} // namespace tile

#endif // TILE_SIMULATOR_HOST_INPUTFILE_H
