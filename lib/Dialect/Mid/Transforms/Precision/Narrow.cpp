//===- Narrow.cpp - Gives the ops with F16 kernels their types ------------===//
//
// Only the operands of such ops, gathered tables and carried values are
// narrowed. What becomes a map or a reduce keeps the model's types.
//
//===----------------------------------------------------------------------===//

#include "Ranges.h"
#include "Rewrites.h"

#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Dialect/Mid/Transforms/Narrowing.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile::mid {
#define GEN_PASS_DEF_NARROWPASS
#include "tile/Dialect/Mid/Transforms/Narrowing.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The ops that lead to `values` through nothing but results that `isStep`.
static DenseSet<Operation *>
findSteps(ValueRange values, llvm::function_ref<bool(OpResult)> isStep) {
  DenseSet<Operation *> steps;
  walkSlice(values, [&](Value value) {
    auto result = dyn_cast<OpResult>(value);
    if (!result || !isStep(result))
      return WalkContinuation::skip();
    steps.insert(result.getOwner());
    return WalkContinuation::advanceTo(result.getOwner()->getOperands());
  });
  return steps;
}

/// The elementwise ops that lead to the scores of a softmax. Any addend there
/// may be a mask or an offset that F16 cannot add.
static DenseSet<Operation *> findScoreSteps(Operation *function) {
  SmallVector<Value> scores;
  function->walk([&](SoftmaxOp op) { scores.push_back(op.getInput()); });
  return findSteps(scores, [](OpResult result) {
    return isElementwise(result.getOwner()) || isa<ViewOp>(result.getOwner());
  });
}

/// The ops through which floats reach `values` one by one, back to any loads.
static DenseSet<Operation *> findElementSteps(ValueRange values) {
  return findSteps(values, [](OpResult result) {
    Operation *op = result.getOwner();
    return getElementTypeOrSelf(result).isFloat() &&
           (isElementwise(op) || isa<GatherOp, LoadOp, UpdateOp, ViewOp>(op));
  });
}

/// The sums that add to state and are stored again, and the ops between them
/// and their loads. Rounding errors there would grow with each call.
static DenseSet<Operation *> findRunningSums(Operation *function) {
  SmallVector<Value> stored, sums;
  function->walk([&](StateAccess op) {
    if (!isa<LoadOp>(op))
      stored.push_back(op->getOperand(0));
  });
  DenseSet<Operation *> toStores = findElementSteps(stored), fromLoads;
  auto isFromLoad = [&](Value operand) {
    return fromLoads.contains(operand.getDefiningOp());
  };
  function->walk([&](Operation *op) {
    if (!toStores.contains(op) ||
        (!isa<LoadOp>(op) && llvm::none_of(op->getOperands(), isFromLoad)))
      return;
    fromLoads.insert(op);
    if (isa<arith::AddFOp, arith::SubFOp>(op))
      sums.push_back(op->getResult(0));
  });
  return llvm::set_intersection(findElementSteps(sums), fromLoads);
}

/// Whether `op` passes on the elements of its operand, in order.
static bool isTransparent(Operation *op) {
  return isa_and_present<arith::ExtFOp>(op) ||
         (isa_and_present<ViewOp>(op) &&
          !Elements(op->getResult(0)).isRearranged());
}

