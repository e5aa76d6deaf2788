//===- AssertDivisors.cpp - The pass mid-assert-divisors ------------------===//

#include "tile/Dialect/Mid/IR/MidOrderingOps.h"
#include "tile/Dialect/Mid/Transforms/Assertions.h"
#include "tile/Dialect/Mid/Transforms/BodyLifter.h"
#include "tile/Frontend/UseConditions.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tile::mid {
#define GEN_PASS_DEF_ASSERTDIVISORSPASS
#include "tile/Dialect/Mid/Transforms/Assertions.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using arith::CmpIPredicate;

/// Whether `condition` is `outcome` wherever `value` is zero.
static bool isImpliedByZero(const Elements &condition, bool outcome,
                            const Elements &value) {
  Term term = condition.decompose();
  if (auto compare = dyn_cast_if_present<arith::CmpIOp>(term.op))
    return term.operands[0] == value && term.operands[1].isNumber(0) &&
           arith::applyCmpPredicate(compare.getPredicate(), APInt(), APInt()) ==
               outcome;
  return (outcome ? term.is<arith::OrIOp>() : term.is<arith::AndIOp>()) &&
         llvm::any_of(term.operands, [&](const Elements &part) {
           return part.decompose().is<arith::CmpIOp>() &&
                  isImpliedByZero(part, outcome, value);
         });
}

static bool isNonzeroNumber(const Elements &value) {
  return value.getReal().value_or(0) != 0;
}

/// Ranges cannot tell that a select has replaced all zeros.
static bool isNeverZero(const Elements &divisor) {
  Term term = divisor.decompose();
  if (!term.is<arith::SelectOp>())
    return isNonzeroNumber(divisor);
  ArrayRef<Elements> choices = term.operands;
  return (isNonzeroNumber(choices[1]) &&
          isImpliedByZero(choices[0], true, choices[2])) ||
         (isNonzeroNumber(choices[2]) &&
          isImpliedByZero(choices[0], false, choices[1]));
}

namespace {
struct Division {
  Operation *op;
  /// Whether the divisor is not zero, or else the result is discarded.
  Value isDefined = nullptr;

  void assertThat(OpBuilder &builder, Value conditions) const {
    AssertOp::create(builder, op->getLoc(), conditions,
                     "an integer is divided by zero");
  }
};
} // namespace

/// Writes the conditions of the divisions in `block` that may be by zero.
static SmallVector<Division> findDivisions(Block &block) {
  SmallVector<Operation *> ops;
  for (Operation &op : block)
    if (frontend::isIntegerDivision(&op) &&
        !(isElementwise(&op) && isNeverZero(op.getOperand(1))))
      ops.push_back(&op);
  // A condition would count as a use of the quotient that it tests.
  frontend::UseConditions conditions;
  auto uses = llvm::map_to_vector(
      ops, [&](Operation *op) { return conditions.get(op->getResult(0)); });

  SmallVector<Division> divisions;
  for (auto [op, isUsed] : llvm::zip_equal(ops, uses)) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Value divisor = op->getOperand(1);
    Value zero = arith::ConstantOp::create(
        builder, builder.getZeroAttr(divisor.getType()));
    Value isNonzero =
        builder.createOrFold<arith::CmpIOp>(CmpIPredicate::ne, divisor, zero);
    divisions.push_back(
        {op, frontend::UseConditions::excuse(builder, isNonzero, isUsed)});
  }
  return divisions;
}

static void assertOnTensors(Block &block) {
  for (const Division &division : findDivisions(block)) {
    OpBuilder builder(division.op);
    if (Operation *last = division.isDefined.getDefiningOp();
        last && last->getBlock() == &block &&
        division.op->isBeforeInBlock(last))
      builder.setInsertionPointAfter(last);
    division.assertThat(builder, division.isDefined);
  }
}

/// A scan takes the steps of a reduction that starts at each first element.
static BodyLifter liftBody(ScanOp op, FlatBuilder flat) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  int64_t outer = getNumElements(shape.take_front(op.getDimension())),
          length = shape[op.getDimension()],
          inner = getNumElements(shape.drop_front(op.getDimension() + 1));
  Strides firsts{0, {outer, inner}, {length * inner, 1}}, others = firsts;
  others.offset = inner;
  others.append(length - 1, inner);
  auto read = [&](const Strides &access) {
    return flat.get(Elements(op.getInput()).view(access),
                    op.getType().getElementType());
  };

  Block &body = *op.getBody();
  BodyLifter lifter(flat, others.extents, length - 1);
  lifter.addAccumulator(body.getArgument(0), read(firsts),
                        body.back().getOperand(0));
  lifter.bind(body.getArgument(1), read(others));
  for (Operation &step : body.without_terminator())
    lifter.lift(&step);
  return lifter;
}

