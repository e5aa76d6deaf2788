//===- LoadedTile.cpp - A tile's image in its memory ----------------------===//

#include "LoadedTile.h"

#include "Fabric/Rules.h"
#include "tile/Target/ISA/InstructionSet.h"

using namespace tile;
using namespace tile::sim;

/// A tile that waits for a call has its first packets' headers below this.
constexpr uint32_t kHostTablesEnd = 0x50180;

const LoadedTile::Extent *LoadedTile::findExtent(SegmentKind kind,
                                                 uint32_t address) const {
  auto found = llvm::partition_point(
      extents, [&](const Extent &extent) { return extent.end <= address; });
  return found != extents.end() && found->begin <= address &&
                 found->kind == kind
             ? &*found
             : nullptr;
}

const Segment *LoadedTile::findSegment(SegmentKind kind,
                                       uint32_t address) const {
  const Extent *extent = findExtent(kind, address);
  return extent ? segments[extent - extents.data()] : nullptr;
}

static AddressRanges join(AddressRanges first, const AddressRanges &second) {
  for (AddressRange range : second)
    first.insert(range);
  return first;
}

void LoadedTile::writeImage() const {
  for (const Segment *segment : segments) {
    uint8_t *end = llvm::copy(segment->data, at(segment->address));
    if (segment->kind != SegmentKind::Data)
      std::fill(end, at(segment->address) + segment->size, 0);
  }
}

static std::vector<uint32_t> findPhaseSites(const LoadedTile &loaded) {
  auto getSync = [](int zone) {
    return ipu::encode(*ipu::select(ipu::Opcode::Sync, {zone}));
  };
  static const uint32_t active = getSync(ipu::zone::kAllTiles);
  static const uint32_t idle = getSync(ipu::zone::kWaived);
  std::vector<uint32_t> sites;
  for (const Segment *segment : loaded.segments)
    if (segment->kind == SegmentKind::Program)
      for (auto [number, word] : llvm::enumerate(segment->data.getWords()))
        if (word == active || word == idle)
          sites.push_back(segment->address + 4 * number);
  return sites;
}

static void describe(LoadedTile &loaded, const AddressRanges &parameters,
                     AddressRanges kept) {
  const TileImage &image = *loaded.image;
  for (const Segment &segment : image.segments)
    if (segment.size > 0)
      loaded.segments.push_back(&segment);
  llvm::sort(loaded.segments, [](const Segment *left, const Segment *right) {
    return left->address < right->address;
  });
  for (const Segment *segment : loaded.segments) {
    bool isKernel = segment->routine &&
                    loaded.debug->routines[*segment->routine].isKernel();
    loaded.extents.push_back({segment->address,
                              segment->address + segment->size, segment->kind,
                              isKernel ? segment->routine : std::nullopt});
    if (segment->kind == SegmentKind::Program)
      loaded.program = loaded.extents.back();
  }
  loaded.phaseSites = findPhaseSites(loaded);
  AddressRanges data = image.getAddresses(SegmentKind::Data);
  loaded.rows = image.getAddresses(SegmentKind::Rows);
  loaded.permissions = {data, subtract(data, parameters)};
  loaded.programStores = image.getAddresses(SegmentKind::Runtime);
  loaded.kernelStores = join(loaded.permissions.writable, loaded.programStores);
  loaded.routineStores = join(loaded.kernelStores, loaded.rows);

  Permissions &relay = loaded.relayPermissions;
  relay.writable = loaded.kernelStores;
  relay.writable.insert({kHostWindowBegin, kHostWindowEnd});
  relay.readable = join(relay.writable, data);

  kept.insert({kHostWindowBegin, kHostTablesEnd});
  loaded.temporaries = subtract(loaded.permissions.writable, kept);
}

/// For each physical tile, the memory that `bindings` have there.
static std::vector<std::vector<AddressRange>>
listSlices(ArrayRef<Binding> bindings) {
  std::vector<std::vector<AddressRange>> slices(kNumTiles);
  for (const Binding &binding : bindings)
    for (const Slice &slice : binding.slices)
      slices[slice.physicalTile].emplace_back(slice.address,
                                              slice.address + slice.size);
  return slices;
}

std::vector<LoadedTile> sim::describeTiles(const Package &package,
                                           const TileImage *idle,
                                           const Sram &sram) {
  auto parameters = listSlices(package.weights);
  auto state = listSlices(package.state);
  std::vector<LoadedTile> tiles(package.tiles.size() + (idle != nullptr));
  forEach(tiles.size(), [&](size_t index) {
    const TileImage &image =
        index < package.tiles.size() ? package.tiles[index] : *idle;
    int tile = image.physicalTile;
    tiles[index] = {&sram, &package.debug, &image, tile, &package.ampFlags};
    describe(tiles[index], unite(std::move(parameters[tile])),
             unite(std::move(state[tile])));
  });
  return tiles;
}
