//===- LowerAttention.cpp - Writes out torch-mlir's attention -------------===//

#include "Rewriting.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

#include <cmath>

namespace tile::frontend {
#define GEN_PASS_DEF_LOWERATTENTIONPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

using Body = function_ref<Value(ImplicitLocOpBuilder &, ValueRange)>;

namespace {
/// Builds linalg ops on batches of matrices.
class AttentionBuilder : public ImplicitLocOpBuilder {
public:
  AttentionBuilder(Operation *op, PatternRewriter &rewriter, FloatType type)
      : ImplicitLocOpBuilder(op->getLoc(), rewriter), type(type) {}

  Value getNumber(double value) {
    return arith::ConstantOp::create(*this, getFloatAttr(type, value));
  }

  Value fill(ArrayRef<int64_t> shape, Value value) {
    Value empty = tensor::EmptyOp::create(*this, shape, value.getType());
    return linalg::FillOp::create(*this, value, empty).getResult(0);
  }

  /// Runs `body` over `shape`. Inputs are broadcast along extents of 1 and
  /// missing last dimensions. An `initial` without the last one reduces it.
  Value compute(ArrayRef<int64_t> shape, ValueRange inputs, Value initial,
                Body body) {
    SmallVector<AffineMap> maps;
    for (Value operand : inputs)
      maps.push_back(getIndexing(shape, operand));
    SmallVector<utils::IteratorType> loops(shape.size(),
                                           utils::IteratorType::parallel);
    maps.push_back(getIndexing(shape, initial));
    if (maps.back().getNumResults() < shape.size())
      loops.back() = utils::IteratorType::reduction;
    return linalg::GenericOp::create(
               *this, initial.getType(), inputs, initial, maps, loops,
               [&](OpBuilder &nested, Location at, ValueRange elements) {
                 ImplicitLocOpBuilder builder(at, nested);
                 linalg::YieldOp::create(builder, body(builder, elements));
               })
        .getResult(0);
  }

  /// Applies `body` to each element. The first input has the whole shape.
  Value map(ValueRange inputs, Type element, Body body) {
    ArrayRef<int64_t> shape = getShape(inputs.front());
    return compute(shape, inputs,
                   tensor::EmptyOp::create(*this, shape, element), body);
  }

  Value convert(Value tensor, Type element) {
    if (getElementTypeOrSelf(tensor) == element)
      return tensor;
    return map(tensor, element, [&](ImplicitLocOpBuilder &body, ValueRange x) {
      return convertScalarToDtype(body, getLoc(), x[0], element,
                                  /*isUnsignedCast=*/false);
    });
  }

  Value multiply(Value lhs, Value rhs) {
    Value zeros = fill({getShape(lhs)[0], getShape(lhs)[1], getShape(rhs)[2]},
                       getNumber(0));
    return linalg::BatchMatmulOp::create(*this, ValueRange{lhs, rhs}, zeros)
        .getResult(0);
  }

  static ArrayRef<int64_t> getShape(Value tensor) {
    return cast<ShapedType>(tensor.getType()).getShape();
  }

