//===- LowerStablehlo.cpp - What StableHLO's own lowering leaves ----------===//
//
// These ops come in generic form, and no verifier has seen them. Each pattern
// checks what it relies on, and leaves a malformed op to be reported.
//
//===----------------------------------------------------------------------===//

#include "Rewriting.h"
#include "SelectAndScatter.h"

namespace tile::frontend {
#define GEN_PASS_DEF_LOWERSTABLEHLOPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

/// Whether `region` is one block from `arguments` to `results`.
static bool hasSignature(Region &region, TypeRange arguments,
                         TypeRange results) {
  if (!region.hasOneBlock() || region.front().empty())
    return false;
  Operation &exit = region.front().back();
  return exit.getName().getStringRef() == "stablehlo.return" &&
         exit.getNumResults() == 0 &&
         llvm::equal(region.getArgumentTypes(), arguments) &&
         llvm::equal(exit.getOperandTypes(), results);
}

/// Moves the ops of `region` to the insertion point, and gives what the region
/// returned.
static SmallVector<Value> takeBody(PatternRewriter &rewriter, Region &region,
                                   ValueRange arguments = {}) {
  Operation *exit = &region.front().back();
  rewriter.inlineBlockBefore(&region.front(), rewriter.getInsertionBlock(),
                             rewriter.getInsertionPoint(), arguments);
  SmallVector<Value> results(exit->getOperands());
  rewriter.eraseOp(exit);
  return results;
}

/// Loops carry single integers as scalars, so that their counters show.
static SmallVector<Value> unwrapIntegers(OpBuilder &builder, Location location,
                                         ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) -> Value {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type || type.getRank() > 0 ||
        !type.getElementType().isSignlessInteger())
      return value;
    return tensor::ExtractOp::create(builder, location, value, ValueRange());
  });
}

static SmallVector<Value> wrapIntegers(OpBuilder &builder, Location location,
                                       ValueRange values, TypeRange types) {
  SmallVector<Value> wrapped(values);
  for (auto [value, type] : llvm::zip_equal(wrapped, types))
    if (value.getType() != type)
      value = tensor::FromElementsOp::create(builder, location, type, value);
  return wrapped;
}

static LogicalResult lowerWhile(Operation *op, PatternRewriter &rewriter) {
  TypeRange types = op->getResultTypes();
  Type flag = RankedTensorType::get({}, rewriter.getI1Type());
  if (op->getNumRegions() != 2 || !llvm::equal(op->getOperandTypes(), types) ||
      !hasSignature(op->getRegion(0), types, flag) ||
      !hasSignature(op->getRegion(1), types, types))
    return failure();

  Location location = op->getLoc();
  auto takeRegion = [&](unsigned number, ValueRange carried) {
    return unwrapIntegers(
        rewriter, location,
        takeBody(rewriter, op->getRegion(number),
                 wrapIntegers(rewriter, location, carried, types)));
  };
  SmallVector<Value> initial =
      unwrapIntegers(rewriter, location, op->getOperands());
  auto loop =
      scf::WhileOp::create(rewriter, location, ValueRange(initial).getTypes(),
                           initial, nullptr, nullptr);
  rewriter.setInsertionPointToEnd(loop.getBeforeBody());
  Value goesOn = takeRegion(0, loop.getBeforeArguments()).front();
  scf::ConditionOp::create(rewriter, location, goesOn,
                           loop.getBeforeArguments());
  rewriter.setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(rewriter, location,
                       takeRegion(1, loop.getAfterArguments()));
  rewriter.setInsertionPoint(op);
  rewriter.replaceOp(
      op, wrapIntegers(rewriter, location, loop.getResults(), types));
  return success();
}

