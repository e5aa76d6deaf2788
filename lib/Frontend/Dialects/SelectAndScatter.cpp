//===- SelectAndScatter.cpp - The gradient of overlapping pooling ---------===//
//
// StableHLO lowers this op itself only if its windows are disjoint. Here one
// reduction finds the place that each window selects, and another lets each
// element collect from the windows that cover it.
//
//===----------------------------------------------------------------------===//

#include "SelectAndScatter.h"

#include "tile/Frontend/ScalarBody.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

using Numbers = SmallVector<int64_t>;

/// An attribute of one positive number for each dimension, which are 1 unless
/// it is there.
static std::optional<Numbers> readSizes(Operation *op, StringRef name,
                                        size_t rank) {
  Attribute attribute = getAttributeOrProperty(op, name);
  if (!attribute)
    return Numbers(rank, 1);
  auto sizes = dyn_cast<DenseI64ArrayAttr>(attribute);
  if (!sizes || sizes.asArrayRef().size() != rank ||
      llvm::any_of(sizes.asArrayRef(),
                   [](int64_t size) { return size < 1 || size > INT32_MAX; }))
    return std::nullopt;
  return Numbers(sizes.asArrayRef());
}

namespace {
class SelectAndScatter : ImplicitLocOpBuilder {
public:
  SelectAndScatter(Operation *op, OpBuilder &builder, Numbers window,
                   Numbers strides)
      : ImplicitLocOpBuilder(op->getLoc(), builder), input(op->getOperand(0)),
        source(op->getOperand(1)), initial(op->getOperand(2)),
        shape(cast<ShapedType>(input.getType()).getShape()),
        counts(cast<ShapedType>(source.getType()).getShape()),
        window(std::move(window)), strides(std::move(strides)) {}

  /// For each window, the row-major number of the place that it selects.
  Value select(const ScalarBody &keeps);
  Value scatter(const ScalarBody &combiner, Value selected);

private:
  using Step = llvm::function_ref<SmallVector<Value>(ValueRange, Value place)>;
  /// Folds windows of the `inputs` that lie `steps` apart into the `starts`.
  Value reduceWindows(ValueRange inputs, ArrayRef<int64_t> steps,
                      ValueRange starts, Step step);
  /// Puts each window's element of `part` at that window's last place, in a
  /// tensor that is longer than the input by a window less one.
  Value spread(Value part, Value filler);
  Value fill(Value number, ArrayRef<int64_t> extents) {
    return tensor::SplatOp::create(*this, number, extents);
  }
  Value integer(int64_t number) {
    return arith::ConstantIntOp::create(*this, number, 32);
  }
  Value equal(Value lhs, Value rhs) {
    return arith::CmpIOp::create(*this, arith::CmpIPredicate::eq, lhs, rhs);
  }

  Value input, source, initial;
  ArrayRef<int64_t> shape, counts;
  Numbers window, strides;
};
} // namespace

