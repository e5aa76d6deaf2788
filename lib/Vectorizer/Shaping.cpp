//===- Shaping.cpp - The kernel that a vectorised nest needs --------------===//

#include "Shaping.h"

#include "tile/Target/Machine/Machine.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::vectorizer;

static constexpr int64_t kMaxRepeats = 65535;

/// Bounds on unrolling: the copies within a rolled reduction, the copies of a
/// whole one, and the slots of all copies.
static constexpr int kMaxInnerCopies = 8;
static constexpr int kMaxCopies = 32;
static constexpr int kMaxUnrolledSlots = 128;
/// Beyond this, a row is faster in a loop, since only loops are pipelined.
static constexpr int kMaxUnrolledRowSlots = 60;
/// With fewer rows, a whole reduction unrolled does not repay its own kernel.
static constexpr int kMinUnrolledRows = 2 * kNumWorkers;
/// The vectors of a parallel row that may be unrolled. A longer one repays the
/// start of a loop.
static constexpr int kMinPacedRow = 8, kMaxPacedRow = 56;

/// Below this, bank rules save too little; above it, they strain placement.
static constexpr int64_t kMinConstrainedBytes = 1024;
static constexpr int64_t kMaxConstrainedBytes = 128 * 1024;
/// The bits of a stride, in accesses, of a load and store in one instruction.
static constexpr int kPaceStrideBits = 10;

int ShapedNest::countWorkers() const {
  return kNumWorkers / reductionWays / countPoints(spread);
}

int64_t ShapedNest::getStart(int stream) const {
  const Stream &walk = nest.streams[stream];
  return walk.place.offset -
         (walk.isCounter() ? 0 : operands[stream].place.offset);
}

int ShapedNest::getWidth(int stream) const {
  const NestShape &shape = request.shape;
  if (shape.streams[stream].gathersPairs())
    return shape.streams[stream].granule;
  return nest.streams[stream].bytes *
         (shape.streams[stream].granule ? shape.lanes : 1);
}

int ShapedNest::getStepUnit(int stream) const {
  if (!nest.streams[stream].isStepped())
    return 1;
  int granule = request.shape.streams[stream].granule;
  return granule ? granule : std::min(nest.streams[stream].bytes, kWordBytes);
}

int64_t ShapedNest::getStep(int stream, int loop,
                            ArrayRef<int64_t> trips) const {
  const NestShape &shape = request.shape;
  auto getStride = [&](int loop) { return nest.loops[loop].strides[stream]; };
  int64_t step = getStride(loop);
  if (shape.isFixUp(stream, loop))
    return step - trips[loop + 1] * getStride(loop + 1);

  // The step starts from the last access of the last lane of the last copy.
  int depth =
      shape.streams[stream].getDepth() - shape.streams[stream].gathersPairs();
  if (loop == depth)
    return 0;
  for (int inner = loop + 1; inner < depth; ++inner)
    step -= (trips[inner] - 1) * getStride(inner);
  if (shape.streams[stream].gathered)
    step -= (shape.lanes - 1) * laneStrides[stream];
  int unit = getStepUnit(stream);
  if (nest.streams[stream].isStepped())
    step -= getWidth(stream) - unit;
  return step / unit;
}

namespace {
class Shaper {
public:
  Shaper(const LoopNest &source, const BodyTraits &traits, Lanes lanes,
         int reductionWays)
      : source(source), traits(traits), lanes(lanes) {
    result.nest = source;
    result.reductionWays = reductionWays;
    result.request.elementBytes =
        traits.bitwiseIn ? source.streams.front().bytes : 0;
    shape.lanes = lanes.count;
    shape.lanesReduce = lanes.reduce(source);
    shape.numScalars = source.scalars.size();
  }

  ShapedNest run(bool unrollsRow) && {
    countVectors();
    maskEnd();
    unrollReductions();
    pairTrips();
    if (unrollsRow) {
      shape.trips.back() = nest.loops.back().extent;
      shape.numParallel = --nest.numParallel;
    }
    if (shape.getNumRolled() == nest.numParallel)
      chooseInnermost();
    spreadLoops();
    shape.isLong = nest.loops[shape.getNumRolled() - 1].extent > kMaxRepeats;
    for (int stream = 0; stream < nest.getNumStreams(); ++stream)
      addStream(stream);
    constrainBanks();
    for (int stream = 0; stream < nest.getNumStreams(); ++stream) {
      if (!nest.streams[stream].isCounter())
        addOperand(stream);
      fixSteps(stream);
    }
    return std::move(result);
  }

private:
  void countVectors();
  void maskEnd();
  /// Whether one instruction can load the factors of a dot product.
  bool pairsLoads() const;
  void unrollReductions();
  void pairTrips();
  void chooseInnermost();
  /// Whether workers may be given any trips, as no output shares a word.
  bool storesWords() const;
  void spreadLoops();
  void addStream(int stream);
  void constrainBanks();
  void addOperand(int stream);
  void fixSteps(int stream);

