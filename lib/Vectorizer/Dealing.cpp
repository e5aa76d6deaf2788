//===- Dealing.cpp - Sharing a nest among the workers ---------------------===//

#include "Dealing.h"

#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::vectorizer;

/// Whether no word holds elements of the output `stream` from both sides of
/// the trip `cut` of `loop`. It may say no when in doubt.
static bool separatesWords(const LoopNest &nest, int stream, int loop,
                           int64_t cut) {
  auto getStride = [&](int loop) {
    return std::abs(nest.loops[loop].strides[stream]);
  };
  SmallVector<int, 6> order;
  for (int other = 0; other < nest.getNumLoops(); ++other)
    if (other == loop || (getStride(other) && nest.loops[other].extent > 1))
      order.push_back(other);
  llvm::stable_sort(order,
                    [&](int a, int b) { return getStride(a) > getStride(b); });

  // From the outermost inwards, the slices of each loop must not meet in a
  // word: anywhere for the loops around `loop`, and at the cut for itself.
  Span span = nest.getSpan(stream);
  int64_t sliceBytes = span.end - span.begin;
  bool isPhaseKnown = true;
  for (int current : order) {
    int64_t stride = getStride(current), extent = nest.loops[current].extent;
    sliceBytes -= (extent - 1) * stride;
    auto isSeparate = [&](int64_t slice) {
      int64_t phase = llvm::mod(span.begin + slice * stride, kWordBytes);
      return stride - sliceBytes >= (isPhaseKnown ? phase : kWordBytes - 1);
    };
    if (current == loop)
      return isSeparate(nest.loops[loop].strides[stream] < 0 ? extent - cut
                                                             : cut);
    if (!llvm::all_of(
            llvm::seq<int64_t>(1, std::min<int64_t>(extent, kWordBytes + 1)),
            isSeparate))
      return false;
    isPhaseKnown &= stride % kWordBytes == 0;
  }
  llvm_unreachable("the loop is among those in order");
}

/// The trips at which the blocks of a loop begin, and then its end.
using Cuts = SmallVector<int64_t, kNumWorkers + 1>;

static Cuts cutEvenly(int64_t begin, int64_t extent, int ways) {
  Cuts even;
  for (int64_t way = 0; way <= ways; ++way)
    even.push_back(begin + way * (extent / ways) +
                   std::min(way, extent % ways));
  return even;
}

namespace {
/// One worker's part of each loop.
struct Share {
  Index begins, trips;
  /// Its place among the shares of a split reduction.
  int reductionWay = 0;
  /// Its trip of each spread loop.
  Index spread;
};

using Shares = SmallVector<Share, kNumWorkers>;

/// Into how many even parts each loop of a box is cut.
struct Product {
  Shape ways;
  /// In the largest block.
  int64_t points = 1;
};

class Dealer {
public:
  Dealer(const ShapedNest &shaped, const CompiledKernel &kernel)
      : shaped(shaped), nest(shaped.nest), shape(shaped.request.shape),
        kernel(kernel), words(getWords(shape)) {
    for (const Loop &loop : nest.loops)
      cuts.push_back({0, loop.extent});
  }

  WorkTable run() && {
    if (shaped.reductionWays > 1)
      cuts[nest.numParallel] = cutEvenly(0, nest.loops[nest.numParallel].extent,
                                         shaped.reductionWays);
    search(0, shaped.countWorkers());
    if (nest.numParallel > 1 && shaped.reductionWays == 1 &&
        llvm::none_of(llvm::seq(nest.getNumStreams()),
                      [&](int stream) { return storesNarrowly(stream); }))
      searchTwoTeams();
    return std::move(best);
  }

private:
  /// A narrow store rewrites its whole word, which no other worker may touch.
  bool storesNarrowly(int stream) const {
    const Stream &walk = nest.streams[stream];
    return walk.isOutput() && walk.bytes < kWordBytes &&
           !shape.streams[stream].granule;
  }
  std::optional<Cuts> cutBetweenWords(int loop, int ways) const;
  /// Tries all ways to cut the loops from `loop` on for up to `workers`.
  void search(int loop, int workers);
  /// Tries to cut one loop in two, and each part as a product of its own.
  void searchTwoTeams();
  Shares getShares() const;
  void consider(Shares shares);
  int32_t getWord(Word word, const Share &share) const;
  WorkTable getTable(ArrayRef<Share> shares) const;

