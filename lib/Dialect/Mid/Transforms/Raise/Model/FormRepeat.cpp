//===- FormRepeat.cpp - Rolls identical layers into a repeat --------------===//
//
// Layers show as a periodic run in the sequence of ops. Each place to cut such
// a run is checked against the dataflow, and the one that carries least wins.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/Mid/Transforms/ModelPasses.h"

#include "LayerState.h"
#include "Layers.h"
#include "Members.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Iterators.h"

namespace tile::mid {
#define GEN_PASS_DEF_FORMREPEATPASS
#include "tile/Dialect/Mid/Transforms/ModelPasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The most ops in a layer, and the most runs tried for one repeat.
constexpr size_t kLongestLayer = 2048, kMostRuns = 64;
/// How many layers at the ends of a run may be left out to make it roll.
constexpr size_t kMostPeeled = 2;

namespace {
/// Ops [begin, end) of a sequence, which repeat after `period`.
struct Run {
  size_t begin, end, period;

  size_t getCount() const { return (end - begin) / period; }
  size_t getSaving() const { return (getCount() - 1) * period; }
};
} // namespace

/// The longest stretches of two or more periods, those that save most first.
static SmallVector<Run> findRuns(ArrayRef<Operation *> kinds) {
  SmallVector<Run> runs;
  for (size_t period = 1; period <= kLongestLayer; ++period) {
    for (size_t begin = 0, at = 0; at + period <= kinds.size(); begin = ++at) {
      while (at + period < kinds.size() && kinds[at] == kinds[at + period])
        ++at;
      if (at - begin >= period && llvm::any_of(kinds.slice(begin, period),
                                               llvm::IsaPred<GemmOp, ConvOp>))
        runs.push_back({begin, at + period, period});
    }
  }
  llvm::sort(runs, [](const Run &a, const Run &b) {
    return std::tuple(b.getSaving(), a.period, a.begin) <
           std::tuple(a.getSaving(), b.period, b.begin);
  });
  runs.truncate(std::min(runs.size(), kMostRuns));
  return runs;
}

/// Of the ways to cut `run` into the most layers, the one that carries least.
static std::optional<Layers> cut(const OpSequence &sequence, const Run &run,
                                 const KnownStacks &known) {
  std::optional<Layers> best;
  for (size_t count = run.getCount();
       !best && count >= 2 && count + kMostPeeled >= run.getCount(); --count) {
    for (size_t at = run.begin; at + count * run.period <= run.end; ++at) {
      Layers layers(sequence, at, run.period, count);
      if (layers.analyze() && !layers.disagreesWith(known) &&
          (!best || layers.getCost() < best->getCost()))
        best = layers;
    }
  }
  return best;
}

static void eraseUnusedViews(Block &block) {
  block.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<ViewOp, CastOp, StackOp>(op) && op->use_empty())
      op->erase();
  });
}

static std::optional<Layers> findLayers(const OpSequence &sequence,
                                        const KnownStacks &known) {
  for (const Run &run : findRuns(sequence.kinds))
    if (std::optional<Layers> layers = cut(sequence, run, known))
      return layers;
  return std::nullopt;
}

/// Calls `visit` with the layers of `block` that are best rolled, if any.
static bool withBestLayers(Block &block, bool onlyParameters,
                           const KnownStacks &known,
                           llvm::function_ref<void(Layers &)> visit) {
  OpSequence sequence(block, 2, onlyParameters);
  std::optional<Layers> layers = findLayers(sequence, known);
  if (!layers)
    return false;
  // Work that all layers share may come a few times, as for a sine and a
  // cosine, and so set the first layer apart.
  OpSequence common(block, layers->getCount() + 1, onlyParameters);
  if (std::optional<Layers> more = findLayers(common, known);
      more && more->getNumOps() > layers->getNumOps())
    layers = more;
  visit(*layers);
  return true;
}

/// The blocks in which layers may be written out. Repeats that share weights
/// must stack them alike, so the blocks with the fewest whole layers are first.
static SmallVector<Block *> listBlocks(Block &outermost, bool onlyParameters) {
  SmallVector<std::pair<size_t, Block *>> blocks = {{0, &outermost}};
  outermost.walk([&](Operation *op) {
    if (isa<CaseOp>(op) || (isa<RepeatOp>(op) && !onlyParameters))
      blocks.emplace_back(0, &op->getRegion(0).front());
  });
  if (blocks.size() > 1)
    for (auto &[count, block] : blocks)
      withBestLayers(*block, onlyParameters, KnownStacks(),
                     [&](Layers &layers) { count = layers.getCount(); });
  llvm::stable_sort(blocks, llvm::less_first());
  return llvm::to_vector(llvm::make_second_range(blocks));
}

static LogicalResult formRepeats(Block &outermost, bool onlyParameters) {
  KnownStacks known;
  for (Block *block : listBlocks(outermost, onlyParameters)) {
    auto roll = [&](Layers &layers) {
      layers.addStacksTo(known);
      layers.roll();
      eraseUnusedViews(*block);
      sortTopologically(block);
    };
    while (withBestLayers(*block, onlyParameters, known, roll))
      ;
  }
  if (!onlyParameters || getCallBodies(outermost.getParentOp()).size() > 1)
    shareSequences(outermost);
  if (failed(unrollConflictingRepeats(outermost.getParentOp())) ||
      failed(unrollCopyingRepeats(outermost)) ||
      failed(unrollConflictingRepeats(outermost.getParentOp())))
    return failure();
  eraseUnusedViews(outermost);
  return success();
}

namespace {
struct FormRepeat : tile::mid::impl::FormRepeatPassBase<FormRepeat> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (Block &block : function.getBody())
        if (isEntry(function) && failed(formRepeats(block, onlyParameters)))
          return signalPassFailure();
  }
};
} // namespace
