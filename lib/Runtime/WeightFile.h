//===- WeightFile.h - The input file of an upload ---------------*- C++ -*-===//
//
// An upload sends all weights, so a host that may set one again keeps the file.
// That would double the simulator's memory. So what has reached the tiles is
// dropped, and is looked up there if it has to be sent again.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_WEIGHTFILE_H
#define TILE_LIB_RUNTIME_WEIGHTFILE_H

#include "tile/Simulator/Card.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/Support/Memory.h"

namespace tile {

class WeightFile final : public InputFile {
public:
  /// The file of `call`, which `card` is to make. All weights are zero.
  static llvm::Expected<std::unique_ptr<WeightFile>>
  create(const Package &package, const HostCall &call, const Card &card);

  void write(uint64_t offset, ArrayRef<uint8_t> bytes);
  /// Makes all of getBytes valid, until the next upload.
  void prepareAll();
  void prepare(size_t batch) override;
  void release(size_t batch) override;

private:
  WeightFile(const Package &package, const HostCall &call, const Card &card,
             llvm::sys::MemoryBlock block);

  uint8_t *at(uint64_t offset) const {
    return static_cast<uint8_t *>(memory.base()) + offset;
  }
  void hold(uint64_t offset, uint64_t size);
  void indexSlices();

  const Package &package;
  const HostCall &call;
  const Card &card;
  llvm::sys::OwningMemoryBlock memory;
  /// The chunks of `memory` that are valid.
  llvm::BitVector held;
  /// For each batch, the chunks that no later one needs.
  std::vector<std::vector<size_t>> lastUses;
  /// For each chunk, where its bytes lie on the tiles. Empty until needed.
  std::vector<std::vector<Slice>> places;
};

} // namespace tile

#endif // TILE_LIB_RUNTIME_WEIGHTFILE_H
