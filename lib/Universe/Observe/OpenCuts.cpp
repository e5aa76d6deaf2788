//===- OpenCuts.cpp - The cuts that attempts can still change -------------===//

#include "OpenCuts.h"

#include "Dataset/Arrays.h"
#include "Engine/CutSums.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::universe;

CutDepths::CutDepths(const Config &config) : early{0}, step(config.cutStep) {
  if (empty())
    return;
  int64_t depth = 1;
  for (; depth < 2 * step; depth = std::max<int64_t>(
                               depth + 1, std::llrint(depth * config.cutRatio)))
    early.push_back(depth);
  early.push_back(llvm::alignTo(depth, step));
}

int64_t CutDepths::operator[](int64_t cut) const {
  int64_t last = std::ssize(early) - 1;
  return cut < last ? early[cut] : early[last] + (cut - last) * step;
}

int64_t CutDepths::getBand(int64_t depth) const {
  if (depth <= early.back())
    return llvm::lower_bound(early, depth) - early.begin();
  return std::ssize(early) - 1 + llvm::divideCeil(depth - early.back(), step);
}

OpenCuts::OpenCuts(const Config &config, Engine &engine)
    : depths(config), engine(engine) {}

llvm::Error OpenCuts::openBefore(int64_t index, int64_t sweep) {
  llvm::Expected<int64_t> next = engine.openCuts(index, sweep);
  if (!next)
    return next.takeError();
  openedSweeps.resize(*next - oldest, sweep);
  return llvm::Error::success();
}

void OpenCuts::dropClosed() {
  engine.closeCuts(oldest, oldest > 0 ? depths[oldest - 1] : -1);
}

llvm::Error OpenCuts::beginSweep(int64_t sweep, const Extremes &depth,
                                 int64_t maxGrowth) {
  if (depths.empty())
    return llvm::Error::success();
  int64_t reach = depth.greatest + kMaxGrowth;
  if (depth.least < 0 || maxGrowth > kMaxGrowth || !llvm::isInt<31>(reach))
    return makeDepthError(sweep - 1);
  if (!firstDepth || reach >= *firstDepth + oph::kBandTableSize - 1) {
    firstDepth = depth.least;
    std::vector<int32_t> bands(oph::kBandTableSize);
    for (auto [i, band] : llvm::enumerate(bands))
      band = depths.getBand(depth.least + i);
    bands.back() = kNoBand;
    engine.setBands(depth.least, bands);
    dropClosed();
  }
  int64_t margin = maxGrowth == 0 ? 256 : std::max<int64_t>(64, 3 * maxGrowth);
  return openBefore(depths.getBand(depth.greatest + margin + 1), sweep);
}

llvm::Error OpenCuts::endSweep(int64_t sweep) {
  return openBefore(getNextIndex(), sweep);
}

std::vector<int32_t> OpenCuts::getOpenDepths() const {
  std::vector<int32_t> open;
  for (int64_t cut = oldest; cut < getNextIndex(); ++cut)
    open.push_back(depths[cut]);
  return open;
}

std::optional<OpenCuts::Complete>
OpenCuts::findComplete(int64_t leastDepth) const {
  if (openedSweeps.empty() || depths[oldest] > leastDepth)
    return std::nullopt;
  return Complete{oldest, openedSweeps.front(), Slice(engine, oldest)};
}

void OpenCuts::closeOldest() {
  openedSweeps.pop_front();
  ++oldest;
  dropClosed();
}

template <typename T>
void OpenCuts::saveField(NpzWriter &arrays, StringRef name,
                         StringRef field) const {
  int64_t length = engine.getField(field).size();
  addRows<T>(
      arrays, name, {std::ssize(openedSweeps), length}, length,
      [this, field](int64_t place, int64_t first, MutableArrayRef<T> part) {
        engine.getFieldOnCut(field, oldest + place).read(first, part);
      });
}

void OpenCuts::save(NpzWriter &arrays) const {
  addColumn<int32_t>(arrays, "open_cut_index", size(),
                     [this](int64_t i) { return oldest + i; });
  arrays.add("open_cut_depth", getOpenDepths());
  addColumn<int32_t>(arrays, "open_cut_opened", size(),
                     [this](int64_t i) { return openedSweeps[i]; });
  saveField<int8_t>(arrays, "open_cut_loads", kLoadField);
  saveField<int32_t>(arrays, "open_cut_ticks", kTicksField);
}

void OpenCuts::restoreField(ArrayReader &arrays, StringRef name,
                            StringRef field) {
  std::vector<FieldTail> rows;
  for (int64_t cut = oldest; cut < getNextIndex(); ++cut)
    rows.push_back({engine.getFieldOnCut(field, cut)});
  NpyHeader header = engine.getField(field).getHeader();
  header.shape.insert(header.shape.begin(), size());
  restoreJoined(arrays, name, header, rows);
}

llvm::Error OpenCuts::restore(ArrayReader &arrays, int64_t closed) {
  std::vector<int32_t> opened = arrays.read<int32_t>("open_cut_opened");
  openedSweeps.assign(opened.begin(), opened.end());
  oldest = closed;
  if (arrays.read<int32_t>("open_cut_depth") != getOpenDepths() ||
      (depths.empty() && !opened.empty()))
    arrays.fail(
        "open_cut_depth",
        "these are not the cuts that follow from --cut-ratio and --cut-step");
  if (arrays.hasFailed())
    return arrays.getError();
  dropClosed();
  if (llvm::Error error =
          openBefore(getNextIndex(), opened.empty() ? 0 : opened.back()))
    return error;
  restoreField(arrays, "open_cut_loads", kLoadField);
  restoreField(arrays, "open_cut_ticks", kTicksField);
  if (arrays.hasFailed() || depths.empty())
    return arrays.getError();

  // With every carrier outside the open cuts, their sums are their states.
  return engine.getField(engine.law.interface.bandField)
      .write<int32_t>(0, std::vector<int32_t>(engine.geometry.sizes.carriers,
                                              getNextIndex()));
}
