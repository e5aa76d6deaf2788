//===- FormRepeat.cpp - Rolls identical layers into a repeat --------------===//
//
// Layers show as a periodic run in the sequence of ops. Each place to cut such
// a run is checked against the dataflow, and the one that carries least wins.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/Mid/Transforms/ModelPasses.h"

#include "LayerState.h"
#include "Members.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/SmallVectorExtras.h"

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
/// A repeat fixes layouts, which is not worth it to plan one GEMM less.
constexpr size_t kFewestGemmsSaved = 2;
/// A repeat keeps a collected value for all layers, even if few return it.
constexpr double kMostUnreadShare = 0.5;

//===----------------------------------------------------------------------===//
// The sequence of ops
//===----------------------------------------------------------------------===//

namespace {
/// The ops that might belong to one of `fewestLayers` layers or more. Rarer
/// work, such as preparing a mask in the midst of the first, is left out.
struct Sequence {
  Sequence(Block &block, size_t fewestLayers, bool onlyParameters);

  /// Whether layers may neither take inputs nor give results of their own.
  bool onlyParameters;
  SmallVector<Operation *> ops;
  /// Equal for ops that do the same work.
  SmallVector<Operation *> kinds;
  DenseMap<Operation *, size_t> positions;
};

/// Ops [begin, end) of a sequence, which repeat after `period`.
struct Run {
  size_t begin, end, period;

  size_t getCount() const { return (end - begin) / period; }
  size_t getSaving() const { return (getCount() - 1) * period; }
};
} // namespace

/// Whether `op` returns values, or only views or casts one on its way there.
static bool onlyReturns(Operation *op) {
  return isReturn(op) ||
         (isa<ViewOp, CastOp>(op) && llvm::all_of(op->getUsers(), onlyReturns));
}

Sequence::Sequence(Block &block, size_t fewestLayers, bool onlyParameters)
    : onlyParameters(onlyParameters) {
  DenseMap<llvm::hash_code, SmallVector<Operation *, 1>> buckets;
  llvm::MapVector<Operation *, Operation *> kindOf;
  DenseMap<Operation *, size_t> counts;
  for (Operation &op : block.without_terminator()) {
    if (!isa_and_present<MidDialect>(op.getDialect()) ||
        isa<CaseOp, RepeatOp>(op) ||
        llvm::any_of(op.getResults(),
                     onlyParameters ? isParameter : isSupplied) ||
        (!onlyParameters && onlyReturns(&op)))
      continue;
    auto &bucket = buckets[llvm::hash_combine(
        op.getName(), getWorkAttributes(&op), TypeRange(op.getResultTypes()))];
    auto *kind = llvm::find_if(
        bucket, [&](Operation *other) { return isSameWork(other, &op); });
    ++counts[kindOf[&op] =
                 kind != bucket.end() ? *kind : bucket.emplace_back(&op)];
  }
  for (auto [op, kind] : kindOf) {
    if (counts[kind] < fewestLayers)
      continue;
    positions[op] = ops.size();
    ops.push_back(op);
    kinds.push_back(kind);
  }
}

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

//===----------------------------------------------------------------------===//
// Layers
//===----------------------------------------------------------------------===//

/// For each value that some repeat has stacked, all the members of that stack.
using KnownStacks = DenseMap<Value, std::shared_ptr<SmallVector<Value>>>;

namespace {
/// A way from a value of each layer to a result of the function.
struct Exit {
  /// The value, as the first layer has it.
  Value source;
  /// The views and casts that follow it, in some layer.
  SmallVector<Operation *, 2> steps;
  /// For each layer the operand of the return, if it takes this way.
  SmallVector<OpOperand *> returned;
};

/// A run cut into whole layers.
class Layers {
public:
  Layers(const Sequence &sequence, size_t begin, size_t period, size_t count)
      : sequence(&sequence), begin(begin), period(period), count(count) {}

  /// Works out what is carried, and returns whether the layers can be rolled.
  bool analyze();
  /// The elements that it carries, and then whether it begins with a map, which
  /// could else be the epilogue of the kernel before it.
  std::pair<int64_t, bool> getCost() const;
  size_t getCount() const { return count; }
  size_t getNumOps() const { return period * count; }
  /// Whether it would store parameters again that others have stacked.
  bool disagreesWith(const KnownStacks &known) const;
  void addStacksTo(KnownStacks &known) const;
  void roll();

private:
  Operation *getOp(size_t layer, size_t step) const {
    return sequence->ops[begin + layer * period + step];
  }
  /// The layer that `op` is in, if any.
  std::optional<size_t> findLayer(Operation *op) const {
    size_t offset = sequence->positions.lookup_or(op, SIZE_MAX) - begin;
    return offset < period * count ? std::optional(offset / period)
                                   : std::nullopt;
  }
  /// What stands, in `layer`, for a value that the first layer computes.
  Value translate(Value value, size_t layer) const {
    return getOp(layer, sequence->positions.at(value.getDefiningOp()) - begin)
        ->getResult(cast<OpResult>(value).getResultNumber());
  }
  /// What each layer has in the place of an operand of the first.
  SmallVector<Value> getValues(size_t step, unsigned operand) const {
    return llvm::map_to_vector(llvm::seq(count), [&](size_t layer) {
      return getOp(layer, step)->getOperand(operand);
    });
  }
  bool classify(ArrayRef<Value> values);
  bool addExits(size_t layer, Value source, OpOperand &use,
                SmallVector<Operation *, 2> steps = {});
  bool escapes(size_t layer, Value value);
  bool copiesParameters() const;