  /// The lanes of the last vector that lie past the end of their loop.
  int64_t getExcess() const {
    return lanes.count == 1
               ? 0
               : llvm::mod(-source.loops[lanes.loop].extent, lanes.count);
  }

  const LoopNest &source;
  const BodyTraits &traits;
  Lanes lanes;
  ShapedNest result;
  LoopNest &nest = result.nest;
  NestShape &shape = result.request.shape;
  /// The last input is asked to lie apart from the output.
  bool isPaced = false;
  /// The input is gathered two elements at a time.
  bool isPaired = false;
};
} // namespace

void Shaper::countVectors() {
  Loop unit;
  unit.strides.assign(nest.streams.size(), 0);
  result.laneStrides = unit.strides;
  if (lanes.count > 1) {
    Loop &loop = nest.loops[lanes.loop];
    result.laneStrides = loop.strides;
    loop.extent = llvm::divideCeilSigned(loop.extent, lanes.count);
    for (int64_t &stride : loop.strides)
      stride *= lanes.count;
    if (loop.extent == 1 && !shape.lanesReduce && nest.numParallel > 1) {
      nest.loops.erase(&loop);
      --nest.numParallel;
    }
  }
  // Workers are idle by having no trips of the outermost loop.
  if (nest.numParallel == 0) {
    nest.loops.insert(nest.loops.begin(), unit);
    ++nest.numParallel;
  }
  shape.numParallel = nest.numParallel;
}

void Shaper::maskEnd() {
  if (nest.limit) {
    shape.maskedLoop = nest.numParallel;
    ArrayRef<Loop> loops = nest.getReductions();
    result.pointsPerTrip =
        countPoints(loops.drop_front()) * (shape.lanesReduce ? lanes.count : 1);
    result.validPoints =
        *nest.limit - (loops.front().extent - 1) * result.pointsPerTrip;
    assert(result.validPoints >= 0 && "the limit lies before the last trip");
  } else if (shape.lanesReduce && getExcess()) {
    shape.maskedLoop = nest.getNumLoops() - 1;
    result.pointsPerTrip = lanes.count;
    result.validPoints = lanes.count - getExcess();
  }
}

bool Shaper::pairsLoads() const {
  auto isRun = [&](int stream) {
    return getGranule(source, lanes, stream) == kPairBytes;
  };
  int last = nest.getNumStreams() - 1;
  return nest.mayConstrainBanks && shape.lanesReduce &&
         lanes.count == traits.dotLanes && !shape.maskedLoop &&
         nest.loops.back().extent > kMaxInnerCopies && isRun(last) &&
         isRun(last - 1);
}

void Shaper::unrollReductions() {
  shape.trips.assign(nest.loops.size(), kDynamic);
  if (pairsLoads())
    return;
  int slots =
      estimateSlots(source, traits, lanes, getMoved(source.getReductions()));
  bool mayUnrollAll = result.reductionWays == 1 &&
                      countPoints(nest.getParallel()) >= kMinUnrolledRows;
  int64_t most = std::max(1, kMaxUnrolledSlots / slots);
  if (!mayUnrollAll || shape.maskedLoop ||
      countPoints(nest.getReductions()) > std::min<int64_t>(most, kMaxCopies) ||
      (shape.lanesReduce &&
       slots * countPoints(nest.getReductions()) > kMaxUnrolledRowSlots))
    most = std::min<int64_t>(most, kMaxInnerCopies);

  int64_t copies = 1;
  for (int loop = nest.getNumLoops() - 1; loop >= nest.numParallel; --loop) {
    copies *= nest.loops[loop].extent;
    if (copies > std::min<int64_t>(most, kMaxCopies) ||
        shape.maskedLoop == loop || (loop == nest.numParallel && !mayUnrollAll))
      break;
    shape.trips[loop] = nest.loops[loop].extent;
  }
}