  /// The type in which attention is computed.
  FloatType type;

private:
  AffineMap getIndexing(ArrayRef<int64_t> shape, Value operand) {
    SmallVector<AffineExpr> indices;
    for (auto [dim, extent] : llvm::enumerate(getShape(operand)))
      indices.push_back(extent == shape[dim] ? getAffineDimExpr(dim)
                                             : getAffineConstantExpr(0));
    return AffineMap::get(shape.size(), 0, indices, getContext());
  }
};
} // namespace

/// The scaled products of the queries and the keys. Scaling first keeps F16 in
/// range.
static Value score(AttentionBuilder &builder, Value queries, Value keys) {
  ArrayRef<int64_t> shape = builder.getShape(keys);
  Value scale = builder.getNumber(1 / std::sqrt(shape[2]));
  queries = builder.map(queries, builder.type,
                        [&](ImplicitLocOpBuilder &body, ValueRange x) {
                          return arith::MulFOp::create(body, x[0], scale);
                        });
  keys =
      createRearranged(builder, builder.getLoc(), keys,
                       AffineMap::getPermutationMap(ArrayRef<unsigned>{0, 2, 1},
                                                    builder.getContext()),
                       {shape[0], shape[2], shape[1]});
  return builder.multiply(queries, keys);
}

static Value softmax(AttentionBuilder &builder, Value scores) {
  Value empty =
      tensor::EmptyOp::create(builder, builder.getShape(scores), builder.type);
  return linalg::SoftmaxOp::create(builder, scores.getType(), scores, empty,
                                   /*dimension=*/2)
      ->getResult(0);
}

/// A mask is added, or says which scores count. As in PyTorch, a query that
/// sees no key gives zeros.
static Value maskedSoftmax(AttentionBuilder &builder, Value scores,
                           Value mask) {
  Value zero = builder.getNumber(0), hidden = builder.getNumber(-INFINITY);
  if (getElementTypeOrSelf(mask).isInteger(1))
    mask = builder.map(
        mask, builder.type, [&](ImplicitLocOpBuilder &body, ValueRange x) {
          return arith::SelectOp::create(body, x[0], zero, hidden);
        });
  scores =
      builder.map({scores, builder.convert(mask, builder.type)}, builder.type,
                  [&](ImplicitLocOpBuilder &body, ValueRange x) {
                    return arith::AddFOp::create(body, x[0], x[1]);
                  });
  ArrayRef<int64_t> shape = builder.getShape(scores);
  Value yes = arith::ConstantOp::create(builder, builder.getBoolAttr(true));
  Value isBlind =
      builder.compute(shape, scores, builder.fill(shape.drop_back(), yes),
                      [&](ImplicitLocOpBuilder &body, ValueRange x) {
                        Value isHidden = arith::CmpFOp::create(
                            body, arith::CmpFPredicate::OEQ, x[0], hidden);
                        return arith::AndIOp::create(body, isHidden, x[1]);
                      });
  return builder.map({softmax(builder, scores), isBlind}, builder.type,
                     [&](ImplicitLocOpBuilder &body, ValueRange x) {
                       return arith::SelectOp::create(body, x[1], zero, x[0]);
                     });
}

/// Whether `op` has queries, keys, values, perhaps a mask, and a destination,
/// of shapes that agree. No verifier has seen it.
static bool isWellFormed(Operation *op) {
  if (op->getNumResults() != 1 ||
      !llvm::is_contained({4u, 5u}, op->getNumOperands()))
    return false;
  bool hasMask = op->getNumOperands() == 5;
  SmallVector<ArrayRef<int64_t>> shapes;
  for (auto [number, type] : llvm::enumerate(op->getOperandTypes())) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape() || tensor.getRank() != 3 ||
        !(isa<FloatType>(tensor.getElementType()) ||
          (hasMask && number == 3 && tensor.getElementType().isInteger(1))))
      return false;
    shapes.push_back(tensor.getShape());
  }
  int64_t batch = shapes[0][0], queries = shapes[0][1], keys = shapes[1][1];
  auto fits = [](int64_t extent, int64_t whole) {
    return extent == whole || extent == 1;
  };
  return shapes[1].equals({batch, keys, shapes[0][2]}) &&
         shapes[2].drop_back().equals({batch, keys}) &&
         shapes.back().equals({batch, queries, shapes[2][2]}) &&
         op->getResultTypes()[0] == op->getOperands().back().getType() &&
         (!hasMask ||
          llvm::all_of_zip(shapes[3], std::array{batch, queries, keys}, fits));
}

static LogicalResult lowerAttention(Operation *op, PatternRewriter &rewriter) {
  if (!isWellFormed(op))
    return failure();
  auto element = cast<FloatType>(getElementTypeOrSelf(op->getResult(0)));
  // PyTorch rounds only the result. The card has F16 kernels, but would have to
  // spend time on rounding to any other narrow type.
  bool isWidened = element.getWidth() < 32 && !element.isF16();
  AttentionBuilder builder(op, rewriter,
                           isWidened ? rewriter.getF32Type() : element);
  auto operands =
      llvm::map_to_vector(op->getOperands().take_front(3), [&](Value operand) {
        return builder.convert(operand, builder.type);
      });
  Value scores = score(builder, operands[0], operands[1]);
  Value weights = op->getNumOperands() == 5
                      ? maskedSoftmax(builder, scores, op->getOperand(3))
                      : softmax(builder, scores);
  rewriter.replaceOp(
      op, builder.convert(builder.multiply(weights, operands[2]), element));
  return success();
}

namespace {
struct LowerAttention : frontend::impl::LowerAttentionPassBase<LowerAttention> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<NamedOpPattern>(&getContext(), "tm_tensor.attention",
                                 lowerAttention);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
