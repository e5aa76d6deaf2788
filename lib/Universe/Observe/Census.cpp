//===- Census.cpp - Sums and extremes over a state ------------------------===//

#include "Census.h"

#include "Engine/PackedField.h"
#include "Engine/Service.h"
#include "Ranks/Threads.h"
#include "tile/Support/Vectorize.h"

#include "llvm/Support/MathExtras.h"

#include <mutex>

using namespace tile;
using namespace tile::universe;

/// A batch's records stay in the first-level cache while its fields are read.
constexpr int64_t carriersPerBlock = 2048, carriersPerBatch = 128;
constexpr int64_t plaquettesPerBlock = 1 << 17;

Band::Band(int64_t totalLoad, int64_t ports)
    : total(totalLoad), low(llvm::divideFloorSigned(totalLoad, ports)) {
  int64_t high = total - low * ports;
  leastSquares = (ports - high) * low * low + high * (low + 1) * (low + 1);
}

/// Sums in bytes, of which a vector holds the most.
[[gnu::always_inline]] static int64_t countEqual(ArrayRef<int8_t> values,
                                                 int8_t wanted) {
  constexpr size_t summable = 128;
  int64_t count = 0;
  const int8_t *next = values.begin();
  for (size_t i = values.size() / summable; i > 0; --i, next += summable) {
    uint8_t some = 0;
    for (size_t j = 0; j < summable; ++j)
      some += next[j] == wanted;
    count += some;
  }
  return count + std::count(next, values.end(), wanted);
}

/// Loads and classes take few values, so it pays to count each with vectors.
void ByteCounts::add(ArrayRef<int8_t> values) {
  constexpr size_t blockSize = 1 << 14;
  constexpr int maxSpread = 16;
  vectorized([&] {
    for (size_t first = 0; first < values.size(); first += blockSize) {
      ArrayRef<int8_t> block = values.drop_front(first).take_front(blockSize);
      int8_t least = INT8_MAX, greatest = INT8_MIN;
      for (int8_t value : block) {
        least = std::min(least, value);
        greatest = std::max(greatest, value);
      }
      if (greatest - least > maxSpread) {
        for (int8_t value : block)
          ++counts[static_cast<uint8_t>(value)];
        continue;
      }
      int64_t rest = std::ssize(block);
      for (int8_t wanted = least; wanted < greatest; ++wanted) {
        int64_t found = countEqual(block, wanted);
        counts[static_cast<uint8_t>(wanted)] += found;
        rest -= found;
      }
      counts[static_cast<uint8_t>(greatest)] += rest;
    }
  });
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
  add(vectorized([=] {
    Extremes part;
    for (int32_t value : values) {
      part.least = std::min(part.least, value);
      part.greatest = std::max(part.greatest, value);
      part.sum += value;
    }
    part.count = values.size();
    return part;
  }));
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
  T buffer[carriersPerBatch * oph::kFacesPerCarrier];
  MutableArrayRef<T> values(buffer, carriers.size() * layout.perCarrier);
  PackedField(layout, share.state.get(), share.geometry.sizes.carriers)
      .read(carriers.begin * layout.perCarrier, asBytes<T>(values));
  summary.add(values);
}

static Census takeOfBlock(const Share &share, bool twists, Interval block) {
  Census census;
  for (int64_t first = block.begin; first < block.end;
       first += carriersPerBatch) {
    Interval batch{first, std::min(first + carriersPerBatch, block.end)};
    summarize<int32_t>(share, kPortDepthField, batch, census.depth);
    summarize<int32_t>(share, kNativeDepthField, batch, census.nativeDepth);
    summarize<int32_t>(share, kTicksField, batch, census.ticks);
    summarize<int8_t>(share, kLoadField, batch, census.loads);
    summarize<int8_t>(share, twists ? kChargeField : kClassField, batch,
                      census.internalClasses);
  }
  return census;
}

Census Census::takeOfShare(const Share &share, bool twists) {
  Census all;
  std::mutex mutex;
  forEachBlock(share.carriers.size(), carriersPerBlock,
               [&](int64_t first, int64_t count) {
                 first += share.carriers.begin;
                 Census part =
                     takeOfBlock(share, twists, {first, first + count});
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