/// A copy that transposes gathers its lanes. If each lane's neighbour is needed
/// one trip later, those two trips are unrolled and share their loads.
void Shaper::pairTrips() {
  constexpr int kInput = 1;
  if (!traits.bitwiseIn || nest.getNumStreams() != kInput + 1 ||
      !nest.getReductions().empty())
    return;
  const Stream &input = nest.streams[kInput];
  int pairBytes = 2 * input.bytes;
  Loop *along = llvm::find_if(nest.loops, [&](const Loop &loop) {
    return loop.strides[kInput] == input.bytes && loop.extent % 2 == 0;
  });
  auto keepsAlignment = [&](const Loop &loop) {
    return &loop == along || loop.strides[kInput] % pairBytes == 0;
  };
  int64_t laneStride = result.laneStrides[kInput];
  if (along == nest.loops.end() || laneStride == 0 || input.isInteger ||
      (laneStride | input.place.offset) % pairBytes != 0 ||
      countPoints(nest.loops) < 2 * kNumWorkers ||
      !llvm::all_of(nest.loops, keepsAlignment))
    return;

  Loop pair{2, along->strides};
  along->extent /= 2;
  for (int64_t &stride : along->strides)
    stride *= 2;
  nest.loops.push_back(std::move(pair));
  shape.trips.push_back(2);
  isPaired = true;
}

/// A long innermost loop is entered seldom, and what it does not move is
/// computed outside it.
void Shaper::chooseInnermost() {
  int64_t points = countPoints(nest.getParallel());
  StreamSet reduced = getMoved(nest.getReductions());
  int allSlots = estimateSlots(source, traits, lanes, kAllStreams);
  auto estimate = [&](const Loop &loop) {
    int slots = estimateSlots(source, traits, lanes, loop.getMoved() | reduced);
    int64_t trips =
        std::min(loop.extent, llvm::divideCeilSigned(points, kNumWorkers));
    // The loop along the output has constant steps, and the commonest kernel.
    double preference = &loop == &nest.getParallel().back() ? 0.95 : 1;
    return preference *
           (slots + static_cast<double>(kLoopSlots + allSlots - slots) / trips);
  };
  Loop *end = nest.loops.begin() + nest.numParallel;
  Loop *best = std::min_element(
      nest.loops.begin(), end,
      [&](const Loop &a, const Loop &b) { return estimate(a) < estimate(b); });
  std::rotate(best, best + 1, end);
}

bool Shaper::storesWords() const {
  return llvm::all_of(llvm::enumerate(source.streams), [&](auto entry) {
    const Stream &walk = entry.value();
    return !walk.isOutput() || walk.bytes >= kWordBytes ||
           getGranule(source, lanes, entry.index());
  });
}

void Shaper::spreadLoops() {
  if (!storesWords())
    return;
  for (int loop = nest.numParallel - 2; loop >= 0; --loop) {
    if (result.countWorkers() % nest.loops[loop].extent != 0)
      continue;
    result.spread.push_back(nest.loops[loop]);
    nest.loops.erase(&nest.loops[loop]);
    shape.trips.erase(&shape.trips[loop]);
    shape.numParallel = --nest.numParallel;
    if (shape.maskedLoop)
      --*shape.maskedLoop;
  }
}

void Shaper::addStream(int stream) {
  StreamShape &added = shape.streams.emplace_back();
  added.granule = getGranule(source, lanes, stream);
  added.gathered = !added.granule && result.laneStrides[stream] != 0;
  if (added.gathered && isPaired)
    added.granule = 2 * nest.streams[stream].bytes;

  int depth = nest.getNumLoops();
  while (depth > 0 && nest.loops[depth - 1].strides[stream] == 0)
    --depth;
  if (nest.streams[stream].isOutput())
    depth = depth > nest.numParallel ? nest.getNumLoops() : nest.numParallel;
  added.steps.assign(depth, kDynamic);
}

void Shaper::constrainBanks() {
  if (!nest.mayConstrainBanks || !(traits.wantsApart | traits.wantsInterleaved))
    return;
  int last = nest.getNumStreams() - 1;
  int64_t moved = countPoints(source.loops) * nest.streams[last].bytes;
  auto isTooLarge = [&](int stream) {
    Span span = source.getSpan(stream);
    return span.end - span.begin > kMaxConstrainedBytes;
  };
  if (moved < kMinConstrainedBytes ||
      llvm::any_of(llvm::seq(last + 1), isTooLarge))
    return;

  if (traits.wantsInterleaved)
    for (int stream = 1; stream <= last; ++stream)
      // What is loaded outside the innermost loop gains nothing.
      if (nest.streams[stream].role == Stream::Role::Input &&
          shape.streams[stream].getDepth() >= nest.numParallel)
        shape.streams[stream].granule =
            getGranule(source, lanes, stream, kQuadBytes);

  auto fitsPace = [&](int stream) {
    int width = result.getWidth(stream);
    return width >= kPairBytes && shape.streams[stream].granule == width &&
           llvm::isInt<kPaceStrideBits>(nest.loops.back().strides[stream] /
                                        kPairBytes);
  };
  bool streamsOthers =
      llvm::any_of(llvm::seq(1, std::max(last, 1)), [&](int stream) {
        return nest.loops.back().strides[stream] != 0;
      });
  isPaced = traits.wantsApart && !isPaired && !streamsOthers && fitsPace(0) &&
            fitsPace(last);
}

