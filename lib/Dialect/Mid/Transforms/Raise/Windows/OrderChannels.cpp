//===- OrderChannels.cpp - Keeps the channels last ------------------------===//

#include "tile/Dialect/Mid/Transforms/Windows.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Target/Layout/ChannelOrder.h"
#include "tile/Target/Layout/Digits.h"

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

/// Whether only GEMMs without weights read `op`.
static bool feedsScores(Operation *op) {
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    return isa<GemmOp>(user) ? llvm::none_of(user->getOperands(), isParameter)
                             : isa<ViewOp>(user) && feedsScores(user);
  });
}

/// Attention transposes its keys, and then scales them. Those are no images.
static bool isScaledOperand(Operation *op) {
  return isa<arith::MulFOp, arith::DivFOp>(op) &&
         Elements(op->getOperand(1)).getNumber() && feedsScores(op);
}

namespace {
class ChannelOrderer {
public:
  explicit ChannelOrderer(MLIRContext *context) : rewriter(context) {}

  void visit(Operation *op);

private:
  /// Replaces `op` by one that has the channels last.
  void reorder(Operation *op, ChannelOrder order);
  /// Does so with the elementwise op that gives `value`, and with those that
  /// lead up to it in the same order.
  void reorderProducers(Value value, ChannelOrder order);
  void reorderReader(Operation *op);
  void reorderTerms(GemmOp op);
  void reorderColumns(GatherOp op);

  IRRewriter rewriter;
  /// The values that are known to have their channels last.
  DenseSet<Value> images;
};
} // namespace

void ChannelOrderer::reorder(Operation *op, ChannelOrder order) {
  rewriter.setInsertionPoint(op);
  FlatBuilder flat(rewriter, op->getLoc());
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return flat.getLike(Elements(operand).view(order.toLast()), operand);
  });
  Value result =
      clone(rewriter, op, op->getResultTypes(), operands)->getResult(0);
  images.insert(result);
  rewriter.replaceOp(
      op, flat.getLike(Elements(result).view(order.toFirst()), result));
}

void ChannelOrderer::reorderProducers(Value value, ChannelOrder order) {
  SetVector<Operation *> producers;
  auto add = [&](Value root) {
    if (ignoresOrder(root.getDefiningOp()) && !images.contains(root))
      producers.insert(root.getDefiningOp());
  };
  add(value);
  for (size_t next = 0; next < producers.size(); ++next)
    for (Elements operand : producers[next]->getOperands())
      if (!operand.isRearranged())
        add(operand.getRoot());
  for (Operation *producer : producers)
    reorder(producer, order);
}

void ChannelOrderer::reorderReader(Operation *op) {
  for (Elements operand : op->getOperands()) {
    if (!images.contains(operand.getRoot()))
      continue;
    std::optional<ChannelOrder> order =
        ChannelOrder::ofResult(operand.getView());
    if (order && !isScaledOperand(op)) {
      reorderProducers(op->getResult(0), *order);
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

/// Resampling picks lines of an image. Each takes the image's order.
void ChannelOrderer::reorderColumns(GatherOp op) {
  Elements table = op.getTable();
  ArrayRef<int64_t> shape = getShapeOf(op.getTable());
  std::optional<Strides> access = table.getView().getStrides();
  if (!images.contains(table.getRoot()) || !access)
    return;
  std::optional<Strides> line = access->after(Strides::rowMajor(shape.back()));
  if (!line)
    return;
  auto inEachRow = [&](Strides order, int64_t count) {
    order.extents.insert(order.extents.begin(), count);
    order.strides.insert(order.strides.begin(), shape.back());
    return order;
  };
  Strides order = sortDigits(*line);
  rewriter.setInsertionPoint(op);
  FlatBuilder flat(rewriter, op.getLoc());
  Value sorted =
      flat.getLike(table.view(inEachRow(order, shape.front())), op.getTable());
  Value picked = GatherOp::create(rewriter, op.getLoc(), op.getType(), sorted,
                                  op.getIndices());
  images.insert(picked);
  Strides back = inEachRow(invertOrder(order), op.getType().getDimSize(0));
  rewriter.replaceOp(op, flat.getLike(Elements(picked).view(back), picked));
}

void ChannelOrderer::visit(Operation *op) {
  if (auto gemm = dyn_cast<GemmOp>(op))
    reorderTerms(gemm);
  if (isa<ConvOp, PoolOp>(op)) {
    Elements input = op->getOperand(0);
    if (std::optional<ChannelOrder> order =
            ChannelOrder::ofSource(input.getView()))
      reorderProducers(input.getRoot(), *order);
    images.insert(op->getResult(0));
  } else if (auto gather = dyn_cast<GatherOp>(op)) {
    reorderColumns(gather);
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
