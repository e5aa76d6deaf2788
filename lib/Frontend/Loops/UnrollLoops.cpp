//===- UnrollLoops.cpp - Writes out the loops that are not to stay --------===//

#include "CountedLoops.h"
#include "CounterUses.h"
#include "OpLimit.h"
#include "Rewriting.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace tile::frontend {
#define GEN_PASS_DEF_UNROLLLOOPSPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

/// Work is counted in ops on tensors. A product takes the planner far longer
/// than any other.
constexpr double kWorkOfProduct = 16;
/// Up to this much work, unrolling is quick, and spares each trip its counting.
constexpr double kLittleWork = 512;
/// About as much work as a tile has room for.
constexpr double kMostWork = 4096;
/// A rolled loop passes over a whole tensor to read or write a part at its
/// counter. One that iterates over members accepts that up to this size, at
/// which it takes about as long as an exchange.
constexpr int64_t kMostPassedElements = 1 << 18;

static bool isLoop(Operation *op) { return isa<scf::ForOp, scf::WhileOp>(op); }

static bool isInLoop(Operation *op) {
  do
    op = op->getParentOp();
  while (isa<scf::IfOp>(op));
  return !isa<func::FuncOp>(op);
}

/// The loops in `root` that are in no other loop in it.
static SmallVector<Operation *> getOutermostLoops(Operation *root) {
  SmallVector<Operation *> loops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == root || !isLoop(op))
      return WalkResult::advance();
    loops.push_back(op);
    return WalkResult::skip();
  });
  return loops;
}

/// The work of `op`, with all counted loops written out.
static double measureWork(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return linalg::isaContractionOpInterface(structured) ? kWorkOfProduct : 1;
  double work = llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
                op->getNumOperands() > 0 && op->getNumRegions() == 0;
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      work += measureWork(&nested);
  return std::max<double>(work, isLoop(op)) * getTrips(op).value_or(1);
}

static bool passesOverMoreThan(Operation *op, int64_t elements) {
  return llvm::any_of(op->getOperandTypes(), [&](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() &&
           tensor.getNumElements() > elements;
  });
}

static bool holdsLoop(scf::ForOp loop,
                      function_ref<bool(Operation *)> isWanted) {
  WalkResult walk = loop.getBody()->walk([&](Operation *op) {
    return isLoop(op) && isWanted(op) ? WalkResult::interrupt()
                                      : WalkResult::advance();
  });
  return walk.wasInterrupted();
}

static bool isUncounted(Operation *loop) { return !getTrips(loop); }

/// Whether a counted loop should stay one, if those around it do.
static bool staysRolled(scf::ForOp loop) {
  int64_t trips = *getTrips(loop);
  if (trips < 2 || isInScalarBody(loop) ||
      holdsLoop(
          loop,
          [](Operation *op) { return isUncounted(op) && isInScalarBody(op); }))
    return false;
  moveLoopInvariantCode(loop);
  CounterUses uses(loop);
  // Unrolling may tell the trips of an inner loop.
  if (!uses.getOtherUsers().empty() && holdsLoop(loop, isUncounted))
    return trips > kFewTrips;
  if (uses.getOtherUsers().empty() &&
      llvm::any_of(loop.getResultTypes(), llvm::IsaPred<TensorType>))
    return true;
  bool isCostly = llvm::any_of(uses.getOtherUsers(), [&](Operation *user) {
    return passesOverMoreThan(
        user, uses.getMembers().empty() ? 0 : kMostPassedElements);
  });
  return measureWork(loop) > (isCostly ? kMostWork : kLittleWork);
}

/// Whether the counter of `loop` only numbers the members of constants, and of
/// arguments that have `attribute`.
static bool onlyIterates(scf::ForOp loop, StringRef attribute) {
  CounterUses uses(loop);
  auto function = loop->getParentOfType<func::FuncOp>();
  return uses.getOtherUsers().empty() &&
         llvm::all_of(uses.getMembers(), [&](MemberSlice member) {
           auto argument = dyn_cast<BlockArgument>(member.origin);
           return member.slice.getMixedOffsets().front() ==
                      OpFoldResult(loop.getInductionVar()) &&
                  (!argument ||
                   function.getArgAttr(argument.getArgNumber(), attribute));
         });
}

