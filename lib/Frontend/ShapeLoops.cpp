//===- ShapeLoops.cpp - Gives the loops that stay a form for the card -----===//

#include "CountedLoops.h"
#include "CounterUses.h"
#include "Rewriting.h"
#include "WhileLoops.h"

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

static bool canCarry(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return (!tensor || tensor.hasStaticShape()) &&
         getElementTypeOrSelf(type).isIntOrIndexOrFloat();
}

static LogicalResult checkPlace(Operation *loop) {
  if (isInScalarBody(loop))
    return emitError(loop->getLoc(), "a loop in a scalar body needs constant "
                                     "bounds and a positive step");
  if (nestsWithRepeat(loop))
    return emitError(loop->getLoc(), "a loop whose trips depend on data cannot "
                                     "hold a mid.repeat, nor be in one");
  if (isa<func::FuncOp>(loop->getParentOp()))
    return success();
  auto outer = dyn_cast<scf::WhileOp>(loop->getParentOp());
  if (!outer || !isa<scf::WhileOp>(loop))
    return emitError(loop->getLoc(), "this loop should have been unrolled");
  if (loop->getParentRegion() == &outer.getBefore())
    return emitError(loop->getLoc(), "a loop whose trips depend on data cannot "
                                     "be in the condition of another");
  if (!llvm::all_of(loop->getResultTypes(), canCarry))
    return emitError(loop->getLoc(),
                     "a loop inside another must carry numbers, "
                     "or tensors of them with static shapes");
  return success();
}

namespace {
struct ShapeLoops : frontend::impl::ShapeLoopsPassBase<ShapeLoops> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    WalkResult walk = function.walk([](Operation *op) -> WalkResult {
      return isa<scf::ForOp, scf::WhileOp>(op) ? checkPlace(op) : success();
    });
    if (walk.wasInterrupted())
      return signalPassFailure();

    IRRewriter rewriter(&getContext());
    for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
      if (getTrips(&op))
        shapeCounted(rewriter, cast<scf::ForOp>(op));
      else if (auto loop = dyn_cast<scf::WhileOp>(op))
        shapeWhile(rewriter, loop);
    }
  }
};
} // namespace
