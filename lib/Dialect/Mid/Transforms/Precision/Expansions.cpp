//===- Expansions.cpp - Arithmetic for ops that have no kernel ------------===//
//
// mid-raise makes only ops that their kernels can take. These were written in
// mid to begin with.
//
//===----------------------------------------------------------------------===//

#include "Rewrites.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cfloat>
#include <numbers>

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace mlir::arith;

/// Whether the kernel of `op` may take its first operand to its result.
static bool mayUseKernel(Operation *op) {
  return mayBeHalf(op, getElementTypeOrSelf(op->getOperand(0))) &&
         mayBeHalf(op, getElementTypeOrSelf(op->getResult(0)));
}

namespace {
/// Computes on the rows of an op's first operand, in F32 or wider.
struct RowBuilder : FlatBuilder {
  RowBuilder(PatternRewriter &rewriter, Operation *op)
      : FlatBuilder(rewriter, op->getLoc()),
        type(getWiderType(getElementTypeOrSelf(op->getOperand(0)),
                          rewriter.getF32Type())),
        input(get(op->getOperand(0), type)), size(Elements(input).size()),
        shape(getShapeOf(op->getOperand(0))) {}

  template <typename Op>
  Value compute(ArrayRef<Elements> operands) {
    return apply<Op>(type, operands);
  }
  Value number(double value) { return real(type, size, value); }
  Elements repeat(Value row) { return Elements::broadcast(row, shape); }
  Elements combine(AtomicRMWKind kind, Value terms, TypedAttr initial = {}) {
    return Elements(reduce(kind, terms, shape.back(), initial))
        .stretch(shape.back());
  }
  Value mean(Value terms) {
    return compute<DivFOp>(
        {combine(AtomicRMWKind::addf, terms), number(shape.back())});
  }

  Type type;
  Value input;
  int64_t size;
  ArrayRef<int64_t> shape;
};
} // namespace

static LogicalResult expandSoftmax(SoftmaxOp op, PatternRewriter &rewriter) {
  if (mayUseKernel(op) && op.getType().getShape().back() <= kWidestRow)
    return failure();
  RowBuilder rows(rewriter, op);
  // Starting at a finite number gives a row of -inf no weight, and a sum of 0.
  Elements top = rows.combine(AtomicRMWKind::maximumf, rows.input,
                              FloatAttr::get(rows.type, -FLT_MAX));
  Value distance = rows.compute<SubFOp>({rows.input, top});
  Value weights = rows.compute<math::ExpOp>({rows.compute<MulFOp>(
      {distance, rows.number(op.getScale().convertToFloat())})});
  Elements sum = rows.combine(AtomicRMWKind::addf, weights);
  if (op.getGuarded())
    sum = rows.compute<MaximumFOp>({sum, rows.number(1)});
  rewriter.replaceOp(op,
                     rows.getLike(rows.compute<DivFOp>({weights, sum}), op));
  return success();
}

static LogicalResult expandLayerNorm(LayerNormOp op,
                                     PatternRewriter &rewriter) {
  if (mayUseKernel(op))
    return failure();
  RowBuilder rows(rewriter, op);
  Value centred = rows.compute<SubFOp>({rows.input, rows.mean(rows.input)});
  Value variance = rows.mean(rows.compute<MulFOp>({centred, centred}));
  Value factor = rows.compute<math::RsqrtOp>({rows.compute<AddFOp>(
      {variance, rows.number(op.getEpsilon().convertToFloat())})});
  Value normal = rows.compute<MulFOp>({centred, factor});
  Value scaled = rows.compute<MulFOp>({normal, rows.repeat(op.getScale())});
  Value shifted = rows.compute<AddFOp>({scaled, rows.repeat(op.getShift())});
  rewriter.replaceOp(op, rows.getLike(shifted, op));
  return success();
}

static LogicalResult expandGelu(GeluOp op, PatternRewriter &rewriter) {
  if (mayUseKernel(op))
    return failure();
  RowBuilder rows(rewriter, op);
  Value x = rows.input;
  if (op.getBias())
    x = rows.compute<AddFOp>({x, rows.repeat(op.getBias())});
  Value gate = rows.compute<math::ErfcOp>(
      {rows.compute<MulFOp>({x, rows.number(-std::numbers::sqrt2 / 2)})});
  Value half = rows.compute<MulFOp>({x, rows.number(0.5)});
  rewriter.replaceOp(op, rows.getLike(rows.compute<MulFOp>({half, gate}), op));
  return success();
}

void mid::populateExpansionPatterns(RewritePatternSet &patterns) {
  patterns.add(expandSoftmax).add(expandLayerNorm).add(expandGelu);
}