/// A comparator meets each element on both of its sides.
static BodyLifter liftBody(SortOp op, FlatBuilder flat) {
  BodyLifter lifter(flat, getShapeOf(op.getInputs().front()));
  for (BlockArgument element : op.getBody()->getArguments())
    lifter.bind(element, flat.get(op.getInputs()[element.getArgNumber() / 2]));
  for (Operation &step : op.getBody()->without_terminator())
    lifter.lift(&step);
  return lifter;
}

template <typename Op>
static void assertInBody(Op op, ArrayRef<Division> divisions) {
  if (divisions.empty())
    return;
  OpBuilder builder(op);
  BodyLifter lifter = liftBody(op, FlatBuilder(builder, op.getLoc()));
  for (const Division &division : divisions)
    if (Value divisor = lifter.lookUp(division.op->getOperand(1));
        !divisor || !isNeverZero(divisor))
      division.assertThat(builder, lifter.getConditions(division.isDefined));
}

/// Whether `value`, of a comparator, depends on both of the elements compared.
static bool readsBothSides(Value value) {
  std::array<bool, 2> sides = {};
  walkSlice(value, [&](Value read) {
    if (Operation *op = read.getDefiningOp())
      return WalkContinuation::advanceTo(op->getOperands());
    sides[cast<BlockArgument>(read).getArgNumber() % 2] = true;
    return WalkContinuation::skip();
  });
  return sides[0] && sides[1];
}

static LogicalResult assertInBody(SortOp op) {
  SmallVector<Division> divisions = findDivisions(*op.getBody());
  for (const Division &division : divisions)
    if (readsBothSides(division.isDefined))
      return division.op->emitError(
          "whether this divides by zero depends on which elements the sort "
          "compares, and that is not defined");
  assertInBody(op, divisions);
  return success();
}

/// Only a scatter knows which values meet in its body. So a copy of it also
/// combines flags, which tell whether all divisions were defined.
static void assertInBody(ScatterOp op) {
  for (const Division &division : findDivisions(*op.getBody())) {
    if (matchPattern(division.isDefined, m_One()))
      continue;
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    auto withFlags = [&](ValueRange tensors) {
      SmallVector<Value> extended(tensors);
      extended.push_back(
          FlatBuilder(builder, op.getLoc())
              .splat(builder.getBoolAttr(true), getShapeOf(tensors.front())));
      return extended;
    };
    SmallVector<Value> inputs = withFlags(op.getInputs());
    auto copy =
        ScatterOp::create(builder, ValueRange(inputs).getTypes(),
                          withFlags(op.getUpdates()), inputs, op.getIndices());
    division.assertThat(builder, copy.getResults().back());

    IRMapping values;
    op.getRegion().cloneInto(&copy.getRegion(), values);
    Block &body = *copy.getBody();
    Value wereDefined = body.insertArgument(inputs.size() - 1,
                                            builder.getI1Type(), op.getLoc());
    body.addArgument(builder.getI1Type(), op.getLoc());
    builder.setInsertionPoint(&body.back());
    body.back().insertOperands(
        inputs.size() - 1, builder.createOrFold<arith::AndIOp>(
                               wereDefined, values.lookup(division.isDefined)));
  }
}

static LogicalResult assertDivisors(Block &block) {
  auto hasSteps = [](Value lines, int64_t dimension) {
    return getShapeOf(lines)[dimension] > 1;
  };
  assertOnTensors(block);
  for (Operation &op : block) {
    if (auto repeat = dyn_cast<RepeatOp>(op);
        repeat && failed(assertDivisors(*repeat.getBody())))
      return failure();
    if (auto sort = dyn_cast<SortOp>(op);
        sort && hasSteps(sort.getResult(0), sort.getDimension()) &&
        failed(assertInBody(sort)))
      return failure();
    if (auto reduce = dyn_cast<ReduceOp>(op))
      assertInBody(reduce, findDivisions(*reduce.getBody()));
    else if (auto scan = dyn_cast<ScanOp>(op);
             scan && hasSteps(scan, scan.getDimension()))
      assertInBody(scan, findDivisions(*scan.getBody()));
    else if (auto scatter = dyn_cast<ScatterOp>(op))
      assertInBody(scatter);
  }
  return success();
}

/// Reshapes that undo each other, or are dead, would hide a select that
/// discards a quotient.
static void foldViews(Operation *function) {
  SmallVector<Operation *> views;
  function->walk([&](ViewOp view) { views.push_back(view); });
  (void)applyOpPatternsGreedily(views,
                                RewritePatternSet(function->getContext()),
                                GreedyRewriteConfig().setStrictness(
                                    GreedyRewriteStrictness::ExistingOps));
}

namespace {
struct AssertDivisors : mid::impl::AssertDivisorsPassBase<AssertDivisors> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    foldViews(getOperation());
    for (Block &block : getOperation().getBody())
      if (failed(assertDivisors(block)))
        return signalPassFailure();
  }
};
} // namespace
