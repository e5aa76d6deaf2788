//===- HostBatches.cpp - Cuts what tiles move into batches ----------------===//

#include "tile/Package/HostBatches.h"

#include "tile/Target/Supervisor/HostRows.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace tile;
using namespace tile::host;

constexpr uint32_t kCommandPage = 0, kSlotsPage = 1;
/// The boot loader takes the images in groups of 64.
constexpr uint32_t kStartupMark = kNumTiles / 64;

std::vector<Batch> host::cutBatches(ArrayRef<Stream> streams) {
  std::vector<Batch> batches;
  std::vector<size_t> queued(kNumTiles);
  for (auto [index, stream] : llvm::enumerate(streams))
    for (uint64_t offset = 0; offset < stream.size; offset += kPieceBytes) {
      size_t batch = queued[stream.tile]++;
      if (batch == batches.size())
        batches.emplace_back();
      batches[batch].emplace_back(
          stream.tile, index, offset,
          std::min<uint64_t>(stream.size - offset, kPieceBytes));
    }
  for (Batch &batch : batches)
    std::ranges::sort(batch, {}, &Piece::tile);
  return batches;
}

Slots::Slots(std::vector<int> tiles) : tiles(std::move(tiles)) {
  llvm::sort(this->tiles);
  this->tiles.erase(llvm::unique(this->tiles), this->tiles.end());
}

uint32_t Slots::lookup(int tile) const {
  return llvm::lower_bound(tiles, tile) - tiles.begin();
}

HostExchange Slots::createExchange() const {
  return {.startupMark = kStartupMark,
          .commandPage = kCommandPage,
          .pages = {{kCommandPage, kPieceBytes},
                    {kSlotsPage, uint64_t{kPieceBytes} * tiles.size()}},
          .attachOrder = {kCommandPage, kSlotsPage}};
}

void Slots::addBatches(ArrayRef<Stream> streams, HostFile &file) const {
  // Those that do not end before the stream's next piece.
  auto pending = llvm::map_to_vector(
      streams, [](const Stream &stream) { return ArrayRef(stream.parts); });
  for (const Batch &batch : cutBatches(streams)) {
    for (const Piece &piece : batch) {
      uint64_t slot = uint64_t{kPieceBytes} * lookup(piece.tile);
      uint64_t pieceEnd = piece.offset + piece.size;
      ArrayRef<Stream::Part> &parts = pending[piece.stream];
      for (const Stream::Part &part : parts) {
        if (part.offset >= pieceEnd)
          break;
        uint64_t begin = std::max(part.offset, piece.offset);
        uint64_t end = std::min(part.offset + part.size, pieceEnd);
        if (begin < end)
          file.slices.emplace_back(kSlotsPage, slot + begin - piece.offset,
                                   part.fileOffset + begin - part.offset,
                                   end - begin);
      }
      parts = parts.drop_while([&](const Stream::Part &part) {
        return part.offset + part.size <= pieceEnd;
      });
    }
    file.batchEnds.push_back(file.slices.size());
  }
}
