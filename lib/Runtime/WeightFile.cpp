//===- WeightFile.cpp - The input file of an upload -----------------------===//

#include "WeightFile.h"

#include "tile/Support/Error.h"
#include "tile/Support/MappedMemory.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Endian.h"

#include <sys/mman.h>

using namespace tile;

/// A multiple of the page size.
constexpr uint64_t kChunkBytes = 1 << 16;

static auto getChunks(uint64_t offset, uint64_t size) {
  uint64_t first = offset / kChunkBytes;
  return llvm::seq(first,
                   size ? llvm::divideCeil(offset + size, kChunkBytes) : first);
}

WeightFile::WeightFile(const Package &package, const HostCall &call,
                       const Card &card, llvm::sys::MemoryBlock block)
    : InputFile({static_cast<uint8_t *>(block.base()), call.input.getSize()}),
      package(package), call(call), card(card), memory(block),
      held(llvm::divideCeil(call.input.getSize(), kChunkBytes), true),
      lastUses(call.input.batchEnds.size()) {
  llvm::BitVector isKept(held.size());
  for (const FilePart &part : call.input.parts) {
    if (part.kind == FilePart::Kind::Weight)
      continue;
    // Only weights can be found again on the tiles.
    for (size_t chunk : getChunks(part.offset, part.size))
      isKept.set(chunk);
    if (part.kind == FilePart::Kind::Number)
      llvm::support::endian::write32le(at(part.offset), call.number);
  }
  for (size_t batch : llvm::reverse(llvm::seq(lastUses.size())))
    for (const HostSlice &slice : getBatch(call.input, batch))
      for (size_t chunk : getChunks(slice.fileOffset, slice.size))
        if (!isKept[chunk]) {
          isKept.set(chunk);
          lastUses[batch].push_back(chunk);
        }
}

llvm::Expected<std::unique_ptr<WeightFile>>
WeightFile::create(const Package &package, const HostCall &call,
                   const Card &card) {
  auto block = mapMemory(llvm::alignTo(call.input.getSize(), kChunkBytes),
                         "the file of weights");
  if (!block)
    return block.takeError();
  return std::unique_ptr<WeightFile>(
      new WeightFile(package, call, card, *block));
}

void WeightFile::indexSlices() {
  std::vector<std::vector<Slice>> index(held.size());
  for (const FilePart &part : call.input.parts) {
    if (part.kind != FilePart::Kind::Weight)
      continue;
    for (const Slice &slice : package.weights[part.index].slices) {
      uint64_t offset = part.offset + slice.fileOffset;
      for (uint64_t chunk : getChunks(offset, slice.size)) {
        uint64_t begin = std::max(offset, chunk * kChunkBytes);
        uint64_t end = std::min(offset + slice.size, (chunk + 1) * kChunkBytes);
        index[chunk].push_back({slice.physicalTile,
                                uint32_t(slice.address + begin - offset), begin,
                                end - begin});
      }
    }
  }
  places = std::move(index);
}

void WeightFile::hold(uint64_t offset, uint64_t size) {
  for (size_t chunk : getChunks(offset, size)) {
    if (held[chunk])
      continue;
    if (places.empty())
      indexSlices();
    for (const Slice &slice : places[chunk])
      llvm::copy(card.inspect(slice), at(slice.fileOffset));
    held.set(chunk);
  }
}

void WeightFile::write(uint64_t offset, ArrayRef<uint8_t> bytes) {
  hold(offset, bytes.size());
  llvm::copy(bytes, at(offset));
}

void WeightFile::prepareAll() { hold(0, call.input.getSize()); }

void WeightFile::prepare(size_t batch) {
  for (const HostSlice &slice : getBatch(call.input, batch))
    hold(slice.fileOffset, slice.size);
}

void WeightFile::release(size_t batch) {
  for (size_t chunk : lastUses[batch]) {
    held.reset(chunk);
    madvise(at(chunk * kChunkBytes), kChunkBytes, MADV_DONTNEED);
  }
}
