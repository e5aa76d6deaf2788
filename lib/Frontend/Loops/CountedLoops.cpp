//===- CountedLoops.cpp - Loops whose trips are known ---------------------===//

#include "CountedLoops.h"

#include "Rewriting.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

using Predicate = arith::CmpIPredicate;

std::optional<int64_t> frontend::getTrips(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || !loop.getInductionVar().getType().isIndex() ||
      loop.getUnsignedCmp() || !isZeroInteger(loop.getLowerBound()) ||
      !isOneInteger(loop.getStep()))
    return std::nullopt;
  return getConstantIntValue(loop.getUpperBound());
}

SmallVector<Value> frontend::cloneBody(OpBuilder &builder, Block &block,
                                       ValueRange arguments) {
  IRMapping mapping;
  mapping.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(block.back().getOperands(), [&](Value value) {
    return mapping.lookupOrDefault(value);
  });
}

static std::optional<APInt> getConstant(Value value) {
  APInt constant;
  if (!value.getType().isIntOrIndex() ||
      !matchPattern(value, m_ConstantInt(&constant)))
    return std::nullopt;
  return constant;
}

/// The constant by which `next` exceeds `counter`.
static std::optional<APInt> getStep(Value counter, Value next) {
  Operation *op = next.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(op) ||
      op->getOperand(0) != counter)
    return std::nullopt;
  std::optional<APInt> step = getConstant(op->getOperand(1));
  return step && isa<arith::SubIOp>(op) ? -*step : step;
}

/// How many of `first`, `first + step` and so on stand in `relation` to `limit`
/// before one does not. Unknown if the counter would wrap around first.
static std::optional<int64_t> countTrips(const APInt &first, const APInt &step,
                                         Predicate relation,
                                         const APInt &limit) {
  if (!arith::applyCmpPredicate(relation, first, limit))
    return 0;
  if (step.isZero())
    return std::nullopt;
  // The relation fails at the first value that reaches the limit, or the next.
  unsigned width = first.getBitWidth(), wide = 2 * width + 2;
  bool isUnsigned = relation >= Predicate::ult;
  auto widen = [&](const APInt &value) {
    return isUnsigned ? value.zext(wide) : value.sext(wide);
  };
  APInt reaching = llvm::APIntOps::RoundingSDiv(
      widen(limit) - widen(first), step.sext(wide), APInt::Rounding::UP);
  for (const APInt &trips : {reaching, reaching + 1}) {
    APInt last = widen(first) + trips * step.sext(wide);
    if (trips.isStrictlyPositive() && widen(last.trunc(width)) == last &&
        !arith::applyCmpPredicate(relation, last.trunc(width), limit))
      return trips.getLimitedValue(INT64_MAX);
  }
  return std::nullopt;
}

static scf::ForOp createCountedLoop(OpBuilder &builder, Location location,
                                    int64_t trips, ValueRange initial,
                                    scf::ForOp::BodyBuilderFn buildBody) {
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, location, value);
  };
  Value zero = index(0), end = index(trips), one = index(1);
  return scf::ForOp::create(builder, location, zero, end, one, initial,
                            buildBody);
}

/// `first + trip * step`, in the type of `first`.
static Value createCounter(OpBuilder &builder, Location location, Value first,
                           const APInt &step, Value trip) {
  Type type = first.getType();
  Value distance = builder.createOrFold<arith::MulIOp>(
      location, getValueOrCreateCastToIndexLike(builder, location, type, trip),
      arith::ConstantOp::create(builder, location,
                                builder.getIntegerAttr(type, step)));
  return builder.createOrFold<arith::AddIOp>(location, distance, first);
}

/// JAX computes its counters and indices with a linalg op for each step.
static LogicalResult scalarize(linalg::GenericOp op,
                               PatternRewriter &rewriter) {
  if (op.getNumLoops() > 0 ||
      !llvm::all_of(op->getOperandTypes(), [](Type type) {
        auto tensor = dyn_cast<RankedTensorType>(type);
        return tensor && tensor.getRank() == 0 &&
               tensor.getElementType().isSignlessInteger();
      }))
    return failure();
  Location location = op.getLoc();
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return rewriter.createOrFold<tensor::ExtractOp>(location, operand,
                                                    ValueRange());
  });
  SmallVector<Value> results = cloneBody(rewriter, *op.getBody(), operands);
  for (auto [result, type] : llvm::zip_equal(results, op.getResultTypes()))
    result = tensor::FromElementsOp::create(rewriter, location, type, result);
  rewriter.replaceOp(op, results);
  return success();
}

