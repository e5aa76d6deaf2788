//===- Vectorizer.cpp - From a nest to shapes and work tables -------------===//

#include "tile/Vectorizer/Vectorizer.h"

#include "Dealing.h"
#include "Splitting.h"

#include "llvm/Support/MathExtras.h"

#include <mutex>

using namespace tile;
using namespace tile::vectorizer;
using planner::Calls;

std::vector<int64_t> KernelRequest::getKey() const {
  std::vector<int64_t> key;
  auto add = [&](auto... fields) { (key.push_back(fields), ...); };
  add(llvm::to_underlying(stage), kept, elementBytes, shape.numParallel,
      shape.lanes, shape.lanesReduce, shape.maskedLoop.value_or(-1),
      shape.isLong, shape.getNumLoops());
  llvm::append_range(key, shape.trips);
  for (const StreamShape &stream : shape.streams) {
    add(stream.start, stream.granule, stream.gathered, stream.getDepth());
    llvm::append_range(key, stream.steps);
  }
  // The other rules follow from the shape.
  for (const OperandRule &rule : operands)
    add(rule.inPlace, rule.apartFrom);
  return key;
}

namespace {
/// Makes the calls of one stage of a body.
struct CallMaker {
  const BodyTraits &traits;
  KernelSource getKernel;
  Stage stage = Stage::Whole;
  StreamSet kept = kAllStreams;

  void append(LoopNest nest, Calls &calls) const;
  void appendShaped(ShapedNest shaped, Calls &calls) const;
  Calls getSplitCalls(const Split &split, Lanes lanes) const;
};
} // namespace

void CallMaker::appendShaped(ShapedNest shaped, Calls &calls) const {
  shaped.request.stage = stage;
  shaped.request.kept = kept;
  if (const CompiledKernel *kernel = getKernel(shaped.request))
    calls.push_back(dealNest(shaped, *kernel));
}

Calls CallMaker::getSplitCalls(const Split &split, Lanes lanes) const {
  // The streams are numbered anew, so all the work is taken to depend on all.
  BodyTraits partialTraits = traits;
  for (BodyTraits::Work &work : partialTraits.work)
    work.sources = kAllStreams;
  Calls calls;
  CallMaker{partialTraits, getKernel, Stage::Partial, split.partialStreams}
      .appendShaped(shapeNest(split.partial, partialTraits, lanes, split.ways),
                    calls);
  CallMaker{split.finishTraits, getKernel, Stage::Finish, split.finishStreams}
      .append(split.finish, calls);
  return calls;
}

void CallMaker::append(LoopNest nest, Calls &calls) const {
  nest.simplify(traits);
  Lanes lanes = chooseLanes(nest, traits);
  if (lanes.head || lanes.tail) {
    int64_t extent = nest.loops[lanes.loop].extent;
    int64_t cuts[] = {0, lanes.head, extent - lanes.tail, extent};
    for (auto [begin, end] : llvm::zip(cuts, llvm::drop_begin(cuts)))
      if (begin != end)
        append(nest.slice(lanes.loop, begin, end), calls);
    return;
  }

  Calls chosen;
  appendShaped(shapeNest(nest, traits, lanes), chosen);
  Calls other;
  if (std::optional<Split> split = splitReduction(nest, traits, lanes))
    other = getSplitCalls(*split, lanes);
  else if (std::optional<ShapedNest> rows = shapeByRows(nest, traits, lanes))
    appendShaped(std::move(*rows), other);
  if (!other.empty() && getCost(other).cycles < getCost(chosen).cycles)
    chosen = std::move(other);
  llvm::move(chosen, std::back_inserter(calls));
}

static SmallVector<int64_t, 64> getKey(const LoopNest &nest) {
  SmallVector<int64_t, 64> key{nest.getNumLoops(), nest.numParallel,
                               nest.limit.value_or(-1), nest.mayConstrainBanks};
  for (const Stream &stream : nest.streams)
    key.append({stream.bytes, stream.place.offset, stream.reach,
                stream.offsetMultiple, stream.slack});
  for (const Loop &loop : nest.loops) {
    key.push_back(loop.extent);
    llvm::append_range(key, loop.strides);
  }
  llvm::append_range(key, nest.scalars);
  return key;
}

/// Where the buffer of a walk, as LoopNest::get numbers them, really starts.
static planner::Place getOrigin(const planner::Nest &nest, size_t walk) {
  size_t outputs = nest.outputs.size();
  planner::Place place = walk < outputs ? nest.outputs[walk].place
                                        : nest.inputs[walk - outputs].place;
  return {place.buffer, place.offset - llvm::mod(place.offset, kQuadBytes)};
}

/// The place from which neither `nest` nor `calls` use the scratch buffer.
static planner::Place findFreeScratch(const planner::Nest &nest,
                                      const LoopNest &loops,
                                      const Calls &calls) {
  int64_t end = 0;
  auto use = [&](planner::Place place, int64_t bytes) {
    if (place.buffer == planner::kScratchBuffer)
      end = std::max(end, place.offset + bytes);
  };
  for (auto [walk, stream] : llvm::enumerate(loops.streams))
    if (!stream.isCounter())
      use(getOrigin(nest, walk), loops.getSpan(walk).end + stream.slack);
  for (const planner::Call &call : calls)
    for (const planner::Call::Operand &operand : call.operands)
      use(operand.place, operand.bytes);
  return {planner::kScratchBuffer, end + llvm::mod(-end, kPairBytes)};
}

/// Appends `answer`, with its operands moved to the places of `nest`.
static void appendPlaced(const Calls &answer, const planner::Nest &nest,
                         const LoopNest &loops, Calls &calls) {
  std::optional<planner::Place> partials;
  for (planner::Call call : answer) {
    for (auto &[place, bytes] : call.operands) {
      bool isPartial = place.buffer == planner::kScratchBuffer;
      if (isPartial && !partials)
        partials = findFreeScratch(nest, loops, calls);
      planner::Place origin =
          isPartial ? *partials : getOrigin(nest, place.buffer);
      place = {origin.buffer, origin.offset + place.offset};
    }
    calls.push_back(std::move(call));
  }
}

void Vectorizer::appendCalls(const planner::Nest &nest, KernelSource getKernel,
                             Calls &calls) {
  LoopNest loops = LoopNest::get(nest, traits);
  if (countPoints(loops.getParallel()) == 0)
    return;
  assert(countPoints(loops.getReductions()) > 0 && "an empty reduction");
  SmallVector<int64_t, 64> key = getKey(loops);
  {
    std::shared_lock lock(mutex);
    if (auto found = answers.find(key); found != answers.end())
      return appendPlaced(found->second, nest, loops, calls);
  }
  Calls answer;
  CallMaker{traits, getKernel}.append(loops, answer);
  appendPlaced(answer, nest, loops, calls);
  std::unique_lock lock(mutex);
  answers.try_emplace(ArrayRef(key).copy(keys), std::move(answer));
}
