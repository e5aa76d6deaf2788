//===- VectorToWorker.cpp - Instruction selection -------------------------===//

#include "tile/Conversion/VectorToWorker/VectorToWorker.h"
#include "Selector.h"
#include "tile/Dialect/Worker/IR/Status.h"
#include "tile/Dialect/Worker/Transforms/DeadCode.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTVECTORTOWORKERPASS
#include "tile/Conversion/VectorToWorker/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

//===----------------------------------------------------------------------===//
// Preparation
//===----------------------------------------------------------------------===//

/// Only an instruction's first source can be a broadcast, so x - s is -s + x.
static LogicalResult addNegatedScalar(arith::SubFOp op,
                                      PatternRewriter &rewriter) {
  auto broadcast = op.getRhs().getDefiningOp<vector::BroadcastOp>();
  if (!isa<VectorType>(op.getType()) ||
      (!broadcast && !matchPattern(op.getRhs(), m_Constant())))
    return rewriter.notifyMatchFailure(op, "it subtracts no scalar");
  Value negated = rewriter.createOrFold<arith::NegFOp>(
      op.getLoc(), broadcast ? broadcast.getSource() : op.getRhs(),
      op.getFastmath());
  if (broadcast)
    negated = vector::BroadcastOp::create(rewriter, op.getLoc(), op.getType(),
                                          negated);
  rewriter.replaceOpWithNewOp<arith::AddFOp>(op, negated, op.getLhs(),
                                             op.getFastmath());
  return success();
}

/// Masking F16 takes half the slots, and leaves the accumulators their term.
static LogicalResult maskBeforeExtending(arith::SelectOp op,
                                         PatternRewriter &rewriter) {
  auto extension = op.getTrueValue().getDefiningOp<arith::ExtFOp>();
  if (!extension || !matchPattern(op.getFalseValue(), m_AnyZeroFloat()))
    return rewriter.notifyMatchFailure(op, "it masks no extension");
  Value narrow = extension.getIn();
  Value zero = arith::ConstantOp::create(
      rewriter, op.getLoc(), rewriter.getZeroAttr(narrow.getType()));
  Value masked = arith::SelectOp::create(rewriter, op.getLoc(),
                                         op.getCondition(), narrow, zero);
  rewriter.replaceOpWithNewOp<arith::ExtFOp>(op, op.getType(), masked,
                                             extension.getFastmathAttr());
  return success();
}

/// Moves `launch` into a routine, which the supervisor runs.
static RoutineOp outlineRoutine(LaunchOp launch, RewriterBase &rewriter) {
  InstructionBuilder builder(launch.getLoc(), launch);
  auto kernel = launch->getParentOfType<KernelOp>();
  Block &supervisor = *kernel.getBody();
  for (int number : llvm::seq<int>(supervisor.getNumArguments(),
                                   kernel.getRules().size() + 1))
    supervisor.addArgument(
        builder.getRegisters(File::M, 1,
                             tile::abi::kWorkTableRegister + number),
        kernel.getLoc());

  auto routine = RoutineOp::create(builder, builder.getRegisters(File::M));
  Value stack = builder.getFixed(File::M, tile::abi::kStackRegister);
  for (auto [number, address] :
       llvm::enumerate(supervisor.getArguments().drop_front()))
    builder.issue(Opcode::St32,
                  {Value(address), stack, builder.getZero(File::M), number});
  if (kernel.getCheck() != Check::None)
    storeCaller(builder);
  RunOp::create(builder, routine, supervisor.getArgument(0));

  // Folding leaves constants at the top of the kernel.
  makeRegionIsolatedFromAbove(rewriter, launch.getRegion(),
                              [](Operation *op) { return isPure(op); });
  routine.getRegion().takeBody(launch.getRegion());
  builder.setInsertionPointToEnd(routine.getBody());
  YieldOp::create(builder);
  launch.erase();
  return routine;
}

/// Loops run at least once, so whatever leaves one would have run anyway.
static void simplify(RoutineOp routine, RewriterBase &rewriter) {
  removeDeadCode(*routine.getBody());
  routine.walk([](LoopOp loop) {
    moveLoopInvariantCode(
        &loop.getRegion(),
        [](Value value, Region *body) {
          return !body->isAncestor(value.getParentRegion());
        },
        [](Operation *op, Region *) {
          auto instruction = dyn_cast<Instruction>(op);
          return (op->getNumRegions() == 0 && isMemoryEffectFree(op)) ||
                 (instruction && instruction.getIssue().invariant &&
                  !isRematerializable(op));
        },
        [&](Operation *op, Region *) { op->moveBefore(loop); });
  });
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, routine);
}