Value SelectAndScatter::reduceWindows(ValueRange inputs,
                                      ArrayRef<int64_t> steps,
                                      ValueRange starts, Step step) {
  unsigned rank = shape.size();
  AffineMap loops = getMultiDimIdentityMap(2 * rank);
  AffineMap outer = loops.getMajorSubMap(rank),
            inner = loops.getMinorSubMap(rank);
  SmallVector<AffineExpr> positions;
  for (auto [dim, distance] : llvm::enumerate(steps))
    positions.push_back(outer.getResult(dim) * distance + inner.getResult(dim));
  SmallVector<AffineMap> maps(
      inputs.size(), AffineMap::get(2 * rank, 0, positions, getContext()));
  maps.push_back(inner);
  maps.append(starts.size(), outer);
  SmallVector<Value> operands(inputs);
  operands.push_back(tensor::EmptyOp::create(*this, window, getI1Type()));
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  iterators.append(rank, utils::IteratorType::reduction);

  auto op = linalg::GenericOp::create(*this, starts.getTypes(), operands,
                                      starts, maps, iterators,
                                      [](OpBuilder &, Location, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  Value place = integer(0);
  for (auto [dim, extent] : llvm::enumerate(window)) {
    Value digit = arith::IndexCastOp::create(
        *this, getI32Type(), linalg::IndexOp::create(*this, rank + dim));
    place = arith::AddIOp::create(
        *this, arith::MulIOp::create(*this, place, integer(extent)), digit);
  }
  SmallVector<Value> arguments(op.getBody()->getArguments());
  arguments.erase(&arguments[inputs.size()]);
  linalg::YieldOp::create(*this, step(arguments, place));
  return op.getResult(0);
}

Value SelectAndScatter::select(const ScalarBody &keeps) {
  auto step = [&](ValueRange arguments, Value place) -> SmallVector<Value> {
    Value element = arguments[0], chosen = arguments[1], best = arguments[2];
    Value isKept = keeps.apply(*this, {best, element}).front();
    Value isLater = arith::CmpIOp::create(*this, arith::CmpIPredicate::ne,
                                          place, integer(0));
    isKept = arith::AndIOp::create(*this, isKept, isLater);
    return {arith::SelectOp::create(*this, isKept, chosen, place),
            arith::SelectOp::create(*this, isKept, best, element)};
  };
  Value any = arith::ConstantOp::create(
      *this, getZeroAttr(getElementTypeOrSelf(input)));
  return reduceWindows(input, strides,
                       {fill(integer(0), counts), fill(any, counts)}, step);
}

Value SelectAndScatter::spread(Value part, Value filler) {
  Numbers last = llvm::map_to_vector(window, [](int64_t n) { return n - 1; });
  Numbers longer(shape);
  for (auto [extent, extra] : llvm::zip_equal(longer, last))
    extent += extra;
  return tensor::InsertSliceOp::create(
      *this, part, fill(filler, longer),
      getAsIndexOpFoldResult(getContext(), last),
      getAsIndexOpFoldResult(getContext(), counts),
      getAsIndexOpFoldResult(getContext(), strides));
}

Value SelectAndScatter::scatter(const ScalarBody &combiner, Value selected) {
  auto step = [&](ValueRange arguments, Value place) -> SmallVector<Value> {
    Value term = arguments[0], chosen = arguments[1], total = arguments[2];
    // Seen from an element, the places of its windows run backwards.
    Value isHit = equal(arith::AddIOp::create(*this, chosen, place),
                        integer(computeProduct(window) - 1));
    Value next = combiner.apply(*this, {total, term}).front();
    return {arith::SelectOp::create(*this, isHit, next, total)};
  };
  Value start = tensor::ExtractOp::create(*this, initial, ValueRange());
  return reduceWindows({spread(source, start), spread(selected, integer(-1))},
                       Numbers(shape.size(), 1), fill(start, shape), step);
}

/// JAX pads the input itself.
static bool isUnpadded(Operation *op) {
  Attribute padding = getAttributeOrProperty(op, "padding");
  return !padding || matchPattern(padding, m_Zero());
}

LogicalResult frontend::lowerSelectAndScatter(Operation *op,
                                              PatternRewriter &rewriter) {
  if (op->getNumOperands() != 3 || op->getNumResults() != 1 ||
      op->getNumRegions() != 2 || !isUnpadded(op) ||
      !llvm::all_of(op->getRegions(), std::mem_fn(&Region::hasOneBlock)))
    return failure();
  auto type = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  if (!type || !type.hasStaticShape() || type.getRank() == 0)
    return failure();
  auto window = readSizes(op, "window_dimensions", type.getRank());
  auto strides = readSizes(op, "window_strides", type.getRank());
  if (!window || !strides)
    return failure();
  Numbers counts;
  for (auto [extent, size, stride] :
       llvm::zip_equal(type.getShape(), *window, *strides)) {
    if (size > extent)
      return failure();
    counts.push_back((extent - size) / stride + 1);
  }
  if (op->getOperand(1).getType() != type.clone(counts) ||
      op->getOperand(2).getType() != type.clone(ArrayRef<int64_t>()) ||
      op->getResult(0).getType() != type)
    return failure();

  Type element = type.getElementType();
  auto read = [&](unsigned region, Type result) {
    Block &block = op->getRegion(region).front();
    return ScalarBody::read(op, block, block.getArguments(), {element, element},
                            result);
  };
  FailureOr<ScalarBody> keeps = read(0, rewriter.getI1Type()),
                        combiner = read(1, element);
  if (failed(keeps) || failed(combiner))
    return failure();
  SelectAndScatter writer(op, rewriter, *window, *strides);
  rewriter.replaceOp(op, writer.scatter(*combiner, writer.select(*keeps)));
  return success();
}
