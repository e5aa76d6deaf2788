//===- HoistParameters.cpp - Chooses what the recipe computes -------------===//

#include "FixedValues.h"
#include "RecipeWriter.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/Transforms/RecipePasses.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/MapVector.h"

namespace tile::mid {
#define GEN_PASS_DEF_HOISTPARAMETERSPASS
#include "tile/Dialect/Mid/Transforms/RecipePasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// What the parameters may grow by on each tile: a fortieth of its memory.
constexpr double kMostGrowth = 16 * 1024;

static double getBytes(Value value) {
  return double(getNumElements(getShapeOf(value))) * countIterations(value) *
         getByteSize(*getScalarType(getElementTypeOrSelf(value)));
}

/// Views and widenings cost the card no memory, and next to no time.
static Value skipFree(Value value) {
  while (isa_and_present<ViewOp, arith::ExtFOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

namespace {
/// Cuts a function between the fixed values that the host computes and those
/// that the card does.
class Cut {
public:
  Cut(func::FuncOp function, double allowance);

  ArrayRef<Value> getValues() const { return chosen.getArrayRef(); }
  ArrayRef<AssertOp> getAssertions() const { return assertions; }

private:
  /// Notes that `op` runs on the card.
  void keep(Operation *op);
  /// Chooses `values` if the allowance covers them, and otherwise keeps them.
  void decide(ArrayRef<Value> values);

  FixedValues fixed;
  double allowance;
  SetVector<Value> chosen;
  SmallVector<AssertOp> assertions;
  /// The values that wait for a decision, by their op and type.
  llvm::MapVector<std::pair<OperationName, Type>, SmallVector<Value>> open;
  /// The fixed values that the card reads, or computes.
  DenseSet<Value> read;
  /// Those that some chosen value is computed from.
  DenseSet<Value> replaced;
};
} // namespace

void Cut::keep(Operation *op) {
  // A repeat's members count where they are read.
  auto repeat = dyn_cast<RepeatOp>(op);
  for (Value operand : op->getOperands()) {
    if (repeat && llvm::is_contained(repeat.getIterated(), operand) &&
        isHostValue(getRoot(operand)))
      continue;
    if (!fixed.contains(operand))
      continue;
    Value value = skipFree(operand), root = getRoot(value);
    if (isHostValue(root)) {
      Value sequence = getSequence(root);
      read.insert(sequence ? getRoot(sequence) : root);
      continue;
    }
    bool isInPlace =
        fixed.isTrivial(value) && (isElementwise(op) || isa<ReduceOp>(op));
    if (isInPlace || isa<IotaOp>(value.getDefiningOp()))
      continue;
    if (read.insert(value).second)
      open[{value.getDefiningOp()->getName(), value.getType()}].push_back(
          value);
  }
}

void Cut::decide(ArrayRef<Value> values) {
  double growth = 0;
  for (Value value : values)
    growth += getBytes(value);
  SmallVector<Value> behind;
  walkSlice(values, [&](Value value) {
    if (replaced.contains(value))
      return WalkContinuation::skip();
    behind.push_back(value);
    if (Value sequence = getSequence(value))
      return WalkContinuation::advanceTo(sequence);
    if (Operation *op = value.getDefiningOp(); op && !isa<ConstantOp>(op))
      return WalkContinuation::advanceTo(op->getOperands());
    if (!read.contains(value))
      growth -= getBytes(value);
    return WalkContinuation::skip();
  });
  if (growth > allowance) {
    for (Value value : values)
      keep(value.getDefiningOp());
    return;
  }
  allowance -= growth;
  chosen.insert_range(values);
  replaced.insert_range(behind);
}

Cut::Cut(func::FuncOp function, double allowance)
    : fixed(function), allowance(allowance) {
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto assertion = dyn_cast<AssertOp>(op);
        assertion && fixed.contains(assertion.getConditions()) &&
        !isInConditionalRepeat(op))
      assertions.push_back(assertion);
    else if (op->getNumResults() != 1 || !fixed.contains(op->getResult(0)))
      keep(op);
    return isa<RepeatOp>(op) ? WalkResult::advance() : WalkResult::skip();
  });
  while (!open.empty()) {
    auto groups = open.takeVector();
    llvm::stable_sort(groups, [](const auto &first, const auto &second) {
      return getBytes(first.second.front()) < getBytes(second.second.front());
    });
    for (ArrayRef<Value> values : llvm::make_second_range(groups))
      decide(values);
  }
}

static void hoist(func::FuncOp function, int numTiles) {
  IRRewriter rewriter(function.getContext());
  Cut cut(function, kMostGrowth * numTiles);
  if (cut.getValues().empty() && cut.getAssertions().empty())
    return;
  RecipeWriter writer(function);
  for (AssertOp assertion : cut.getAssertions()) {
    writer.check(assertion);
    assertion.erase();
  }
  // One value may be computed from another, so none is replaced until all are
  // copied.
  SmallVector<Value> provided;
  for (Value value : cut.getValues())
    provided.push_back(writer.provide(value));
  writer.finish();
  rewriter.replaceAllUsesWith(cut.getValues(), provided);
  (void)runRegionDCE(rewriter, function.getBody());
}

namespace {
struct HoistParametersPass
    : mid::impl::HoistParametersPassBase<HoistParametersPass> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (isEntry(function) && function.getBody().hasOneBlock())
        hoist(function, tiles);
  }
};
} // namespace
