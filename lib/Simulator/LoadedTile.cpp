//===- LoadedTile.cpp - A tile's image in its memory ----------------------===//

#include "LoadedTile.h"

#include "Fabric/Rules.h"

using namespace tile;
using namespace tile::sim;

const Segment *LoadedTile::findSegment(SegmentKind kind,
                                       uint32_t address) const {
  auto found = llvm::partition_point(segments, [&](const Segment *segment) {
    return segment->address + segment->size <= address;
  });
  if (found == segments.end() || (*found)->address > address ||
      (*found)->kind != kind)
    return nullptr;
  return *found;
}

std::optional<uint32_t> LoadedTile::getKernel(const Segment &segment) const {
  if (segment.routine && debug->routines[*segment.routine].isKernel())
    return segment.routine;
  return std::nullopt;
}

static AddressRanges join(AddressRanges first, const AddressRanges &second) {
  for (AddressRange range : second)
    first.insert(range);
  return first;
}

static void load(LoadedTile &loaded, const AddressRanges &parameters) {
  const TileImage &image = *loaded.image;
  for (const Segment &segment : image.segments) {
    llvm::copy(segment.data, loaded.at(segment.address));
    if (segment.size > 0)
      loaded.segments.push_back(&segment);
  }
  llvm::sort(loaded.segments, [](const Segment *left, const Segment *right) {
    return left->address < right->address;
  });
  AddressRanges data = image.getAddresses(SegmentKind::Data);
  loaded.rows = image.getAddresses(SegmentKind::Rows);
  loaded.permissions = {data, subtract(data, parameters)};
  loaded.programStores = image.getAddresses(SegmentKind::Runtime);
  loaded.kernelStores = join(loaded.permissions.writable, loaded.programStores);
  loaded.routineStores = join(loaded.kernelStores, loaded.rows);
}

std::vector<LoadedTile> sim::loadTiles(const Package &package,
                                       const Sram &sram) {
  std::vector<std::vector<AddressRange>> parameters(kNumTiles);
  for (const Binding &binding : package.weights)
    for (const Slice &slice : binding.slices)
      parameters[slice.physicalTile].emplace_back(slice.address,
                                                  slice.address + slice.size);
  std::vector<LoadedTile> tiles(package.tiles.size());
  forEach(tiles.size(), [&](size_t index) {
    const TileImage &image = package.tiles[index];
    tiles[index] = {&sram, &package.debug, &image, image.physicalTile};
    tiles[index].ampFlags = &package.ampFlags;
    load(tiles[index], unite(std::move(parameters[image.physicalTile])));
  });
  return tiles;
}