  const Sequence *sequence;
  size_t begin, period, count;
  /// Each carried value as it enters the first layer, and as it leaves that.
  SetVector<std::pair<Value, Value>> carried;
  /// The members of each stack that the repeat needs.
  SmallVector<SmallVector<Value>> stacks;
  SmallVector<Exit, 0> exits;
};
} // namespace

/// Whether `values` are internal to each layer, carried, invariant or iterated.
bool Layers::classify(ArrayRef<Value> values) {
  auto follows = [&](ArrayRef<Value> list) {
    return findLayer(list.front().getDefiningOp()) == 0 &&
           llvm::all_of(llvm::enumerate(list), [&](auto entry) {
             return entry.value() == translate(list.front(), entry.index());
           });
  };
  if (findLayer(values.front().getDefiningOp()))
    return follows(values);
  if (follows(values.drop_front())) {
    carried.insert({values[0], values[1]});
    return true;
  }
  if (llvm::all_equal(values))
    return true;
  if (sequence->onlyParameters && !isParameter(values.front()))
    return false;
  if (!isStackable(values))
    return areEvenSlices(values);
  SmallVector<Value> members = llvm::map_to_vector(values, getRoot);
  if (!llvm::is_contained(stacks, members))
    stacks.push_back(std::move(members));
  return true;
}

bool Layers::copiesParameters() const {
  DenseSet<Value> seen;
  double stacked = 0, distinct = 0;
  for (ArrayRef<Value> members : stacks) {
    for (Value member : members) {
      double size = cast<RankedTensorType>(member.getType()).getNumElements();
      stacked += size;
      distinct += seen.insert(member).second ? size : 0;
    }
  }
  return stacked > (1 + kMostCopiedShare) * distinct;
}

bool Layers::disagreesWith(const KnownStacks &known) const {
  double stacked = 0, copied = 0;
  for (const SmallVector<Value> &members : stacks) {
    for (Value member : members) {
      double size = cast<RankedTensorType>(member.getType()).getNumElements();
      stacked += size;
      if (auto other = known.lookup(member); other && *other != members)
        copied += size;
    }
  }
  return copied > kMostCopiedShare * stacked;
}

void Layers::addStacksTo(KnownStacks &known) const {
  for (const SmallVector<Value> &members : stacks) {
    auto stack = std::make_shared<SmallVector<Value>>(members);
    for (Value member : members)
      known.try_emplace(member, stack);
  }
}

/// Follows `use`, which `steps` lead to from what `layer` has for `source`.
/// Returns whether it only reaches results.
bool Layers::addExits(size_t layer, Value source, OpOperand &use,
                      SmallVector<Operation *, 2> steps) {
  Operation *user = use.getOwner();
  if (isa<ViewOp, CastOp>(user)) {
    steps.push_back(user);
    return llvm::all_of(user->getUses(), [&](OpOperand &next) {
      return addExits(layer, source, next, steps);
    });
  }
  if (!isReturn(user))
    return false;
  Exit *exit = llvm::find_if(exits, [&](const Exit &known) {
    return known.source == source && !known.returned[layer] &&
           std::ranges::equal(known.steps, steps, isSameWork);
  });
  if (exit == exits.end())
    exit = &exits.emplace_back(
        Exit{source, steps, SmallVector<OpOperand *>(count)});
  exit->returned[layer] = &use;
  return true;
}

/// Whether the repeat would hide what `layer` has for the first one's `value`.
bool Layers::escapes(size_t layer, Value value) {
  if (layer + 1 == count &&
      llvm::is_contained(llvm::make_second_range(carried), value))
    return false;
  return llvm::any_of(translate(value, layer).getUses(), [&](OpOperand &use) {
    return !findLayer(use.getOwner()) &&
           (sequence->onlyParameters || !addExits(layer, value, use));
  });
}

