//===- Series.cpp - Snapshots at a fixed cadence --------------------------===//

#include "Series.h"

#include "Dataset/CutFile.h"

using namespace tile;
using namespace tile::universe;

constexpr llvm::StringLiteral counters[] = {kCurrentEventsField,
                                            kDescentEventsField};

template <typename Values>
using ElementOf = typename std::remove_cvref_t<Values>::value_type;

template <typename BlockType, typename Visit>
void Series::forEachArray(const Config &config, BlockType &block, Visit visit) {
  Sizes sizes = config.getSizes();
  visit("cells", block.cells, sizes.carriers);
  visit("nonzero_current_events", block.currents, sizes.carriers);
  visit("descent_events", block.descents, sizes.carriers);
  if (config.level > kSeriesLevel)
    visit("level5_sums", block.coarseSums, Sizes(kSeriesLevel).carriers);
  else
    visit("ports", block.ports, sizes.ports);
  if (config.twists)
    visit("plaquette_charge", block.charges, sizes.plaquettes);
}

Series::Series(const Config &config, Engine &engine)
    : config(config), engine(engine) {}

int64_t Series::getSnapshotBytes(const Config &config) {
  Block block;
  int64_t bytes = 0;
  forEachArray(config, block,
               [&](StringRef name, auto &values, int64_t columns) {
                 bytes += columns * (name == "cells" ? 1 : sizeof(values[0]));
               });
  return bytes;
}

void Series::resetCounts() {
  std::vector<int32_t> zeros(engine.geometry.sizes.carriers);
  for (StringRef counter : counters)
    llvm::cantFail(engine.getField(counter).write<int32_t>(0, zeros));
}

static void appendSaturated(std::vector<uint16_t> &target,
                            const Field &counts) {
  for (int32_t count : counts.readFrom<int32_t>())
    target.push_back(std::clamp(count, 0, UINT16_MAX));
}

void Series::takeSnapshot(int64_t sweeps) {
  std::vector<int8_t> loads = engine.getField(kLoadField).readFrom<int8_t>();
  std::vector<int16_t> cells = sumByCarrier(loads);
  block.sweeps.push_back(sweeps);
  llvm::append_range(block.cells, cells);
  appendSaturated(block.currents, engine.getField(kCurrentEventsField));
  appendSaturated(block.descents, engine.getField(kDescentEventsField));
  resetCounts();
  if (config.level > kSeriesLevel) {
    std::vector<int32_t> sums(Sizes(kSeriesLevel).carriers);
    for (auto [carrier, load] : llvm::enumerate(cells))
      sums[carrier >> 2 * (config.level - kSeriesLevel)] += load;
    llvm::append_range(block.coarseSums, sums);
  } else {
    llvm::append_range(block.ports, loads);
  }
  if (config.twists)
    llvm::append_range(block.charges, engine.getClasses().readFrom<int8_t>(
                                          engine.geometry.sizes.internalFaces));
}

NpzWriter Series::takeBlock() {
  Block taken = std::exchange(block, {});
  int64_t rows = taken.sweeps.size();
  bool fitsBytes = llvm::all_of(taken.cells, llvm::isUInt<8>);
  NpzWriter arrays;
  arrays.add("sweep", taken.sweeps);
  forEachArray(
      config, taken, [&](StringRef name, auto &values, int64_t columns) {
        if (name == "cells" && fitsBytes)
          arrays.add(name, std::vector<uint8_t>(values.begin(), values.end()),
                     {rows, columns});
        else
          arrays.add(name, std::move(values), {rows, columns});
      });
  return arrays;
}

void Series::save(NpzWriter &arrays) const {
  arrays.add("series_sweep", block.sweeps);
  forEachArray(config, block,
               [&](StringRef name, auto &values, int64_t columns) {
                 arrays.addBorrowed(("series_" + name).str(),
                                    {NpyType::of<ElementOf<decltype(values)>>(),
                                     {std::ssize(block.sweeps), columns}},
                                    values.data());
               });
  for (StringRef counter : counters)
    engine.getField(counter).addTo(arrays, ("counter_" + counter).str());
}

void Series::restore(ArrayReader &arrays) {
  block.sweeps = arrays.read<int64_t>("series_sweep");
  forEachArray(
      config, block, [&](StringRef name, auto &values, int64_t columns) {
        values = arrays.read<ElementOf<decltype(values)>>(
            ("series_" + name).str(), {std::ssize(block.sweeps), columns});
      });
  for (StringRef counter : counters)
    engine.getField(counter).restore(arrays, ("counter_" + counter).str());
}
