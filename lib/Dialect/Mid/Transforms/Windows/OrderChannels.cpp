//===- OrderChannels.cpp - Keeps the channels last ------------------------===//

#include "tile/Dialect/Mid/Transforms/Windows.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Target/Layout/ChannelOrder.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_ORDERCHANNELSPASS
#include "tile/Dialect/Mid/Transforms/Windows.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Whether `op` gives the same elements in whatever order it takes them.
/// Elements looks through a widening, so that can stay where it is.
static bool ignoresOrder(Operation *op) {
  if (auto gelu = dyn_cast_if_present<GeluOp>(op))
    return !gelu.getBias();
  return isElementwise(op) && !isa<arith::ExtFOp>(op);
}

static bool feedsOnlyGemms(Operation *op) {
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    return isa<GemmOp>(user) || (isa<ViewOp>(user) && feedsOnlyGemms(user));
  });
}

/// Attention transposes its keys, and then scales them. Those are no images.
static bool isScaledOperand(Operation *op) {
  return isa<arith::MulFOp, arith::DivFOp>(op) &&
         Elements(op->getOperand(1)).getNumber() && feedsOnlyGemms(op);
}

namespace {
class ChannelOrderer {
public:
  explicit ChannelOrderer(MLIRContext *context) : rewriter(context) {}

  void visit(Operation *op);

private:
  /// Replaces `op` by one that has the channels last, and returns that.
  Operation *reorder(Operation *op, ChannelOrder order);
  void reorderProducers(Value input);
  void reorderReader(Operation *op);
  void reorderTerms(GemmOp op);

  IRRewriter rewriter;
  /// The values that are known to have their channels last.
  DenseSet<Value> images;
};
} // namespace

Operation *ChannelOrderer::reorder(Operation *op, ChannelOrder order) {
  rewriter.setInsertionPoint(op);
  FlatBuilder flat(rewriter, op->getLoc());
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return flat.getLike(Elements(operand).view(order.toLast()), operand);
  });
  Operation *reordered = clone(rewriter, op, op->getResultTypes(), operands);
  Value result = reordered->getResult(0);
  images.insert(result);
  rewriter.replaceOp(
      op, flat.getLike(Elements(result).view(order.toFirst()), result));
  return reordered;
}

void ChannelOrderer::reorderProducers(Value input) {
  Elements elements(input);
  std::optional<ChannelOrder> order =
      ChannelOrder::ofSource(elements.getView());
  if (!order)
    return;
  SetVector<Operation *> producers;
  auto add = [&](Value root) {
    if (ignoresOrder(root.getDefiningOp()) && !images.contains(root))
      producers.insert(root.getDefiningOp());
  };
  add(elements.getRoot());
  for (size_t next = 0; next < producers.size(); ++next)
    for (Elements operand : producers[next]->getOperands())
      if (!operand.isRearranged())
        add(operand.getRoot());
  for (Operation *producer : producers)
    reorder(producer, *order);
}

void ChannelOrderer::reorderReader(Operation *op) {
  for (Elements operand : op->getOperands()) {
    if (!images.contains(operand.getRoot()))
      continue;
    std::optional<ChannelOrder> order =
        ChannelOrder::ofResult(operand.getView());
    if (order && !isScaledOperand(op)) {
      reorder(op, *order);
      return;
    }
  }
  if (llvm::any_of(op->getOperands(), [&](const Elements &operand) {
        return images.contains(operand.getRoot());
      }))
    images.insert(op->getResult(0));
}

/// A classifier reads each image as one row. Its weights take the image's
/// order.
void ChannelOrderer::reorderTerms(GemmOp op) {
  Elements rows = op.getLhs(), weights = op.getRhs();
  ArrayRef<int64_t> shape = getShapeOf(op.getRhs());
  if (!images.contains(rows.getRoot()) || !weights.isParameter() ||
      shape.size() != 2)
    return;
  std::optional<ChannelOrder> order = ChannelOrder::ofResult(rows.getView());
  if (!order || order->channels * order->pixels != shape.front())
    return;
  rewriter.setInsertionPoint(op);
  FlatBuilder flat(rewriter, op.getLoc());
  Strides terms = ChannelOrder{1, order->channels, order->pixels}.toLast();
  for (int64_t &stride : terms.strides)
    stride *= shape.back();
  terms.append(shape.back(), 1);
  op.getLhsMutable().set(flat.getLike(rows.view(order->toLast()), op.getLhs()));
  op.getRhsMutable().set(flat.getLike(weights.view(terms), op.getRhs()));
}

void ChannelOrderer::visit(Operation *op) {
  if (auto gemm = dyn_cast<GemmOp>(op))
    reorderTerms(gemm);
  if (isa<ConvOp, PoolOp>(op)) {
    reorderProducers(op->getOperand(0));
    images.insert(op->getResult(0));
  } else if (ignoresOrder(op)) {
    reorderReader(op);
  } else if (isa<LayerNormOp, GeluOp, GemmOp>(op) &&
             images.contains(Elements(op->getOperand(0)).getRoot())) {
    images.insert(op->getResult(0));
  }
}

namespace {
struct OrderChannelsPass : mid::impl::OrderChannelsPassBase<OrderChannelsPass> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    ChannelOrderer orderer(&getContext());
    getOperation().walk([&](Operation *op) { orderer.visit(op); });
  }
};
} // namespace