/// Runs branch `choice` of those from `first` to `last`, or the last if it is
/// none of them. Halving keeps the nesting shallow.
static SmallVector<Value> chooseBranch(PatternRewriter &rewriter, Operation *op,
                                       Value choice, unsigned first,
                                       unsigned last) {
  if (first == last)
    return takeBody(rewriter, op->getRegion(first));
  Location location = op->getLoc();
  unsigned middle = (first + last) / 2;
  Value isEarly = arith::CmpIOp::create(
      rewriter, location, arith::CmpIPredicate::ule, choice,
      arith::ConstantIntOp::create(rewriter, location, choice.getType(),
                                   middle));
  auto branch = scf::IfOp::create(rewriter, location, op->getResultTypes(),
                                  isEarly, /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  rewriter.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(rewriter, location,
                       chooseBranch(rewriter, op, choice, first, middle));
  rewriter.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(rewriter, location,
                       chooseBranch(rewriter, op, choice, middle + 1, last));
  rewriter.setInsertionPointAfter(branch);
  return branch.getResults();
}

/// Whether `op` chooses among its regions by one integer of `width` bits.
static bool isChoice(Operation *op, unsigned width) {
  Type choice =
      RankedTensorType::get({}, IntegerType::get(op->getContext(), width));
  return llvm::equal(op->getOperandTypes(), TypeRange(choice)) &&
         op->getNumRegions() > 0 &&
         llvm::all_of(op->getRegions(), [&](Region &region) {
           return hasSignature(region, {}, op->getResultTypes());
         });
}

static LogicalResult lowerCase(Operation *op, PatternRewriter &rewriter) {
  if (!isChoice(op, 32))
    return failure();
  Value choice = unwrapIntegers(rewriter, op->getLoc(), op->getOperands())[0];
  rewriter.replaceOp(
      op, chooseBranch(rewriter, op, choice, 0, op->getNumRegions() - 1));
  return success();
}

static LogicalResult lowerIf(Operation *op, PatternRewriter &rewriter) {
  if (!isChoice(op, 1) || op->getNumRegions() != 2)
    return failure();
  Location location = op->getLoc();
  Value isFalse = arith::XOrIOp::create(
      rewriter, location,
      unwrapIntegers(rewriter, location, op->getOperands())[0],
      arith::ConstantIntOp::create(rewriter, location, 1, /*width=*/1));
  rewriter.replaceOp(op, chooseBranch(rewriter, op, isFalse, 0, 1));
  return success();
}

/// For ops that only instruct XLA.
static LogicalResult forwardOperands(Operation *op, PatternRewriter &rewriter) {
  if (!llvm::equal(op->getOperandTypes(), op->getResultTypes()))
    return failure();
  rewriter.replaceOp(op, op->getOperands());
  return success();
}

static LogicalResult dropSharding(Operation *op, PatternRewriter &rewriter) {
  if (getAttributeOrProperty(op, "call_target_name") !=
      rewriter.getStringAttr("Sharding"))
    return failure();
  return forwardOperands(op, rewriter);
}

/// StableHLO lowers every reduction except those of nothing, which give their
/// initial values.
static LogicalResult lowerEmptyReduce(Operation *op,
                                      PatternRewriter &rewriter) {
  unsigned count = op->getNumResults();
  if (count == 0 || op->getNumOperands() != 2 * count)
    return failure();
  auto input = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  ValueRange initial = op->getOperands().drop_front(count);
  auto isSplatOf = [](Type type, Value value) {
    auto result = dyn_cast<RankedTensorType>(type);
    return result && result.hasStaticShape() &&
           result.clone(ArrayRef<int64_t>()) == value.getType();
  };
  if (!input || !llvm::is_contained(input.getShape(), 0) ||
      !llvm::all_of_zip(op->getResultTypes(), initial, isSplatOf))
    return failure();
  SmallVector<Value> results;
  for (auto [type, value] : llvm::zip_equal(op->getResultTypes(), initial)) {
    ArrayRef<int64_t> shape = cast<ShapedType>(type).getShape();
    results.push_back(createRearranged(
        rewriter, op->getLoc(), value,
        AffineMap::get(shape.size(), 0, op->getContext()), shape));
  }
  rewriter.replaceOp(op, results);
  return success();
}

/// Nor does it lower those along no dimension. Initial values are neutral.
static LogicalResult dropReduceOfNoDims(Operation *op,
                                        PatternRewriter &rewriter) {
  ValueRange inputs = op->getOperands().take_front(op->getNumResults());
  if (getAttributeOrProperty(op, "dimensions") !=
          rewriter.getDenseI64ArrayAttr({}) ||
      !llvm::equal(inputs.getTypes(), op->getResultTypes()))
    return failure();
  rewriter.replaceOp(op, inputs);
  return success();
}

namespace {
struct LowerStablehlo : frontend::impl::LowerStablehloPassBase<LowerStablehlo> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    auto add = [&](StringRef name, NamedOpPattern::Rewrite rewrite) {
      patterns.add<NamedOpPattern>(&getContext(), name, rewrite);
    };
    add("sdy.sharding_constraint", forwardOperands);
    add("stablehlo.case", lowerCase);
    add("stablehlo.custom_call", dropSharding);
    add("stablehlo.if", lowerIf);
    add("stablehlo.optimization_barrier", forwardOperands);
    add("stablehlo.reduce", lowerEmptyReduce);
    add("stablehlo.reduce", dropReduceOfNoDims);
    add("stablehlo.select_and_scatter", lowerSelectAndScatter);
    add("stablehlo.while", lowerWhile);
    rewriteGreedily(getOperation(), std::move(patterns));
  }
};
} // namespace