/// What only a guarded region needs is made there.
static void sinkIntoGuards(RoutineOp routine) {
  Block &body = *routine.getBody();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body))) {
    if (op.use_empty() || op.getNumRegions() != 0 ||
        !(isMemoryEffectFree(&op) || isRematerializable(&op)))
      continue;
    auto guard =
        dyn_cast<WhenOp>(body.findAncestorOpInBlock(**op.user_begin()));
    if (guard && llvm::all_of(op.getUsers(), [&](Operation *user) {
          return guard->isProperAncestor(user);
        }))
      op.moveBefore(&guard.getBody()->front());
  }
}

//===----------------------------------------------------------------------===//
// Conversion
//===----------------------------------------------------------------------===//

static LogicalResult convertType(Type type, SmallVectorImpl<Type> &parts) {
  if (isa<RegisterType>(type)) {
    parts.push_back(type);
    return success();
  }
  auto vector = dyn_cast<VectorType>(type);
  Type element = getElementTypeOrSelf(type);
  if (vector && (vector.getRank() != 1 || !llvm::isPowerOf2_32(getLanes(type))))
    return failure();
  if (element.isInteger(32) || element.isInteger(16) || element.isInteger(1)) {
    parts.append(getLanes(type),
                 RegisterType::get(type.getContext(), File::M, 1, -1));
    return success();
  }
  if (!isa<Float32Type, Float16Type, Float8E4M3FNUZType>(element))
    return failure();
  int pairs = getLanes(type) * getLaneBytes(type) / 8;
  parts.append(std::max(pairs, 1), RegisterType::get(type.getContext(), File::A,
                                                     pairs ? 2 : 1, -1));
  return success();
}

/// Loops carry writable registers, of exactly the converted types.
static SmallVector<Value> getCarried(Location location, OpBuilder &rewriter,
                                     Operands operands) {
  InstructionBuilder builder(location, rewriter);
  SmallVector<Value> carried;
  for (ValueRange parts : operands)
    for (Value part : parts)
      carried.push_back(
          getRegisterType(part).isFixed()
              ? builder.move(part, getRegisterType(part).getFile())
              : part);
  return carried;
}

namespace {
template <typename Op>
struct ConvertControl final : OpConversionPattern<Op> {
  ConvertControl(const TypeConverter &converter, MLIRContext *context)
      : OpConversionPattern<Op>(context), converter(converter) {}

  const TypeConverter &converter;

  LogicalResult
  matchAndRewrite(Op op, OpConversionPattern<Op>::OneToNOpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Op converted =
        Op::create(rewriter, op.getLoc(), op.getTrips().getValue(),
                   getCarried(op.getLoc(), rewriter, adaptor.getInits()));
    rewriter.eraseBlock(converted.getBody());
    if (failed(rewriter.convertRegionTypes(&op.getRegion(), converter)))
      return failure();
    rewriter.inlineRegionBefore(op.getRegion(), converted.getRegion(),
                                converted.getRegion().end());
    SmallVector<ValueRange> results;
    ValueRange rest = converted.getResults();
    for (ValueRange parts : adaptor.getInits()) {
      results.push_back(rest.take_front(parts.size()));
      rest = rest.drop_front(parts.size());
    }
    rewriter.replaceOpWithMultiple(op, results);
    return success();
  }
};

struct ConvertYield final : OpConversionPattern<YieldOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(YieldOp op, OneToNOpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<YieldOp>(
        op, getCarried(op.getLoc(), rewriter, adaptor.getValues()));
    return success();
  }
};
} // namespace

static LogicalResult selectInstructions(RoutineOp routine, Facts &facts) {
  TypeConverter converter;
  converter.addConversion(convertType);
  ConversionTarget target(*routine.getContext());
  target.addDynamicallyLegalDialect<WorkerDialect>([](Operation *op) {
    return !isa<AddressOp, WordOp, LoadOp, StoreOp, FaultOp, AccumulateOp,
                DrainOp>(op) &&
           llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RegisterType>);
  });

  RewritePatternSet set(routine.getContext());
  set.add<ConvertControl<LoopOp>, ConvertControl<WhenOp>>(converter,
                                                          routine.getContext());
  set.add<ConvertYield>(routine.getContext());
  Patterns patterns(set, converter, facts);
  addAccumulatorPatterns(patterns);
  addConditionPatterns(patterns);
  addFloatPatterns(patterns);
  addIntegerPatterns(patterns);
  addMemoryPatterns(patterns);
  addVectorPatterns(patterns);

  return applyFullConversion(routine, target, std::move(set));
}

