//===- PageMemory.cpp - What a profile's page knows of each card ----------===//

#include "ProfilePage.h"

using namespace tile;
using namespace tile::profile;

static void addSegments(Page &page, StringRef prefix, const Package &package) {
  Column first = {0}, physical, kinds, addresses, sizes;
  for (const TileImage &image : package.tiles) {
    physical.push_back(image.physicalTile);
    for (SegmentKind kind :
         {SegmentKind::Data, SegmentKind::Runtime, SegmentKind::Routine,
          SegmentKind::Program, SegmentKind::Rows, SegmentKind::Tables,
          SegmentKind::Host}) {
      for (llvm::AddressRange range : image.getAddresses(kind)) {
        kinds.push_back(static_cast<int>(kind));
        addresses.push_back(static_cast<int64_t>(range.start()));
        sizes.push_back(static_cast<int64_t>(range.size()));
      }
    }
    first.push_back(std::ssize(kinds));
  }
  page.addColumn(prefix + "tile.physical", physical);
  page.addColumn(prefix + "tile.firstSegment", first);
  page.addColumn(prefix + "segment.kind", kinds);
  page.addColumn(prefix + "segment.address", addresses);
  page.addColumn(prefix + "segment.size", sizes);
}

static Json addBuffers(Page &page, StringRef prefix, const Package &package) {
  Json::array_t buffers;
  Column first = {0}, tiles, counts, addresses, sizes;
  for (const BufferInfo &buffer : package.debug.buffers) {
    buffers.push_back({{"name", buffer.name},
                       {"location", buffer.location},
                       {"layout", buffer.layout},
                       {"firstStep", buffer.firstStep},
                       {"lastStep", buffer.lastStep}});
    for (const BufferExtent &extent : buffer.extents) {
      tiles.push_back(extent.firstTile);
      counts.push_back(extent.numTiles);
      addresses.push_back(extent.address);
      sizes.push_back(extent.size);
    }
    first.push_back(std::ssize(tiles));
  }
  page.addColumn(prefix + "buffer.firstExtent", first);
  page.addColumn(prefix + "extent.firstTile", tiles);
  page.addColumn(prefix + "extent.tiles", counts);
  page.addColumn(prefix + "extent.address", addresses);
  page.addColumn(prefix + "extent.size", sizes);
  return buffers;
}

static Json describeBinding(const Binding &binding, StringRef role) {
  constexpr llvm::StringLiteral kOrders[] = {"row-major", "left", "weight"};
  const Layout &layout = binding.layout;
  Json::array_t shard;
  for (const Partition &dim : layout.dims)
    shard.push_back(*llvm::max_element(dim.extents));
  return {{"name", binding.name},
          {"role", role},
          {"type", stringifyScalarType(binding.deviceType)},
          {"shape", layout.getShape()},
          {"grid", layout.getGrid()},
          {"shard", std::move(shard)},
          {"order", kOrders[static_cast<int>(layout.order.kind)]},
          {"transposed", layout.order.transposed},
          {"replicas", layout.replicas.size()},
          {"spread", layout.spread},
          {"members", binding.members}};
}

/// A package counts results through all entry points, and callers within one.
static std::string getResultName(const CardCall &call, const Binding &result) {
  if (call.package->entries.empty())
    return result.name;
  ArrayRef<unsigned> own = call.package->entries[call.entry].results;
  return "result" +
         std::to_string(llvm::find(own, result.position) - own.begin());
}

/// Leaves out the inputs and results of other entry points.
static Json addBindings(Page &page, StringRef prefix, const CardCall &call) {
  const Package &package = *call.package;
  Json::array_t bindings;
  for (auto [list, role] : {std::pair(&package.inputs, "input"),
                            std::pair(&package.weights, "parameter"),
                            std::pair(&package.state, "state"),
                            std::pair(&package.outputs, "result")}) {
    for (const Binding &binding : *list) {
      if (binding.slices.empty() ||
          (list == &package.inputs && !package.takes(call.entry, binding)) ||
          (list == &package.outputs && !package.gives(call.entry, binding)))
        continue;
      Column bytes(kNumTiles);
      for (const Slice &slice : binding.slices)
        bytes[toLogical(slice.physicalTile)] +=
            static_cast<int64_t>(slice.size);
      page.addColumn(prefix + "binding." + llvm::Twine(bindings.size()), bytes);
      Json &row = bindings.emplace_back(describeBinding(binding, role));
      row["label"] = list == &package.outputs ? getResultName(call, binding)
                                              : binding.name;
      row["isSplat"] =
          list == &package.weights &&
          std::ssize(binding.data) == getByteSize(binding.hostType);
    }
  }
  return bindings;
}

void profile::addCards(Page &page, ArrayRef<CardCall> calls) {
  Json::array_t cards;
  size_t firstStep = 0;
  for (const CardCall &call : calls) {
    const Package &package = *call.package;
    std::string prefix = "card." + std::to_string(cards.size()) + ".";
    addSegments(page, prefix, package);
    cards.push_back({{"number", call.card.value_or(0)},
                     {"firstStep", firstStep},
                     {"passes", package.passes.getCount()},
                     {"buffers", addBuffers(page, prefix, package)},
                     {"bindings", addBindings(page, prefix, call)}});
    firstStep += package.debug.steps.size();
  }
  page.addFact("cards", std::move(cards));
}