static std::optional<int64_t> countTrips(scf::WhileOp loop) {
  scf::ConditionOp test = loop.getConditionOp();
  auto comparison = test.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!comparison)
    return std::nullopt;
  auto counter = dyn_cast<BlockArgument>(comparison.getLhs());
  auto passed = llvm::find(test.getArgs(), counter);
  if (passed == test.getArgs().end() ||
      counter.getOwner() != loop.getBeforeBody())
    return std::nullopt;
  unsigned number = counter.getArgNumber();
  std::optional<APInt> first = getConstant(loop.getInits()[number]);
  std::optional<APInt> limit = getConstant(comparison.getRhs());
  std::optional<APInt> step =
      getStep(loop.getAfterArguments()[passed - test.getArgs().begin()],
              loop.getYieldOp().getOperand(number));
  if (!first || !limit || !step)
    return std::nullopt;
  return countTrips(*first, *step, comparison.getPredicate(), *limit);
}

/// Upstream's pattern takes fewer comparisons, and needs the same values to be
/// passed to both regions.
static LogicalResult countWhile(scf::WhileOp loop, PatternRewriter &rewriter) {
  std::optional<int64_t> trips = countTrips(loop);
  Block &before = *loop.getBeforeBody();
  // The test is cloned twice, which nested loops would compound.
  if (!trips || llvm::any_of(before, std::mem_fn(&Operation::getNumRegions)))
    return failure();
  auto test = [&](ValueRange state) {
    SmallVector<Value> passed = cloneBody(rewriter, before, state);
    passed.erase(passed.begin());
    return passed;
  };
  scf::ForOp counted =
      createCountedLoop(rewriter, loop.getLoc(), *trips, test(loop.getInits()),
                        [](OpBuilder &, Location, Value, ValueRange) {});
  scf::YieldOp yield = loop.getYieldOp();
  rewriter.mergeBlocks(loop.getAfterBody(), counted.getBody(),
                       counted.getRegionIterArgs());
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, test(yield.getOperands()));
  rewriter.replaceOp(loop, counted);
  return success();
}

static LogicalResult countFor(scf::ForOp loop, PatternRewriter &rewriter) {
  std::optional<APInt> first = getConstant(loop.getLowerBound());
  std::optional<APInt> end = getConstant(loop.getUpperBound());
  std::optional<APInt> step = getConstant(loop.getStep());
  if (getTrips(loop) || !first || !end || !step)
    return failure();
  // Its counter is not computed past the last trip, and so cannot wrap around.
  auto widen = [&](const APInt &value) {
    unsigned width = value.getBitWidth() + 2;
    return loop.getUnsignedCmp() ? value.zext(width) : value.sext(width);
  };
  std::optional<int64_t> trips =
      countTrips(widen(*first), widen(*step), Predicate::slt, widen(*end));
  if (!trips)
    return failure();
  scf::ForOp counted =
      createCountedLoop(rewriter, loop.getLoc(), *trips, loop.getInitArgs(),
                        [](OpBuilder &, Location, Value, ValueRange) {});
  rewriter.setInsertionPointToStart(counted.getBody());
  SmallVector<Value> arguments(counted.getBody()->getArguments());
  arguments[0] = createCounter(rewriter, loop.getLoc(), loop.getLowerBound(),
                               *step, arguments[0]);
  rewriter.mergeBlocks(loop.getBody(), counted.getBody(), arguments);
  rewriter.replaceOp(loop, counted);
  return success();
}

/// Computes a carried counter from the loop's own. Canonicalization then drops
/// it, as it no longer changes.
static LogicalResult deriveCounter(scf::ForOp loop, PatternRewriter &rewriter) {
  if (!getTrips(loop))
    return failure();
  Location location = loop.getLoc();
  for (auto [first, counter, next, result] :
       llvm::zip_equal(loop.getInitArgs(), loop.getRegionIterArgs(),
                       *loop.getYieldedValuesMutable(), loop.getResults())) {
    std::optional<APInt> step = getStep(counter, next.get());
    if (!step)
      continue;
    rewriter.replaceAllUsesWith(
        result,
        createCounter(rewriter, location, first, *step, loop.getUpperBound()));
    rewriter.setInsertionPointToStart(loop.getBody());
    rewriter.replaceAllUsesWith(counter,
                                createCounter(rewriter, location, first, *step,
                                              loop.getInductionVar()));
    rewriter.modifyOpInPlace(next.getOwner(), [&] { next.set(counter); });
    return success();
  }
  return failure();
}

void frontend::populateCountLoopsPatterns(RewritePatternSet &patterns) {
  patterns.add(scalarize).add(countWhile).add(countFor).add(deriveCounter);
}