/// Adds the counted loops in `root` that are to be unrolled next. Those inside
/// them are judged afterwards, when they know more.
static void findUnwanted(Operation *root, function_ref<bool(scf::ForOp)> stays,
                         SmallVector<scf::ForOp> &unwanted) {
  for (Operation *op : getOutermostLoops(root)) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (getTrips(op) && !stays(loop))
      unwanted.push_back(loop);
    else
      findUnwanted(op, stays, unwanted);
  }
}

static void unroll(scf::ForOp loop) {
  IRRewriter rewriter(loop);
  SmallVector<Value> carried(loop.getInitArgs());
  for (int64_t trip = 0; trip < *getTrips(loop); ++trip) {
    carried.insert(carried.begin(), arith::ConstantIndexOp::create(
                                        rewriter, loop.getLoc(), trip));
    carried = cloneBody(rewriter, *loop.getBody(), carried);
  }
  rewriter.replaceOp(loop, carried);
}

/// Unrolls `loops`, unless that would make `function` too large.
static LogicalResult unrollAll(func::FuncOp function,
                               ArrayRef<scf::ForOp> loops) {
  uint64_t ops = countNestedOps(function);
  for (scf::ForOp loop : loops) {
    ops = llvm::SaturatingMultiplyAdd<uint64_t>(
        std::max<int64_t>(*getTrips(loop) - 1, 0), countNestedOps(loop), ops);
    if (failed(checkOpLimit(ops, loop.getLoc())))
      return failure();
  }
  llvm::for_each(loops, unroll);
  return success();
}

/// Turns `loop` into a `while`.
static void testBounds(scf::ForOp loop) {
  IRRewriter rewriter(loop);
  SmallVector<Value> initial = {loop.getLowerBound()};
  llvm::append_range(initial, loop.getInitArgs());
  auto tested = scf::WhileOp::create(
      rewriter, loop.getLoc(), ValueRange(initial).getTypes(), initial,
      [&](OpBuilder &builder, Location at, ValueRange carried) {
        Value goesOn = arith::CmpIOp::create(
            builder, at,
            loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                  : arith::CmpIPredicate::slt,
            carried.front(), loop.getUpperBound());
        scf::ConditionOp::create(builder, at, goesOn, carried);
      },
      nullptr);
  Operation *yield = loop.getBody()->getTerminator();
  rewriter.mergeBlocks(loop.getBody(), tested.getAfterBody(),
                       tested.getAfterArguments());
  rewriter.setInsertionPoint(yield);
  Value next = arith::AddIOp::create(
      rewriter, loop.getLoc(), tested.getAfterArguments()[0], loop.getStep());
  yield->insertOperands(0, next);
  rewriter.replaceOp(loop, tested.getResults().drop_front());
}

namespace {
struct UnrollLoops : frontend::impl::UnrollLoopsPassBase<UnrollLoops> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (getOutermostLoops(function).empty())
      return markAllAnalysesPreserved();
    RewritePatternSet owned(&getContext());
    populateCanonicalizationPatterns(owned);
    populateCountLoopsPatterns(owned);
    FrozenRewritePatternSet patterns(std::move(owned));
    auto stays = [&](scf::ForOp loop) {
      return staysRolled(loop) &&
             (onlyOver.empty() ||
              (!isInLoop(loop) && onlyIterates(loop, onlyOver)));
    };
    // Unrolling a loop may tell the trips of those inside it.
    SmallVector<scf::ForOp> unwanted;
    do {
      if (failed(unrollAll(function, std::exchange(unwanted, {}))))
        return signalPassFailure();
      rewriteGreedily(function, patterns);
      findUnwanted(function, stays, unwanted);
    } while (!unwanted.empty());
    function.walk([](scf::ForOp loop) {
      if (isUncounted(loop))
        testBounds(loop);
    });
  }
};
} // namespace