bool Layers::analyze() {
  size_t gemms = 0;
  for (size_t step = 0; step < period; ++step) {
    gemms += isa<GemmOp, ConvOp>(getOp(0, step));
    for (unsigned operand : llvm::seq(getOp(0, step)->getNumOperands()))
      if (!classify(getValues(step, operand)))
        return false;
  }
  for (size_t step = 0; step < period; ++step)
    for (Value result : getOp(0, step)->getResults())
      for (size_t layer = 0; layer < count; ++layer)
        if (escapes(layer, result))
          return false;
  auto isSparse = [&](const Exit &exit) {
    return llvm::count(exit.returned, nullptr) > kMostUnreadShare * count;
  };
  return !carried.empty() && llvm::none_of(exits, isSparse) &&
         gemms * (count - 1) >= kFewestGemmsSaved && !copiesParameters() &&
         mayGatherAccesses(ArrayRef(sequence->ops).slice(begin, getNumOps()));
}

std::pair<int64_t, bool> Layers::getCost() const {
  int64_t elements = 0;
  for (auto [initial, next] : carried)
    elements += cast<RankedTensorType>(next.getType()).getNumElements();
  return {elements, isa<MapOp>(getOp(0, 0))};
}

/// Takes `value` through the steps of `exit`, and returns `results` in the
/// places of the layers' own. Gives the value to collect.
static Value collect(OpBuilder &builder, const Exit &exit, Value value,
                     ResultRange results) {
  for (Operation *step : exit.steps) {
    Operation *rolled = builder.clone(*step);
    rolled->setOperand(0, value);
    value = rolled->getResult(0);
  }
  for (auto [returned, result] : llvm::zip_equal(exit.returned, results))
    if (returned)
      returned->set(result);
  return value;
}

static void eraseWithUsers(Operation *op) {
  while (!op->use_empty())
    eraseWithUsers(*op->user_begin());
  op->erase();
}

void Layers::roll() {
  OpBuilder builder(getOp(count - 1, period - 1));
  Location location = getOp(0, 0)->getLoc();
  auto collected = llvm::map_to_vector(exits, [](const Exit &exit) {
    return exit.steps.empty() ? exit.source.getType()
                              : exit.steps.back()->getResult(0).getType();
  });
  RepeatOp repeat =
      createRepeat(builder, location, count,
                   llvm::to_vector(llvm::make_first_range(carried)), collected);
  builder.setInsertionPointToEnd(repeat.getBody());
  MemberReader members(repeat, builder);
  IRMapping mapping;
  auto getOperand = [&](ArrayRef<Value> values) -> Value {
    const auto *found = llvm::find(carried, std::pair(values[0], values[1]));
    if (found != carried.end())
      return repeat.getCarriedArguments()[found - carried.begin()];
    if (mapping.contains(values[0]) || llvm::all_equal(values))
      return mapping.lookupOrDefault(values[0]);
    return members.read(values);
  };
  for (size_t step = 0; step < period; ++step) {
    auto operands = llvm::map_to_vector(
        llvm::seq(getOp(0, step)->getNumOperands()),
        [&](unsigned operand) { return getOperand(getValues(step, operand)); });
    Operation *rolled = builder.clone(*getOp(0, step), mapping);
    rolled->setOperands(operands);
    auto originals = llvm::map_to_vector(
        llvm::seq(count), [&](size_t layer) { return getOp(layer, step); });
    nameGlobalsOf(rolled, originals);
    // A fault may be that of any layer.
    rolled->setLoc(builder.getFusedLoc(
        llvm::map_to_vector(originals, std::mem_fn(&Operation::getLoc))));
  }

  SmallVector<Value> yielded;
  for (auto [value, result] :
       llvm::zip_equal(carried, getCarriedResults(repeat))) {
    yielded.push_back(mapping.lookup(value.second));
    translate(value.second, count - 1).replaceAllUsesWith(result);
  }
  for (auto [number, exit] : llvm::enumerate(exits))
    yielded.push_back(collect(builder, exit, mapping.lookup(exit.source),
                              getCollectedResults(repeat, number)));
  YieldOp::create(builder, location, yielded);
  for (Operation *op :
       llvm::reverse(ArrayRef(sequence->ops).slice(begin, period * count)))
    eraseWithUsers(op);
  if (!getAccessedGlobals(repeat->getParentOp()).empty())
    sinkDependents(repeat);
}

/// Of the ways to cut `run` into the most layers, the one that carries least.
static std::optional<Layers> cut(const Sequence &sequence, const Run &run,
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

static std::optional<Layers> findLayers(const Sequence &sequence,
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
  Sequence sequence(block, 2, onlyParameters);
  std::optional<Layers> layers = findLayers(sequence, known);
  if (!layers)
    return false;
  // Work that all layers share may come a few times, as for a sine and a
  // cosine, and so set the first layer apart.
  Sequence common(block, layers->getCount() + 1, onlyParameters);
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
