//===- SplitGemms.cpp - Cuts up GEMMs that no grid has room for -----------===//

#include "Graph/MemoryChecks.h"
#include "Models/Models.h"

#include "tile/Dialect/Mid/Transforms/Planning.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tile::mid {
#define GEN_PASS_DEF_SPLITGEMMSPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

constexpr int64_t kMostBlocks = 32;

/// The fewest blocks of the inner dimension, from `least` on, for which some
/// grid fits in `room`; or just `least` if no number will do.
static Partition chooseBlocks(GemmOp gemm, int64_t least, int64_t room,
                              int numTiles) {
  planner::Product product = getProduct(gemm);
  int64_t inner = product.inner;
  // Until the last block, the operands stay and so does a running sum.
  int64_t held = gemm.getType().getNumElements() *
                 getByteSize(getScalarTypeOf(gemm)) / numTiles;
  for (OpOperand &operand : gemm->getOpOperands())
    if (!isParameter(operand.get()))
      held += getEvenShare(operand, numTiles);

  for (int64_t count = least; count <= kMostBlocks; count += 1 + count / 3) {
    Partition blocks = Partition::deal(inner, count, getGrain(product.type));
    product.inner = blocks.extents.front();
    if (planner::hasGridWithin(product, room - (count > 1 ? held : 0),
                               numTiles))
      return blocks;
  }
  return Partition::deal(inner, least, getGrain(product.type));
}

static Value slice(ImplicitLocOpBuilder &builder, Value matrix, int dimFromEnd,
                   int64_t offset, int64_t extent) {
  Shape shape(getShapeOf(matrix));
  View view(shape);
  Index offsets(shape.size(), 0);
  offsets.end()[-dimFromEnd] = offset;
  shape.end()[-dimFromEnd] = extent;
  return ViewOp::create(builder, matrix, view.slice(offsets, shape));
}

static Value addInMap(ImplicitLocOpBuilder &builder, Value lhs, Value rhs) {
  Type element = getElementTypeOrSelf(lhs);
  auto map = MapOp::create(builder, lhs.getType(), ValueRange{lhs, rhs});
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&map.getRegion(), {}, {element, element},
                                    {builder.getLoc(), builder.getLoc()});
  Value sum = arith::AddFOp::create(builder, body->getArgument(0),
                                    body->getArgument(1));
  YieldOp::create(builder, sum);
  return map;
}

static Value add(ImplicitLocOpBuilder &builder, Value lhs, Value rhs) {
  if (!getElementTypeOrSelf(lhs).isF16())
    return addInMap(builder, lhs, rhs);
  // It overflows as the whole GEMM would.
  auto sum = AddOp::create(builder, lhs.getType(), lhs, rhs);
  sum.setFinite(true);
  return sum;
}

static void split(GemmOp gemm, ArrayRef<int64_t> blocks) {
  ImplicitLocOpBuilder builder(gemm.getLoc(), gemm);
  Value sum;
  int64_t offset = 0;
  for (int64_t extent : blocks) {
    Value lhs = slice(builder, gemm.getLhs(), 1, offset, extent);
    Value rhs = slice(builder, gemm.getRhs(), 2, offset, extent);
    auto part =
        GemmOp::create(builder, gemm.getType(), lhs, rhs,
                       sum ? Value() : gemm.getBias(), gemm.getFp8ScaleAttr());
    part->setDiscardableAttrs(gemm->getDiscardableAttrDictionary());
    if (sum)
      part->setAttr(kContinuesAttrName, builder.getUnitAttr());
    sum = sum ? add(builder, sum, part) : part;
    offset += extent;
  }
  gemm.replaceAllUsesWith(sum);
  gemm.erase();
}

/// Gathers from `count` blocks of the table's columns, one after the other.
static void split(GatherOp gather, int64_t count) {
  ImplicitLocOpBuilder builder(gather.getLoc(), gather);
  RankedTensorType type = gather.getType();
  int64_t width = type.getDimSize(1), offset = 0;
  Partition blocks =
      Partition::deal(width, count, getGrain(getScalarTypeOf(gather)));
  Value sum;
  for (int64_t extent : blocks.extents) {
    Value part =
        GatherOp::create(builder, type.clone({type.getDimSize(0), extent}),
                         slice(builder, gather.getTable(), 1, offset, extent),
                         gather.getIndices());
    Value padded = slice(builder, part, 1, -offset, width);
    sum = sum ? addInMap(builder, sum, padded) : padded;
    offset += extent;
  }
  gather.replaceAllUsesWith(sum);
  gather.erase();
}

/// For each op whose copy of a parameter would take most of `room`, into how
/// many blocks it should be cut.
static DenseMap<Operation *, int64_t>
countBlocksOfCopies(func::FuncOp function, int64_t room, int numTiles) {
  // The exchange rows of a model that fills the tiles take about this much.
  room -= 2 * kExecutableElementBytes;
  // A GEMM wants its weights in interleaved memory, so not in the host window.
  int64_t gemmRoom = room - (kHostWindowEnd - kHostWindowBegin);
  DenseMap<Operation *, int64_t> counts;
  if (gemmRoom <= 0)
    return counts;
  for (OpOperand *copy :
       findParameterCopies(function, 3 * gemmRoom / 4, numTiles)) {
    Operation *reader = copy->getOwner();
    counts[reader] = std::min(1 + 3 * getEvenShare(*copy, numTiles) /
                                      (isa<GemmOp>(reader) ? gemmRoom : room),
                              kMostBlocks);
  }
  return counts;
}

namespace {
struct SplitGemmsPass : mid::impl::SplitGemmsPassBase<SplitGemmsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    if (failed(checkPlannable(getOperation())))
      return signalPassFailure();
    // The planner reports this case.
    if (tiles < 1 || tiles > kNumTiles)
      return;
    int64_t room =
        planner::getAvailableBytes() - getParameterShare(getOperation(), tiles);
    DenseMap<Operation *, int64_t> counts =
        countBlocksOfCopies(getOperation(), room, tiles);
    getOperation().walk([&](GatherOp gather) {
      int64_t count = counts.lookup(gather);
      if (count > 1 && isa<FloatType>(getElementTypeOrSelf(gather.getType())))
        split(gather, count);
    });
    getOperation().walk([&](GemmOp gemm) {
      if (llvm::any_of(gemm->getOpOperands(), [&](OpOperand &operand) {
            return getEvenShare(operand, tiles) > planner::getAvailableBytes();
          }))
        return;
      // A margin, for what else is live and for the gaps between large buffers.
      Partition blocks =
          chooseBlocks(gemm, counts.lookup_or(gemm, 1), 0.9 * room, tiles);
      if (blocks.size() > 1)
        split(gemm, blocks.extents);
    });
  }
};
} // namespace