void Shaper::addOperand(int stream) {
  const Stream &walk = nest.streams[stream];
  int granule = shape.streams[stream].granule;
  OperandRule rule;
  rule.written = walk.isOutput();
  rule.read = !rule.written;
  rule.alignment = std::max(kWordBytes, granule);
  rule.interleaved = granule == kQuadBytes;
  rule.apartFrom =
      isPaced && rule.read && stream + 1 == nest.getNumStreams() ? 0 : -1;
  if (stream + 1 == nest.getNumStreams() && pairsLoads())
    rule.apartFrom = stream - 1;
  rule.overRead =
      rule.read && !isPaired ? result.getWidth(stream) - walk.bytes : 0;

  Span span = source.getSpan(stream);
  span.begin -= llvm::mod(span.begin, rule.alignment);
  span.end += (result.reductionWays - 1) * walk.shareStride;
  if (rule.written && granule)
    span.end += getExcess() * walk.bytes;
  result.operands.push_back(
      {{walk.place.buffer, span.begin}, span.end - span.begin});

  // Each element is then read before it is written, and by the same worker.
  auto movesAsFirst = [&](const Loop &loop) {
    return loop.strides[stream] == loop.strides.front();
  };
  rule.inPlace = walk.role == Stream::Role::Input && !isPaced &&
                 walk.bytes == nest.streams.front().bytes &&
                 result.getStart(stream) == result.getStart(0) &&
                 llvm::all_of(source.loops, movesAsFirst);
  result.request.operands.push_back(rule);
}

/// Makes constants of those steps that many nests have in common.
void Shaper::fixSteps(int stream) {
  StreamShape &fixed = shape.streams[stream];
  int numDealt = nest.numParallel + (result.reductionWays > 1);
  auto isMovedBy = [&](int loop) { return nest.loops[loop].strides[stream]; };
  if (result.getStart(stream) == 0 && !nest.streams[stream].shareStride &&
      !contains(getMoved(result.spread), stream) &&
      llvm::none_of(llvm::seq(numDealt), isMovedBy))
    fixed.start = 0;
  bool runsOnce =
      nest.loops.front().extent <=
      (nest.numParallel == 1 && storesWords() ? result.countWorkers() : 1);

  Index trips;
  for (const Loop &loop : nest.loops)
    trips.push_back(loop.extent);
  for (int loop = 0; loop < fixed.getDepth(); ++loop) {
    int64_t step = result.getStep(stream, loop, trips);
    if (!shape.isFixUp(stream, loop)) {
      if (isPaced || step == 0 || step == 1)
        fixed.steps[loop] = step;
      continue;
    }
    // After a loop that is dealt out, each worker has its own way to go.
    bool isSameForAll = loop + 1 >= numDealt || !isMovedBy(loop + 1);
    if ((isSameForAll && step == 0) || (loop == 0 && runsOnce))
      fixed.steps[loop] = 0;
  }
}

ShapedNest vectorizer::shapeNest(const LoopNest &nest, const BodyTraits &traits,
                                 Lanes lanes, int reductionWays) {
  return Shaper(nest, traits, lanes, reductionWays).run(/*unrollsRow=*/false);
}

std::optional<ShapedNest> vectorizer::shapeByRows(const LoopNest &nest,
                                                  const BodyTraits &traits,
                                                  Lanes lanes) {
  // Copies are left out, since they have rows of too many lengths.
  if (!nest.mayConstrainBanks || !traits.wantsApart || traits.bitwiseIn ||
      nest.getNumLoops() != nest.numParallel || lanes.count == 1 ||
      lanes.loop + 1 != nest.numParallel ||
      countPoints(nest.getParallel().drop_back()) < kMinUnrolledRows)
    return std::nullopt;
  int64_t vectors = nest.loops.back().extent / lanes.count;
  if (vectors < kMinPacedRow || vectors > kMaxPacedRow)
    return std::nullopt;
  return Shaper(nest, traits, lanes, /*reductionWays=*/1)
      .run(/*unrollsRow=*/true);
}
