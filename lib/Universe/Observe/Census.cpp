//===- Census.cpp - Sums and extremes over a state ------------------------===//

#include "Census.h"

#include "Engine/PackedField.h"
#include "Engine/Service.h"
#include "Ranks/Threads.h"

#include "llvm/Support/MathExtras.h"

#include <mutex>

using namespace tile;
using namespace tile::universe;

/// A block's records stay in the second-level cache while its fields are read.
constexpr int64_t carriersPerBlock = 2048;
constexpr int64_t plaquettesPerBlock = 1 << 17;

Band::Band(int64_t totalLoad, int64_t ports)
    : total(totalLoad), low(llvm::divideFloorSigned(totalLoad, ports)) {
  int64_t high = total - low * ports;
  leastSquares = (ports - high) * low * low + high * (low + 1) * (low + 1);
}

// Most bytes have one of two values. Several tables keep the increments from
// waiting for each other.
void ByteCounts::add(ArrayRef<int8_t> values) {
  constexpr size_t lanes = 8;
  uint32_t tables[lanes][256] = {};
  for (; values.size() >= lanes; values = values.drop_front(lanes))
    for (size_t lane = 0; lane < lanes; ++lane)
      ++tables[lane][static_cast<uint8_t>(values.data()[lane])];
  for (int8_t value : values)
    ++counts[static_cast<uint8_t>(value)];
  for (const auto &table : tables)
    for (size_t i = 0; i < counts.size(); ++i)
      counts[i] += table[i];
}

void ByteCounts::add(const ByteCounts &other) {
  for (auto [count, more] : llvm::zip_equal(counts, other.counts))
    count += more;
}

int64_t ByteCounts::sum(function_ref<int64_t(int)> getWeight) const {
  int64_t total = 0;
  for (size_t i = 0; i < counts.size(); ++i)
    if (counts[i])
      total += counts[i] * getWeight(static_cast<int8_t>(i));
  return total;
}

int64_t ByteCounts::getSum() const {
  return sum([](int x) { return x; });
}

int64_t ByteCounts::getSumOfSquares() const {
  return sum([](int x) { return x * x; });
}

int64_t ByteCounts::countOutside(const Band &band) const {
  return sum([&](int x) { return x < band.low || x > band.low + 1; });
}

Histogram ByteCounts::countClamped() const {
  Histogram histogram;
  for (int bin = 0; bin < oph::kNumClasses; ++bin)
    histogram[bin] = sum(
        [&](int x) { return std::clamp(x, 0, oph::kNumClasses - 1) == bin; });
  return histogram;
}

Histogram ByteCounts::countClasses() const {
  Histogram histogram;
  for (int bin = 0; bin < oph::kNumClasses; ++bin)
    histogram[bin] = sum([&](int x) { return getClass(x) == bin; });
  return histogram;
}

void Extremes::add(ArrayRef<int32_t> values) {
  Extremes part;
  for (int32_t value : values) {
    part.least = std::min(part.least, value);
    part.greatest = std::max(part.greatest, value);
    part.sum += value;
  }
  part.count = values.size();
  add(part);
}

void Extremes::add(const Extremes &other) {
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
  sum += other.sum;
  count += other.count;
}

void Census::add(const Census &other) {
  loads.add(other.loads);
  internalClasses.add(other.internalClasses);
  screenClasses.add(other.screenClasses);
  depth.add(other.depth);
  nativeDepth.add(other.nativeDepth);
  ticks.add(other.ticks);
}

/// Adds some carriers' elements of a field to `summary`.
template <typename T, typename Summary>
static void summarize(const Share &share, StringRef name, Interval carriers,
                      Summary &summary) {
  const oph::FieldLayout &layout = share.law.interface.getField(name);
  SmallVector<T, 0> values;
  values.resize_for_overwrite(carriers.size() * layout.perCarrier);
  PackedField(layout, share.state.get(), share.geometry.sizes.carriers)
      .read(carriers.begin * layout.perCarrier, asBytes<T>(values));
  summary.add(values);
}

Census Census::takeOfShare(const Share &share, bool twists) {
  Census all;
  std::mutex mutex;
  forEachBlock(share.carriers.size(), carriersPerBlock,
               [&](int64_t first, int64_t count) {
                 first += share.carriers.begin;
                 Interval carriers{first, first + count};
                 Census part;
                 summarize<int32_t>(share, kPortDepthField, carriers,
                                    part.depth);
                 summarize<int32_t>(share, kNativeDepthField, carriers,
                                    part.nativeDepth);
                 summarize<int32_t>(share, kTicksField, carriers, part.ticks);
                 summarize<int8_t>(share, kLoadField, carriers, part.loads);
                 summarize<int8_t>(share, twists ? kChargeField : kClassField,
                                   carriers, part.internalClasses);
                 std::lock_guard guard(mutex);
                 all.add(part);
               });
  return all;
}

Census Census::take(const Engine &engine) {
  Census all;
  for (Message &part :
       engine.shares->askAll(Request::TakeCensus, Message().put(engine.twists)))
    all.add(part.take<Census>());
  const Sizes &sizes = engine.geometry.sizes;
  std::mutex mutex;
  forEachBlock(
      sizes.plaquettes, plaquettesPerBlock, [&](int64_t first, int64_t count) {
        std::vector<int8_t> classes(count);
        engine.getClasses().read<int8_t>(sizes.internalFaces + first, classes);
        ByteCounts part;
        part.add(classes);
        std::lock_guard guard(mutex);
        all.screenClasses.add(part);
      });
  return all;
}