/// Whether `value` is arithmetic that can join the map of its only reader.
static bool isFusible(Value value) {
  while (value.hasOneUse() && isTransparent(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  Operation *op = value.getDefiningOp();
  return value.hasOneUse() && isElementwise(op) && !isa<arith::TruncFOp>(op);
}

/// Whether a reader of `value` becomes a map or a reduce in any case.
static bool hasGeneralReader(Value value) {
  return llvm::any_of(value.getUsers(), [](Operation *user) {
    if (isTransparent(user))
      return hasGeneralReader(user->getResult(0));
    return isa<ReduceOp>(user) ||
           (isElementwise(user) && !isa<arith::AddFOp>(user));
  });
}

static bool isBroadcast(const Elements &elements) {
  return elements.getNumber() ||
         llvm::is_contained(elements.getDigits().strides, 0);
}

namespace {
/// Visits ops in order, so each finds its operands narrowed already. An op that
/// becomes F16 is widened again for its readers, who may look through that.
class Narrower {
public:
  explicit Narrower(func::FuncOp function)
      : rewriter(function.getContext()), half(rewriter.getF16Type()),
        ranges(function), scoreSteps(findScoreSteps(function)),
        runningSums(findRunningSums(function)) {}

  void visit(Block &block);

private:
  void visitProduct(Operation *op, FlatBuilder &flat);
  void visit(PoolOp op, FlatBuilder &flat);
  void visitChoice(Operation *op, FlatBuilder &flat);
  void visit(arith::AddFOp op, FlatBuilder &flat);
  void visit(LayerNormOp op, FlatBuilder &flat);
  void visit(SoftmaxOp op, FlatBuilder &flat);
  void visit(GatherOp op, FlatBuilder &flat);
  void visit(UpdateOp op, FlatBuilder &flat);
  void visit(RepeatOp op, FlatBuilder &flat);
  void visitActivation(Operation *op, FlatBuilder &flat);

  bool mayNarrow(Operation *user, const Elements &elements) const {
    return mayBeHalf(user, elements.getType()) && ranges.isOrdinary(elements);
  }
  bool isWorthAnAdd(arith::AddFOp op) const;

  /// Gives `operand` the F16 `elements`.
  void setHalf(OpOperand &operand, const Elements &elements,
               FlatBuilder &flat) {
    operand.set(flat.get(elements, getShapeOf(operand.get()), half));
  }
  /// Changes the type of `value`, but not the one that its readers see.
  void retype(Value value);
  /// Retypes the operands and the result of `op`.
  void makeHalf(Operation *op, FlatBuilder &flat);
  void replace(Operation *op, Value value, FlatBuilder &flat);

  IRRewriter rewriter;
  Type half;
  RangeAnalysis ranges;
  DenseSet<Operation *> scoreSteps, runningSums;
};
} // namespace

void Narrower::retype(Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  if (type.getElementType() == half || isFp8(type))
    return;
  ranges.forget(value);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(value.getUses()));
  value.setType(type.clone(half));
  OpBuilder after(value.getContext());
  after.setInsertionPointAfterValue(value);
  Value widened =
      FlatBuilder(after, value.getLoc()).convert(value, type.getElementType());
  for (OpOperand *use : uses)
    use->set(widened);
}

void Narrower::makeHalf(Operation *op, FlatBuilder &flat) {
  for (OpOperand &operand : op->getOpOperands())
    if (getElementTypeOrSelf(operand.get()) != half)
      setHalf(operand, operand.get(), flat);
  retype(op->getResult(0));
}

void Narrower::replace(Operation *op, Value value, FlatBuilder &flat) {
  ranges.forget(op->getResult(0));
  rewriter.replaceOp(op, flat.getLike(value, op->getResult(0)));
}

/// Whether F16 holds `elements` exactly.
static bool isHalfAlready(const Elements &elements) {
  std::optional<double> number = elements.getReal();
  return number ? roundFloat(ScalarType::F16, *number) == *number
                : elements.getType().isF16();
}

/// What only compares F16 values, or chooses among them, is the same in F16.
void Narrower::visitChoice(Operation *op, FlatBuilder &flat) {
  auto floats = op->getOpOperands().take_back(2);
  if (!isElementwise(op) ||
      !getElementTypeOrSelf(floats.back().get()).isF32() ||
      !llvm::all_of(
          floats,
          [](OpOperand &operand) { return isHalfAlready(operand.get()); }) ||
      llvm::all_of(floats, [](OpOperand &operand) {
        return Elements(operand.get()).getNumber();
      }))
    return;
  for (OpOperand &operand : floats)
    setHalf(operand, operand.get(), flat);
  if (!isa<arith::CmpFOp>(op))
    retype(op->getResult(0));
}

void Narrower::visit(PoolOp op, FlatBuilder &flat) {
  if (op.getWeights())
    return visitProduct(op, flat);
  if (!isHalfAlready(op.getInput()))
    return;
  setHalf(op.getInputMutable(), op.getInput(), flat);
  if (op.getMaximum())
    retype(op);
}

void Narrower::visitProduct(Operation *op, FlatBuilder &flat) {
  Value sums = op->getResult(0);
  if (!mayBeHalf(op, getElementTypeOrSelf(sums)) || op->hasAttr("fp8_scale"))
    return;
  if (!ranges.isLarge(sums))
    return makeHalf(op, flat);
  remark::missed(op->getLoc(),
                 remark::RemarkOpts::name("f16 gemm").category("mid-narrow"))
      << remark::reason("it sums squares, or reads a sum along an axis, which "
                        "may not fit f16");
}

/// An add has a kernel of its own, unless a map has to run there in any case.
bool Narrower::isWorthAnAdd(arith::AddFOp op) const {
  Type type = getElementTypeOrSelf(op.getType());
  if (!isElementwise(op) || !mayBeHalf(op, type) ||
      (type != half && (scoreSteps.contains(op) || runningSums.contains(op))) ||
      llvm::all_of(op->getOperands(), isBroadcast))
    return false;
  // In one map, a clamp absorbs an overflow that the kernel would report.
  if (llvm::all_of(op->getUsers(),
                   llvm::IsaPred<arith::MinimumFOp, arith::MinNumFOp>))
    return false;
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    Elements addend = operand;
    bool isSpread =
        addend.getNumber()
            ? hasGeneralReader(op)
            : addend.size() > 1 && addend.getDigits().strides.back() == 0;
    return !isSpread && !isFusible(operand) && mayNarrow(op, addend);
  });
}

