//===- RelaxInfinities.cpp - Finds where infinities cannot matter ---------===//

#include "Computations.h"
#include "FiniteOperands.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/Transforms/Planning.h"
#include "tile/Support/IR/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

namespace tile::mid {
#define GEN_PASS_DEF_RELAXINFINITIESPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The maps that add F32 sums of F16 GEMMs to each other or to F16 tensors.
/// Such sums are far inside F32's range, so only those tensors bring
/// infinities.
static DenseSet<Operation *> findWideAdders(func::FuncOp function) {
  DenseSet<Operation *> adders;
  auto isWideSum = [&](Value value) {
    Operation *op = skipViews(value).getDefiningOp();
    return isa_and_present<GemmOp, ConvOp>(op) ? isHalf(op->getOperand(0))
                                               : adders.contains(op);
  };
  function.walk([&](MapOp map) {
    auto wide =
        llvm::make_filter_range(map->getOperands(), std::not_fn(isHalf));
    // A mask may take an exponent to minus infinity.
    bool mayMask = map->hasAttr(kExponentAttrName) &&
                   llvm::any_of(map->getOperands(), isHalf);
    if (onlyAddsInF32(map) && !mayMask && !wide.empty() &&
        llvm::all_of(wide, isWideSum))
      adders.insert(map);
  });
  return adders;
}

/// The values in which an infinity of `use` appears again as it is.
static SmallVector<Value, 2> getHeirs(OpOperand &use,
                                      const DenseSet<Operation *> &wideAdders) {
  Operation *user = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (isa<ViewOp, AddOp, StackOp>(user) ||
      (isa<UpdateOp>(user) && number < 2) || wideAdders.contains(user))
    return {user->getResult(0)};
  if (auto repeat = dyn_cast<RepeatOp>(user))
    return {repeat.getBody()->getArgument(number)};
  if (auto repeat = dyn_cast<RepeatOp>(user->getParentOp());
      repeat && isa<YieldOp>(user) && number < repeat.getCarried().size())
    return {repeat.getBody()->getArgument(number), repeat.getResult(number)};
  return {};
}

static InfinitySources findSources(func::FuncOp function,
                                   const DenseSet<Operation *> &wideAdders) {
  InfinitySources sources;
  function.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      for (Value heir : getHeirs(use, wideAdders))
        sources[heir].push_back(use.get());
  });
  return sources;
}

static bool feedsOnlySoftmax(Value value) {
  return llvm::all_of(value.getUsers(), [](Operation *user) {
    return isa<SoftmaxExpOp>(user) ||
           (isa<ViewOp>(user) && feedsOnlySoftmax(user->getResult(0)));
  });
}

/// Whether `op` takes minus infinity as it would any very low number.
static bool takesExponents(Operation *op) {
  if (!isa<MapOp, ReduceOp>(op))
    return isa<SoftmaxExpOp>(op);
  // An argmax, and the test for a row that is hidden, give integers.
  return (isa<ReduceOp>(op) &&
          getElementTypeOrSelf(op->getResult(0)).isInteger()) ||
         llvm::any_of(op->getRegion(0).getOps(), [](Operation &step) {
           return isa<math::ExpOp>(step) ||
                  (isa<arith::CmpFOp>(step) &&
                   matchPattern(step.getOperand(1), m_NegInfFloat()));
         });
}

/// Marks the ops whose results only such ops take, in the end.
static void markExponents(func::FuncOp function) {
  DenseSet<Operation *> exponents;
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!isa<AddOp, CastOp, MapOp, ReduceOp, ViewOp>(op) || op->use_empty() ||
        !llvm::all_of(op->getUsers(), [&](Operation *user) {
          return takesExponents(user) || exponents.contains(user);
        }))
      return;
    exponents.insert(op);
    if (!isa<ViewOp>(op) && (isHalf(op->getResult(0)) ||
                             (isa<MapOp, ReduceOp>(op) && mayOverflow(op))))
      op->setAttr(kExponentAttrName, UnitAttr::get(op->getContext()));
  });
}

/// Whether `op` has an infinity only where some operand has. A reduction may
/// keep its initial value.
static bool passesOn(Operation *op) {
  return onlyChooses(op) && !isa<ReduceOp>(op);
}

namespace {
/// Follows infinities from where they can arise to where they would be missed.
class InfinityAnalysis {
public:
  InfinityAnalysis(func::FuncOp function,
                   const DenseSet<Operation *> &wideAdders,
                   const SetVector<Value> &checked);

  /// Whether `value` may hold an infinity that matters.
  bool mayBeInfinite(Value value) const { return infinite.contains(value); }

private:
  /// The values in which some user would tell an infinity from a NaN.
  SetVector<Value> mattering;
  SetVector<Value> infinite;
};
} // namespace