  const ShapedNest &shaped;
  const LoopNest &nest;
  const NestShape &shape;
  const CompiledKernel &kernel;
  SmallVector<Word, 16> words;
  SmallVector<Cuts, 4> cuts;
  WorkTable best;
  int64_t fewestCycles = INT64_MAX;
  /// Of the parallel loops, in the largest share of `best`.
  int64_t mostPoints = 0;
};
} // namespace

/// The product with the smallest blocks. Among equals, it cuts outer loops.
static Product findEvenProduct(ArrayRef<int64_t> extents, int workers) {
  Product best;
  if (extents.empty())
    return best;
  for (int ways = std::min<int64_t>(workers, extents.front()); ways > 0;
       --ways) {
    Product product = findEvenProduct(extents.drop_front(), workers / ways);
    product.ways.insert(product.ways.begin(), ways);
    product.points *= llvm::divideCeilSigned(extents.front(), ways);
    if (best.ways.empty() || product.points < best.points)
      best = std::move(product);
  }
  return best;
}

std::optional<Cuts> Dealer::cutBetweenWords(int loop, int ways) const {
  auto isSafe = [&](int64_t cut) {
    return llvm::all_of(llvm::seq(nest.getNumStreams()), [&](int stream) {
      return !storesNarrowly(stream) || separatesWords(nest, stream, loop, cut);
    });
  };
  Cuts moved = cutEvenly(0, nest.loops[loop].extent, ways);
  for (int way = 1; way < ways; ++way) {
    static constexpr int kShifts[] = {0, 1, -1, 2, -2, 3};
    const int *shift = llvm::find_if(kShifts, [&](int shift) {
      int64_t cut = moved[way] + shift;
      return moved[way - 1] < cut && cut < moved.back() && isSafe(cut);
    });
    if (shift == std::end(kShifts))
      return std::nullopt;
    moved[way] += *shift;
  }
  return moved;
}

void Dealer::consider(Shares shares) {
  // Workers start one after another.
  llvm::stable_sort(shares, [](const Share &a, const Share &b) {
    return getNumElements(a.trips) > getNumElements(b.trips);
  });
  WorkTable table = getTable(shares);
  int64_t cycles = kernel.cycles.evaluate(table);
  if (cycles >= fewestCycles)
    return;
  fewestCycles = cycles;
  best = std::move(table);
  mostPoints = getNumElements(
      ArrayRef(shares.front().trips).take_front(nest.numParallel));
}

void Dealer::search(int loop, int workers) {
  if (loop == nest.numParallel)
    return consider(getShares());
  for (int ways = std::min<int64_t>(workers, nest.loops[loop].extent); ways > 0;
       --ways) {
    if (std::optional<Cuts> found = cutBetweenWords(loop, ways)) {
      cuts[loop] = *found;
      search(loop + 1, workers / ways);
      // No later loop could use the workers that fewer ways would leave.
      if (loop + 1 == nest.numParallel)
        return;
    }
  }
}

