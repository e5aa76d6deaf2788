//===- SpecializeWindows.cpp - Gives each window its kind of kernel -------===//

#include "tile/Dialect/Mid/Transforms/Windows.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Target/Layout/ChannelOrder.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace tile::mid {
#define GEN_PASS_DEF_SPECIALIZEWINDOWSPASS
#include "tile/Dialect/Mid/Transforms/Windows.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The matrix unit would have one useful number in each panel.
static LogicalResult poolDepthwise(ConvOp op, PatternRewriter &rewriter) {
  if (op.getType().getDimSize(1) != op.getGroups() || op.getFp8Scale() ||
      getShapeOf(op.getInput()).back() != op.getGroups())
    return failure();
  FlatBuilder flat(rewriter, op.getLoc());
  Shape shape = op.getWindow().get(&WindowAxis::taps);
  shape.push_back(op.getGroups());
  Value weights = flat.reshape(op.getWeights(), shape);
  Value pool =
      PoolOp::create(rewriter, op.getLoc(), op.getType().getElementType(),
                     op.getInput(), weights, op.getWindow(), /*maximum=*/false);
  rewriter.replaceOp(op, flat.getLike(pool, op));
  return success();
}

/// Whether the few channels of `op` would leave each tap's panel part empty,
/// and its patches are so small that the time goes with the panels alone.
static bool isTiny(ConvOp op, int numTiles) {
  constexpr int64_t kMostTileBytes = 256, kPanelBytes = 32, kWordBytes = 4;
  int64_t pixel = getShapeOf(op.getInput()).back() *
                  getElementTypeOrSelf(op.getInput()).getIntOrFloatBitWidth() /
                  8;
  return pixel < kPanelBytes && pixel % kWordBytes == 0 &&
         op.getType().getDimSize(0) * op.getWindow().countTaps() * pixel <=
             kMostTileBytes * numTiles;
}

namespace {
/// Patches that do not overlap are only the input in another order.
struct MultiplyPatches : OpRewritePattern<ConvOp> {
  MultiplyPatches(MLIRContext *context, int numTiles)
      : OpRewritePattern(context), numTiles(numTiles) {}

  LogicalResult matchAndRewrite(ConvOp op,
                                PatternRewriter &rewriter) const override {
    Window window = op.getWindow();
    if (op.getGroups() > 1 ||
        (llvm::any_of(window.axes, std::mem_fn(&WindowAxis::overlaps)) &&
         !isTiny(op, numTiles)))
      return failure();
    FlatBuilder flat(rewriter, op.getLoc());
    ArrayRef<int64_t> images = getShapeOf(op.getInput());
    Value patches = flat.view(op.getInput(),
                              window.getPatches(images.front(), images.back()));
    Value weights = flat.reshape(op.getWeights(), {getShapeOf(patches).back(),
                                                   op.getType().getDimSize(1)});
    rewriter.replaceOpWithNewOp<GemmOp>(op, op.getType(), patches, weights,
                                        op.getFp8ScaleAttr());
    return success();
  }

  int numTiles;
};
} // namespace

/// A reduction over pixels would otherwise transpose its operand first.
static LogicalResult poolPixels(ReduceOp op, PatternRewriter &rewriter) {
  // Longer windows would leave most tiles idle.
  constexpr int64_t kLongestWindow = 64;
  using enum arith::AtomicRMWKind;
  std::optional<PlainReduction> reduction = PlainReduction::match(op);
  if (!reduction)
    return failure();
  auto [_, kind, operand, width, initial] = *reduction;
  Type type = initial.getType();
  bool isMaximum = kind == maximumf && operand.getType() == type &&
                   (type.isF16() || type.isF32());
  std::optional<ChannelOrder> order = ChannelOrder::ofResult(operand.getView());
  if (!(isMaximum || (kind == addf && type.isF32())) || !order ||
      width % order->pixels != 0 || isHostValue(operand.getRoot()))
    return failure();

  FlatBuilder flat(rewriter, op.getLoc());
  Value pooled = flat.get(operand.view(order->toLast()),
                          {order->images, order->pixels, order->channels},
                          operand.getType().isF16() ? Type() : type);
  for (int64_t left = order->pixels; left > 1; left = getShapeOf(pooled)[1]) {
    int64_t outputs = llvm::divideCeil(left, kLongestWindow);
    int64_t taps = llvm::divideCeil(left, outputs);
    Window window{{{left, llvm::divideCeilSigned(left, taps), taps, taps}}};
    pooled = PoolOp::create(rewriter, op.getLoc(), type, pooled,
                            /*weights=*/nullptr, window, isMaximum);
  }
  if (width > order->pixels)
    pooled = flat.reduce(kind, pooled, width / order->pixels, initial);
  if (isMaximum && cast<FloatAttr>(initial).getValueAsDouble() != -INFINITY)
    pooled = flat.apply<arith::MaximumFOp>(
        pooled, flat.splat(initial, Elements(pooled).size()));
  rewriter.replaceOp(op, flat.getLike(pooled, op));
  return success();
}

/// F16 operands of F32 sums need not be widened.
static LogicalResult readHalves(ConvOp op, PatternRewriter &rewriter) {
  Type half = rewriter.getF16Type();
  if (!getElementTypeOrSelf(op.getInput()).isF32() ||
      Elements(op.getInput()).getType() != half ||
      Elements(op.getWeights()).getType() != half)
    return failure();
  FlatBuilder flat(rewriter, op.getLoc());
  rewriter.modifyOpInPlace(op, [&] {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(flat.get(operand.get(), getShapeOf(operand.get())));
  });
  return success();
}

namespace {
struct SpecializeWindowsPass
    : mid::impl::SpecializeWindowsPassBase<SpecializeWindowsPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    WalkResult search = function.walk([](Operation *op) {
      return isa<ConvOp, PoolOp>(op) ? WalkResult::interrupt()
                                     : WalkResult::advance();
    });
    if (!isEntry(function) || !search.wasInterrupted())
      return markAllAnalysesPreserved();
    RewritePatternSet types(&getContext()), patterns(&getContext());
    types.add(readHalves);
    walkAndApplyPatterns(function, std::move(types));
    patterns.add(poolDepthwise)
        .add<MultiplyPatches>(&getContext(), tiles)
        .add(poolPixels);
    walkAndApplyPatterns(function, std::move(patterns));
  }
};
} // namespace
