//===- Layers.cpp - Layers that are written out, and their repeat ---------===//

#include "Layers.h"

#include "LayerState.h"
#include "Members.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// A repeat fixes layouts, which is not worth it to plan one GEMM less.
constexpr size_t kFewestGemmsSaved = 2;
/// A repeat keeps a collected value for all layers, even if few return it.
constexpr double kMostUnreadShare = 0.5;

/// Whether `op` returns values, or only views or casts one on its way there.
static bool onlyReturns(Operation *op) {
  return isReturn(op) ||
         (isa<ViewOp, CastOp>(op) && llvm::all_of(op->getUsers(), onlyReturns));
}

OpSequence::OpSequence(Block &block, size_t fewestLayers, bool onlyParameters)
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
  // A long run has many cuts, and this rules out most by their first layer.
  for (size_t step = 0; step < period; ++step)
    for (Operation *user : getOp(0, step)->getUsers())
      if (!findLayer(user) && !onlyReturns(user))
        return false;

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