void Dealer::searchTwoTeams() {
  Shape extents;
  for (const Loop &loop : nest.getParallel())
    extents.push_back(loop.extent);
  int workers = shaped.countWorkers();
  int64_t fewest = llvm::divideCeilSigned(getNumElements(extents), workers);
  auto tryCut = [&](int loop, int64_t cut, int team) {
    Shape boxes[] = {extents, extents};
    boxes[0][loop] = cut;
    boxes[1][loop] -= cut;
    Product products[] = {findEvenProduct(boxes[0], team),
                          findEvenProduct(boxes[1], workers - team)};
    if (std::max(products[0].points, products[1].points) >= mostPoints)
      return;
    Shares shares;
    for (int part : {0, 1}) {
      for (int own : llvm::seq(nest.numParallel))
        cuts[own] = cutEvenly(own == loop ? part * cut : 0, boxes[part][own],
                              products[part].ways[own]);
      shares.append(getShares());
    }
    consider(std::move(shares));
  };
  for (auto [loop, extent] : llvm::enumerate(extents))
    for (int team = 1; 2 * team <= workers && mostPoints > fewest; ++team)
      for (int64_t excess : {0, 1})
        if (int64_t cut = extent * team / workers + excess;
            0 < cut && cut < extent)
          tryCut(loop, cut, team);
}

Shares Dealer::getShares() const {
  Shape ways;
  for (const Cuts &ofLoop : cuts)
    ways.push_back(ofLoop.size() - 1);
  for (const Loop &loop : shaped.spread)
    ways.push_back(loop.extent);
  Shares shares(getNumElements(ways));
  for (auto [worker, share] : llvm::enumerate(shares)) {
    Index blocks = delinearize(worker, ways);
    for (auto [ofLoop, block] : llvm::zip(cuts, blocks)) {
      share.begins.push_back(ofLoop[block]);
      share.trips.push_back(ofLoop[block + 1] - ofLoop[block]);
    }
    share.spread.assign(blocks.begin() + cuts.size(), blocks.end());
    if (shaped.reductionWays > 1)
      share.reductionWay = blocks[nest.numParallel];
  }
  return shares;
}

int32_t Dealer::getWord(Word word, const Share &share) const {
  switch (word.kind) {
  case Word::Kind::Trips:
  case Word::Kind::Chunks: {
    int64_t last = share.trips[word.loop] - 1 - (shape.maskedLoop == word.loop);
    if (!shape.isLong || word.loop != shape.getNumRolled() - 1)
      return last;
    return word.kind == Word::Kind::Trips ? last % kChunkTrips
                                          : last / kChunkTrips - 1;
  }
  case Word::Kind::Start: {
    int64_t start = shaped.getStart(word.index) +
                    share.reductionWay * nest.streams[word.index].shareStride;
    for (auto [loop, begin] : llvm::zip(nest.loops, share.begins))
      start += begin * loop.strides[word.index];
    for (auto [loop, trip] : llvm::zip(shaped.spread, share.spread))
      start += trip * loop.strides[word.index];
    return start;
  }
  case Word::Kind::Step:
    return shaped.getStep(word.index, word.loop, share.trips);
  case Word::Kind::LaneStride:
    return shaped.laneStrides[word.index] / shaped.getStepUnit(word.index);
  case Word::Kind::Valid: {
    int loop = *shape.maskedLoop;
    bool hasEnd =
        share.begins[loop] + share.trips[loop] == nest.loops[loop].extent;
    return llvm::bit_cast<int32_t>(
        static_cast<float>(hasEnd ? shaped.validPoints : shaped.pointsPerTrip));
  }
  case Word::Kind::Scalar:
    return nest.scalars[word.index];
  }
  llvm_unreachable("unknown kind of word");
}

WorkTable Dealer::getTable(ArrayRef<Share> shares) const {
  WorkTable table;
  table.reserve(kNumWorkers * words.size());
  for (const Share &share : shares)
    for (Word word : words)
      table.push_back(getWord(word, share));
  while (table.size() < kNumWorkers * words.size())
    for (Word word : words)
      table.push_back(word == Word{Word::Kind::Trips} ? -1 : 0);
  return table;
}

planner::Call vectorizer::dealNest(const ShapedNest &shaped,
                                   const CompiledKernel &kernel) {
  return {&kernel, shaped.operands, Dealer(shaped, kernel).run()};
}
