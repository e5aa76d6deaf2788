//===- ShapeLoops.cpp - Gives the loops that stay a form for the card -----===//

#include "CountedLoops.h"
#include "CounterUses.h"
#include "OpLimit.h"
#include "Rewriting.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tile::frontend {
#define GEN_PASS_DEF_SHAPELOOPSPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

/// A tensor whose element i along the first dimension is what `member` takes in
/// trip i, of `trips`.
static Value stackMembers(OpBuilder &builder, const MemberSlice &member,
                          int64_t trips) {
  tensor::ExtractSliceOp slice = member.slice;
  int64_t travel = (trips - 1) * member.step;
  SmallVector<int64_t> offsets = member.offsets, sizes(slice.getStaticSizes());
  offsets[member.dim] += std::min<int64_t>(travel, 0);
  sizes[member.dim] += std::abs(travel);
  Value reached = builder.createOrFold<tensor::ExtractSliceOp>(
      slice.getLoc(), slice.getSource(),
      getAsIndexOpFoldResult(builder.getContext(), offsets),
      getAsIndexOpFoldResult(builder.getContext(), sizes),
      slice.getMixedStrides());
  if (member.dim == 0 && member.step == 1)
    return reached;

  SmallVector<int64_t> shape = {trips};
  llvm::append_range(shape, slice.getStaticSizes());
  SmallVector<AffineExpr> indices;
  for (unsigned dim : llvm::seq<unsigned>(1, shape.size()))
    indices.push_back(builder.getAffineDimExpr(dim));
  indices[member.dim] = indices[member.dim] +
                        builder.getAffineDimExpr(0) * member.step -
                        std::min<int64_t>(travel, 0);
  return createRearranged(
      builder, slice.getLoc(), reached,
      AffineMap::get(shape.size(), 0, indices, builder.getContext()), shape);
}

static tensor::ExtractSliceOp
takeMember(RewriterBase &rewriter, scf::ForOp loop, const MemberSlice &member) {
  rewriter.setInsertionPoint(loop);
  Value stack = stackMembers(rewriter, member, *getTrips(loop));
  tensor::ExtractSliceOp slice = member.slice;
  // A loop inside this one finds the member ready.
  rewriter.setInsertionPoint(loop.getBody()->findAncestorOpInBlock(*slice));
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(rewriter, slice.getLoc(), stack);
  SmallVector<OpFoldResult> offsets(sizes.size(), rewriter.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(sizes.size(), rewriter.getIndexAttr(1));
  offsets.front() = loop.getInductionVar();
  sizes.front() = strides.front();
  return rewriter.replaceOpWithNewOp<tensor::ExtractSliceOp>(
      slice, slice.getType(), stack, offsets, sizes, strides);
}

/// Serves all uses of the counter but `members` from a value that is carried.
static void carryCounter(RewriterBase &rewriter, scf::ForOp loop,
                         const DenseSet<Operation *> &members) {
  Location location = loop.getLoc();
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(rewriter, location, value, 32);
  };
  rewriter.setInsertionPoint(loop);
  auto counting = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, constant(0), /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument> added) {
        return SmallVector<Value>{
            arith::AddIOp::create(rewriter, location, added[0], constant(1))};
      }));
  rewriter.setInsertionPointToStart(counting.getBody());
  Value counter =
      arith::IndexCastOp::create(rewriter, location, rewriter.getIndexType(),
                                 counting.getRegionIterArgs().back());
  rewriter.replaceUsesWithIf(
      counting.getInductionVar(), counter,
      [&](OpOperand &use) { return !members.contains(use.getOwner()); });
}

static void shapeCounted(RewriterBase &rewriter, scf::ForOp loop) {
  moveLoopInvariantCode(loop);
  CounterUses uses(loop);
  DenseSet<Operation *> members;
  for (const MemberSlice &member : uses.getMembers())
    members.insert(takeMember(rewriter, loop, member));
  // This drops the arithmetic that led to the members.
  (void)runRegionDCE(rewriter, loop.getRegion());
  if (!uses.getOtherUsers().empty() || loop.getNumResults() == 0)
    carryCounter(rewriter, loop, members);
}

/// Tests once before the loop, and then at the end of its body.
static void carryCondition(RewriterBase &rewriter, scf::WhileOp loop) {
  Block &test = *loop.getBeforeBody();
  rewriter.setInsertionPoint(loop);
  SmallVector<Value> initial = cloneBody(rewriter, test, loop.getInits());
  auto rotated = scf::WhileOp::create(
      rewriter, loop.getLoc(), ValueRange(initial).getTypes(), initial,
      [](OpBuilder &before, Location at, ValueRange carried) {
        scf::ConditionOp::create(before, at, carried.front(), carried);
      },
      nullptr);
  scf::YieldOp yield = loop.getYieldOp();
  rewriter.mergeBlocks(loop.getAfterBody(), rotated.getAfterBody(),
                       rotated.getAfterArguments().drop_front());
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(
      yield, cloneBody(rewriter, test, yield.getOperands()));
  rewriter.replaceOp(loop, rotated.getResults().drop_front());
}

static LogicalResult shape(RewriterBase &rewriter, Operation *loop) {
  if (isInScalarBody(loop))
    return emitError(loop->getLoc(), "a loop in a scalar body needs constant "
                                     "bounds and a positive step");
  auto tested = dyn_cast<scf::WhileOp>(loop);
  if (!tested) {
    if (getTrips(loop))
      shapeCounted(rewriter, cast<scf::ForOp>(loop));
    return success();
  }
  // Conditions that hold each other's loops double at each level.
  if (failed(checkOpLimit(2 * countNestedOps(loop), loop->getLoc())))
    return failure();
  carryCondition(rewriter, tested);
  return success();
}

namespace {
struct ShapeLoops : frontend::impl::ShapeLoopsPassBase<ShapeLoops> {
  void runOnOperation() override {
    // The inner loops come first.
    SmallVector<Operation *> loops;
    getOperation().walk([&](Operation *op) {
      if (isa<scf::ForOp, scf::WhileOp>(op))
        loops.push_back(op);
    });
    IRRewriter rewriter(&getContext());
    for (Operation *loop : loops)
      if (failed(shape(rewriter, loop)))
        return signalPassFailure();
  }
};
} // namespace