//===----------------------------------------------------------------------===//
// Control registers
//===----------------------------------------------------------------------===//

/// Whether an instruction in `routine` has a mnemonic that `holds` for.
static bool uses(RoutineOp routine, llvm::function_ref<bool(StringRef)> holds) {
  return routine
      .walk([&](Instruction op) {
        return holds(op.getForm().mnemonic) ? WalkResult::interrupt()
                                            : WalkResult::advance();
      })
      .wasInterrupted();
}

/// The block that idle workers skip, if there is one. Instructions in it can
/// pair with the loads and stores.
static Block *getBusyBlock(RoutineOp routine) {
  Block *block = routine.getBody();
  auto guard = dyn_cast<WhenOp>(block->front());
  return guard && guard->getNextNode() == block->getTerminator()
             ? guard.getBody()
             : block;
}

/// A kernel relies on nothing that an earlier one left behind.
static void setControlRegisters(RoutineOp routine, const Facts &facts) {
  Block *block = getBusyBlock(routine);
  InstructionBuilder builder(routine.getLoc(), block, block->begin());
  auto put = [&](int control, uint32_t value) {
    builder.issue(Opcode::Uput, {control, builder.getConstant(File::A, value)});
  };

  if (uses(routine, [](StringRef name) { return name.contains("f16"); }))
    put(ipu::csr::kFpCtl,
        routine->getParentOfType<KernelOp>().getOverflowToNan()
            ? ipu::csr::kOverflowToNan
            : 0);
  bool mixes = uses(routine, [](StringRef name) { return name == "f16v4mix"; });
  // A `mix` then takes its first operand as it is.
  constexpr uint32_t kOneAndZero = 0x3C00;
  if (mixes)
    put(ipu::csr::kTas, kOneAndZero);
  if (mixes ||
      uses(routine, [](StringRef name) { return name.ends_with("gina"); }))
    put(ipu::csr::kFpClr, ipu::csr::kZeroAccumulators);
  if (facts.fp8Exponent) {
    put(ipu::csr::kFpNfmt, ipu::csr::kRegistersF143);
    put(ipu::csr::kFpScl, *facts.fp8Exponent & ipu::csr::kScaleMask);
  }
}

static void reportOverflowFlag(RoutineOp routine) {
  InstructionBuilder builder(routine.getLoc(),
                             getBusyBlock(routine)->getTerminator());
  Reporter reporter = Reporter::load(builder);
  reporter.report(builder, readFloatStatus(builder));
}

/// Refuses what no tile has room for, before later passes spend time on it.
static LogicalResult checkSize(RoutineOp routine) {
  constexpr int kMostInstructions = 1 << 15;
  int count = 0;
  routine.walk([&](Operation *op) { count += isIssued(op); });
  if (count <= kMostInstructions)
    return success();
  return emitError(routine.getLoc())
         << "a kernel needs " << count << " instructions, and may have "
         << kMostInstructions;
}

namespace {
struct ConvertVectorToWorkerPass
    : tile::impl::ConvertVectorToWorkerPassBase<ConvertVectorToWorkerPass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet set(context);
    set.add(addNegatedScalar);
    set.add(maskBeforeExtending);
    preparation = std::move(set);
    return success();
  }

  LogicalResult convert(LaunchOp launch) {
    IRRewriter rewriter(&getContext());
    RoutineOp routine = outlineRoutine(launch, rewriter);
    (void)applyPatternsGreedily(routine, preparation);
    simplify(routine, rewriter);
    useAccumulators(*routine.getBody());
    removeDeadCode(*routine.getBody());

    Facts facts;
    if (failed(selectInstructions(routine, facts)))
      return failure();
    simplify(routine, rewriter);
    routine.walk(seedAccumulators);
    useBaseRegisters(routine);
    sinkIntoGuards(routine);
    setControlRegisters(routine, facts);
    if (getOperation().getCheck() == Check::OverflowFlag)
      reportOverflowFlag(routine);
    return checkSize(routine);
  }

  void runOnOperation() override {
    Block &body = *getOperation().getBody();
    for (LaunchOp launch : llvm::to_vector(body.getOps<LaunchOp>()))
      if (failed(convert(launch)))
        return signalPassFailure();
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
      if (isOpTriviallyDead(&op))
        op.erase();
  }

  FrozenRewritePatternSet preparation;
};
} // namespace