InfinityAnalysis::InfinityAnalysis(func::FuncOp function,
                                   const DenseSet<Operation *> &wideAdders,
                                   const SetVector<Value> &checked) {
  InfinitySources sources = findSources(function, wideAdders);
  function.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (!losesInfinities(op) && getHeirs(use, wideAdders).empty())
        mattering.insert(use.get());
  });
  // Both sets serve as their own worklists.
  for (size_t next = 0; next < mattering.size(); ++next)
    mattering.insert_range(sources.lookup(mattering[next]));

  for (Value value : mattering) {
    Operation *op = value.getDefiningOp();
    bool isFinite = checked.contains(value) || (op && isAlwaysFinite(op));
    // Any other sum of finite values that overflows fails the call.
    if ((isa_and_present<AddOp>(op) && op->hasAttr(kExponentAttrName)) ||
        (!isFinite && !sources.contains(value) && !passesOn(op)))
      infinite.insert(value);
  }
  for (size_t next = 0; next < infinite.size(); ++next)
    for (OpOperand &use : infinite[next].getUses()) {
      SmallVector<Value, 2> heirs = getHeirs(use, wideAdders);
      if (passesOn(use.getOwner()) &&
          !checked.contains(use.getOwner()->getResult(0)))
        heirs.push_back(use.getOwner()->getResult(0));
      for (Value heir : heirs)
        if (mattering.contains(heir))
          infinite.insert(heir);
    }
}

/// Lets the body of a map or a reduce use the hardware's conversion on operands
/// that are finite.
static void relaxExtensions(Operation *op, const InfinityAnalysis &analysis) {
  for (auto [operand, element] :
       llvm::zip(op->getOperands(), op->getRegion(0).getArguments()))
    if (!analysis.mayBeInfinite(operand))
      for (Operation *user : element.getUsers())
        if (auto extension = dyn_cast<arith::ExtFOp>(user))
          extension.setFastmath(arith::FastMathFlags::ninf);
}

/// Lets plain arithmetic on finite operands use the hardware's F16 steps. Those
/// take an infinity of F32 for an overflow, so with any F32 the result must be
/// one that `mustBeFinite`.
static void relaxArithmetic(MapOp map, const InfinityAnalysis &analysis,
                            bool mustBeFinite) {
  auto isKnownFinite = [&](Value operand) {
    return !isHalf(operand) || !analysis.mayBeInfinite(operand);
  };
  if (!isPlainArithmetic(map) || map->hasAttr(kExponentAttrName) ||
      !llvm::all_of(map->getOperands(), isKnownFinite) ||
      (!mustBeFinite && !map.getOps<arith::TruncFOp>().empty()))
    return;
  for (auto step : map.getOps<arith::ArithFastMathInterface>())
    if (isHalf(step->getResult(0)) || isa<arith::ExtFOp>(step))
      step->setAttr(step.getFastMathAttrName(),
                    arith::FastMathFlagsAttr::get(map.getContext(),
                                                  arith::FastMathFlags::ninf));
}

namespace {
struct RelaxInfinitiesPass
    : mid::impl::RelaxInfinitiesPassBase<RelaxInfinitiesPass> {
  void runOnOperation() override {
    markExponents(getOperation());
    DenseSet<Operation *> wideAdders = findWideAdders(getOperation());
    SetVector<Value> checked = markFiniteOperands(
        getOperation(), findSources(getOperation(), wideAdders));
    InfinityAnalysis analysis(getOperation(), wideAdders, checked);
    for (Operation *map : wideAdders)
      if (isHalf(map->getResult(0)) &&
          !analysis.mayBeInfinite(map->getResult(0)))
        map->walk([](arith::TruncFOp rounding) {
          rounding.setFastmath(arith::FastMathFlags::ninf);
        });
    getOperation().walk([&](Operation *op) {
      if (isa<MapOp, ReduceOp>(op))
        relaxExtensions(op, analysis);
      if (auto map = dyn_cast<MapOp>(op))
        relaxArithmetic(map, analysis, checked.contains(map));
    });
    getOperation().walk([&](AddOp add) {
      if (add.getFinite() || add.getMasking() || add.getHiding())
        return;
      if (feedsOnlySoftmax(add) && !analysis.mayBeInfinite(add.getLhs()))
        add.setMasking(true);
      else if (!analysis.mayBeInfinite(add))
        add.setFinite(true);
    });
    getOperation().walk([&](PoolOp pool) {
      if (!pool.getWeights() && !analysis.mayBeInfinite(pool.getInput()))
        pool.setFinite(true);
    });
    getOperation().walk([&](SoftmaxExpOp softmax) {
      if (!analysis.mayBeInfinite(softmax.getInput()))
        softmax.setFinite(true);
    });
  }
};
} // namespace
