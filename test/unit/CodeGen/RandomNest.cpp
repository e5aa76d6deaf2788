//===- RandomNest.cpp - Nests with every kind of awkwardness --------------===//

#include "RandomNest.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::test;
using planner::Nest;
using planner::Walk;

static constexpr int64_t kMaxPoints = 2500;

namespace {
class Generator {
public:
  explicit Generator(std::mt19937 &random) : random(random) {}
  Nest generate(const NestKind &kind);

private:
  /// Unlike the standard distributions, these give the same everywhere.
  int64_t below(int64_t bound) { return random() % bound; }
  bool oneIn(int chances) { return below(chances) == 0; }
  int64_t pick(ArrayRef<int64_t> choices) {
    return choices[below(choices.size())];
  }
  /// Loops, from the slowest in memory to the fastest.
  Index getOrder();
  Walk getWalk(WalkKind kind, bool isOutput);

  std::mt19937 &random;
  Nest nest;
  /// Most walks of a nest are alike, or few would be vectorised.
  Index usualOrder;
  bool isTidy = false;
};
} // namespace

Index Generator::getOrder() {
  Index order(nest.extents.size());
  std::iota(order.begin(), order.end(), 0);
  for (size_t loop = order.size(); loop > 1; --loop)
    if (oneIn(3))
      std::swap(order[loop - 1], order[below(loop)]);
  return order;
}

Walk Generator::getWalk(WalkKind kind, bool isOutput) {
  int bytes = getByteSize(kind.type);
  int buffer = nest.outputs.size() + nest.inputs.size();
  Walk walk{kind.type, {buffer}, Index(nest.extents.size())};
  if (kind.offsetMultiple) {
    walk.reach = kTableReach;
    walk.offsetMultiple = kind.offsetMultiple;
  }
  walk.place.offset = isTidy ? 16 * below(2) : bytes * below(9);
  walk.slack = pick({0, 0, 2, 16});

  int64_t stride = !isTidy && oneIn(8) ? 2 : 1;
  int64_t numParallel = nest.extents.size() - nest.numReductions;
  Index order = oneIn(5) ? getOrder() : usualOrder;
  for (int64_t loop : llvm::reverse(order)) {
    if ((kind.isPerRow && loop >= numParallel) || (!isOutput && oneIn(7)))
      continue;
    walk.strides[loop] = stride;
    if (oneIn(12)) {
      walk.strides[loop] = -stride;
      walk.place.offset += (nest.extents[loop] - 1) * stride * bytes;
    }
    stride *= nest.extents[loop];
    if (stride > 8 && oneIn(2))
      stride = llvm::alignTo(stride + (isTidy ? 0 : below(2)),
                             isTidy ? 8 : pick({1, 2, 4}));
  }
  return walk;
}

Nest Generator::generate(const NestKind &kind) {
  isTidy = oneIn(2);
  nest.mayConstrainBanks = oneIn(2);
  nest.numReductions = kind.reduces ? pick({0, 1, 1, 1, 1, 2, 2, 3}) : 0;
  nest.extents.resize(nest.numReductions + pick({0, 1, 1, 1, 2, 2, 3, 4}));
  do {
    for (int64_t &extent : nest.extents)
      extent = isTidy && oneIn(2)
                   ? pick({2, 4, 8, 16, 16, 96, 512})
                   : pick({1, 2, 3, 5, 6, 7, 13, 30, 67, 301, 1203});
  } while (getNumElements(nest.extents) > kMaxPoints);
  if (nest.numReductions && oneIn(3)) {
    auto reductions = ArrayRef(nest.extents).take_back(nest.numReductions);
    nest.limit = std::max<int64_t>(
        1, getNumElements(reductions) -
               below(getNumElements(reductions.drop_front()) + 1));
  }

  usualOrder = getOrder();
  for (WalkKind output : kind.outputs)
    nest.outputs.push_back(getWalk(output, /*isOutput=*/true));
  for (WalkKind input : kind.inputs)
    nest.inputs.push_back(getWalk(input, /*isOutput=*/false));
  for (int index = 0; index < kind.numCounters; ++index) {
    planner::Counter &counter = nest.counters.emplace_back();
    counter.start = below(5);
    for (size_t loop = 0; loop < nest.extents.size(); ++loop)
      counter.steps.push_back(below(4) - 1);
  }
  return nest;
}

Nest test::getRandomNest(const NestKind &kind, std::mt19937 &random) {
  return Generator(random).generate(kind);
}

int64_t test::getEnd(const Walk &walk, ArrayRef<int64_t> extents) {
  int64_t elements = std::max<int64_t>(walk.reach, 1);
  for (auto [stride, extent] : llvm::zip(walk.strides, extents))
    elements += std::max<int64_t>(stride, 0) * (extent - 1);
  return walk.place.offset + elements * getByteSize(walk.type);
}

std::string test::describe(const Nest &nest) {
  std::string text = llvm::formatv("extents [{0}], {1} reductions, limit {2}",
                                   llvm::iterator_range(nest.extents),
                                   nest.numReductions, nest.limit.value_or(-1));
  for (const Walk &walk : llvm::concat<const Walk>(nest.outputs, nest.inputs))
    text += llvm::formatv("\n  {0} at {1} by [{2}], slack {3}",
                          stringifyScalarType(walk.type), walk.place.offset,
                          llvm::iterator_range(walk.strides), walk.slack);
  return text;
}