void Narrower::visit(arith::AddFOp op, FlatBuilder &flat) {
  if (!isWorthAnAdd(op))
    return;
  // The second operand may become a row.
  Elements lhs = op.getLhs(), rhs = op.getRhs();
  if (isBroadcast(lhs) || (lhs.isParameter() && !isBroadcast(rhs)))
    std::swap(lhs, rhs);
  Value left = flat.get(lhs, half), right = flat.get(rhs, half);
  replace(op, AddOp::create(rewriter, op.getLoc(), left.getType(), left, right),
          flat);
}

/// An activation is zero far below zero, so a mask of any size may saturate.
void Narrower::visitActivation(Operation *op, FlatBuilder &flat) {
  if (Elements input = op->getOperand(0); ranges.isHuge(input)) {
    Value lowest = flat.real(rewriter.getF32Type(), input.size(), -kLargestF16);
    setHalf(op->getOpOperand(0), flat.apply<arith::MaximumFOp>(input, lowest),
            flat);
  }
  makeHalf(op, flat);
}

void Narrower::visit(LayerNormOp op, FlatBuilder &flat) { makeHalf(op, flat); }

void Narrower::visit(SoftmaxOp op, FlatBuilder &flat) {
  replace(op, splitSoftmax(op, flat), flat);
}

void Narrower::visit(GatherOp op, FlatBuilder &flat) {
  if (!mayNarrow(op, op.getTable()) || runningSums.contains(op))
    return;
  setHalf(op.getTableMutable(), op.getTable(), flat);
  retype(op.getResult());
}

void Narrower::visit(UpdateOp op, FlatBuilder &flat) {
  if (!op.getType().getElementType().isF32() || !isHalfAlready(op.getWhole()) ||
      !isHalfAlready(op.getPart()))
    return;
  setHalf(op.getWholeMutable(), op.getWhole(), flat);
  setHalf(op.getPartMutable(), op.getPart(), flat);
  retype(op.getResult());
}

/// Saturates the numbers that stand for -inf.
static Value saturateMasks(const Elements &elements, FlatBuilder &flat) {
  auto number = [&](double value) {
    return flat.real(flat.builder.getF32Type(), elements.size(), value);
  };
  Value isMask =
      flat.compare(arith::CmpFPredicate::OLE, elements, number(kHighestMask));
  return flat.select(isMask, number(-kLargestF16), elements);
}

void Narrower::visit(RepeatOp op, FlatBuilder &flat) {
  Operation *yield = op.getBody()->getTerminator();
  SmallVector<unsigned> narrowed;
  // In F16, a loop that runs until its values converge might never end.
  for (OpOperand &next : yield->getOpOperands())
    if (Type type = getElementTypeOrSelf(next.get());
        !op.getConditional() && type != half && mayBeHalf(op, type) &&
        ranges.isOrdinary(next.get()))
      narrowed.push_back(next.getOperandNumber());

  for (unsigned number : narrowed) {
    Elements initial = op.getCarried()[number];
    if (ranges.isHuge(initial))
      initial = saturateMasks(initial, flat);
    setHalf(op.getCarriedMutable()[number], initial, flat);
    retype(op.getCarriedArguments()[number]);
    retype(op.getResult(number));
  }
  visit(*op.getBody());
  rewriter.setInsertionPoint(yield);
  for (unsigned number : narrowed)
    setHalf(yield->getOpOperand(number), yield->getOperand(number), flat);
}

void Narrower::visit(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    rewriter.setInsertionPoint(&op);
    FlatBuilder flat(rewriter, op.getLoc());
    TypeSwitch<Operation *>(&op)
        .Case<GeluOp>([&](Operation *) { visitActivation(&op, flat); })
        .Case<GemmOp, ConvOp>([&](Operation *) { visitProduct(&op, flat); })
        .Case<arith::CmpFOp, arith::SelectOp, arith::MaximumFOp,
              arith::MinimumFOp>([&](Operation *) { visitChoice(&op, flat); })
        .Case<PoolOp, arith::AddFOp, LayerNormOp, SoftmaxOp, GatherOp, UpdateOp,
              RepeatOp>([&](auto typed) { visit(typed, flat); });
  }
}

namespace {
struct Narrow : mid::impl::NarrowPassBase<Narrow> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isEntry(function))
      return;
    RewritePatternSet expansions(&getContext());
    populateExpansionPatterns(expansions);
    walkAndApplyPatterns(function, std::move(expansions));
    Narrower narrower(function);
    for (Block &block : function.getBody())
      narrower.visit(block);
  }
};
} // namespace
