//===- ShapeLoops.cpp - Gives the loops that stay a form for the card -----===//

#include "CountedLoops.h"
#include "CounterUses.h"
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
  rewriter.setInsertionPoint(slice);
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
  CounterUses uses(loop);
  DenseSet<Operation *> members;
  for (const MemberSlice &member : uses.getMembers())
    members.insert(takeMember(rewriter, loop, member));
  // This drops the arithmetic that led to the members.
  (void)runRegionDCE(rewriter, loop.getRegion());
  if (!uses.getOtherUsers().empty() || loop.getNumResults() == 0)
    carryCounter(rewriter, loop, members);
}

/// Tests once before the loop and then at the end of its body, so that the
/// first value that it carries is the condition.
static void carryCondition(RewriterBase &rewriter, scf::WhileOp loop) {
  Location location = loop.getLoc();
  rewriter.setInsertionPoint(loop);
  SmallVector<Value> initial =
      cloneBody(rewriter, *loop.getBeforeBody(), loop.getInits());
  auto rotated = scf::WhileOp::create(
      rewriter, location, ValueRange(initial).getTypes(), initial,
      [](OpBuilder &builder, Location at, ValueRange carried) {
        scf::ConditionOp::create(builder, at, carried.front(), carried);
      },
      [&](OpBuilder &builder, Location at, ValueRange carried) {
        SmallVector<Value> next =
            cloneBody(builder, *loop.getAfterBody(), carried.drop_front());
        scf::YieldOp::create(builder, at,
                             cloneBody(builder, *loop.getBeforeBody(), next));
      });
  rewriter.replaceOp(loop, rotated.getResults().drop_front());
}

static LogicalResult checkPlace(Operation *loop) {
  if (isInScalarBody(loop))
    return emitError(loop->getLoc(), "a loop in a scalar body needs constant "
                                     "bounds and a positive step");
  if (loop->getParentOfType<LoopLikeOpInterface>())
    return emitError(loop->getLoc(),
                     "a loop whose trips depend on data cannot be inside "
                     "another such loop");
  return success();
}

namespace {
struct ShapeLoops : frontend::impl::ShapeLoopsPassBase<ShapeLoops> {
  void runOnOperation() override {
    SmallVector<LoopLikeOpInterface> loops;
    WalkResult walk = getOperation().walk([&](Operation *op) -> WalkResult {
      if (!isa<scf::ForOp, scf::WhileOp>(op))
        return success();
      loops.push_back(cast<LoopLikeOpInterface>(op));
      return checkPlace(op);
    });
    if (walk.wasInterrupted())
      return signalPassFailure();

    IRRewriter rewriter(&getContext());
    for (LoopLikeOpInterface loop : loops) {
      moveLoopInvariantCode(loop);
      if (getTrips(loop))
        shapeCounted(rewriter, cast<scf::ForOp>(*loop));
      else if (auto tested = dyn_cast<scf::WhileOp>(*loop))
        carryCondition(rewriter, tested);
    }
  }
};
} // namespace
