//===- OrderingPatterns.cpp - Into mid.scan, mid.scatter and mid.sort -----===//

#include "OrderingPatterns.h"

#include "tile/Dialect/Mid/IR/MidOrderingOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;
using frontend::Scatter;
using mid::getShapeOf;
using enum arith::CmpIPredicate;

using Values = SmallVector<Value>;

void importer::setBody(OpBuilder &builder, Operation *op,
                       const frontend::ScalarBody &body, TypeRange arguments) {
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(
      &op->getRegion(0), {}, arguments,
      SmallVector<Location>(arguments.size(), op->getLoc()));
  mid::YieldOp::create(builder, op->getLoc(),
                       body.apply(builder, block->getArguments()));
}

namespace {
/// Gives the results of one op.
class OrderingConversion {
public:
  OrderingConversion(RewriterBase &rewriter, Operation *op)
      : rewriter(rewriter), op(op), flat(rewriter, op->getLoc()) {}

  Values convert(const frontend::Scan &scan);
  Values convert(const Scatter &scatter);
  Values convert(const frontend::Sort &sort);

private:
  Value slice(Value value, unsigned dimension, int64_t offset, int64_t length);
  /// One entry of all the index vectors, as i64.
  Value getEntries(Value indices, unsigned vectorDim, int64_t entry);
  /// Where windows start along a dimension of the inputs.
  Value getStarts(const Scatter &scatter, unsigned dim, int64_t window);

  RewriterBase &rewriter;
  Operation *op;
  mid::FlatBuilder flat;
};
} // namespace

Value OrderingConversion::slice(Value value, unsigned dimension, int64_t offset,
                                int64_t length) {
  Shape shape(getShapeOf(value));
  Index offsets(shape.size(), 0);
  shape[dimension] = length;
  offsets[dimension] = offset;
  return flat.view(value, View(getShapeOf(value)).slice(offsets, shape));
}

Values OrderingConversion::convert(const frontend::Scan &scan) {
  Value input = scan.input;
  Type element = getElementTypeOrSelf(input);
  ArrayRef<int64_t> shape = getShapeOf(input);
  int64_t length = shape[scan.dimension];
  if (scan.starts) {
    Strides access = Strides::rowMajor(getShapeOf(scan.starts));
    access.extents.insert(access.extents.begin() + scan.dimension, length);
    access.strides.insert(access.strides.begin() + scan.dimension, 0);
    Value isFirst =
        flat.compare(eq, flat.iota(Strides::digit(shape, scan.dimension)), 0);
    Value shifted =
        flat.select(isFirst, mid::Elements(scan.starts).view(access),
                    slice(input, scan.dimension, -1, length));
    input = flat.getLike(shifted, input);
  }
  auto totals =
      mid::ScanOp::create(rewriter, op->getLoc(), input, scan.dimension);
  setBody(rewriter, totals, scan.body, {element, element});
  return {totals, flat.reshape(slice(totals, scan.dimension, length - 1, 1),
                               getShapeOf(op->getResult(1)))};
}

/// One entry of all the vectors in `indices`, if those go up in equal steps.
static std::optional<Strides> findProgression(DenseIntElementsAttr indices,
                                              unsigned vectorDim,
                                              int64_t entry) {
  ArrayRef<int64_t> shape = indices.getType().getShape();
  int64_t inner = getNumElements(shape.drop_front(vectorDim + 1));
  int64_t count = indices.size() / shape[vectorDim];
  auto read = [&](int64_t vector) {
    int64_t position =
        (vector / inner * shape[vectorDim] + entry) * inner + vector % inner;
    return indices.getValues<APInt>()[position].getSExtValue();
  };
  int64_t first = read(0), second = read(count > 1 && !indices.isSplat());
  if (!llvm::isInt<24>(first) || !llvm::isInt<24>(second))
    return std::nullopt;
  for (int64_t vector = 2; vector < count && !indices.isSplat(); ++vector)
    if (read(vector) != first + vector * (second - first))
      return std::nullopt;
  return Strides{first, {count}, {second - first}};
}

Value OrderingConversion::getEntries(Value indices, unsigned vectorDim,
                                     int64_t entry) {
  Type i64 = rewriter.getI64Type();
  if (auto type = cast<ShapedType>(indices.getType());
      type.getElementType().isIndex())
    indices = rewriter.createOrFold<arith::IndexCastOp>(
        op->getLoc(), type.clone(i64), indices);
  if (vectorDim == getShapeOf(indices).size())
    return flat.get(indices, i64);
  // Frontends join the entries only for this op. Apart, some are known.
  if (auto concat = indices.getDefiningOp<tensor::ConcatOp>();
      concat && concat.getDim() == vectorDim) {
    for (Value part : concat.getInputs()) {
      if (entry < getShapeOf(part)[vectorDim])
        return getEntries(part, vectorDim, entry);
      entry -= getShapeOf(part)[vectorDim];
    }
  }
  if (DenseIntElementsAttr known; matchPattern(indices, m_Constant(&known)))
    if (std::optional<Strides> values =
            findProgression(known, vectorDim, entry))
      return flat.iota(*values);
  return flat.get(slice(indices, vectorDim, entry, 1), i64);
}

Value OrderingConversion::getStarts(const Scatter &scatter, unsigned dim,
                                    int64_t window) {
  int64_t extent = getShapeOf(scatter.inputs.front())[dim];
  Value starts = getEntries(scatter.indices, scatter.vectorDim,
                            *scatter.coordinates[dim].entry);
  if (scatter.outside == Scatter::Outside::Wrap) {
    Value isNegative = flat.compare(slt, starts, 0);
    starts = flat.select(isNegative, flat.apply<arith::AddIOp>(starts, extent),
                         starts);
  }
  if (scatter.outside == Scatter::Outside::Drop && window == 1)
    return starts;
  Value fits = flat.compare(ult, starts, extent - window + 1);
  if (scatter.outside != Scatter::Outside::Drop) {
    mid::AssertOp::create(rewriter, op->getLoc(), fits,
                          "a scatter's index is out of range");
    return starts;
  }
  // A window that sticks out is moved out altogether, as XLA drops all of it.
  return flat.select(fits, starts,
                     flat.integer(rewriter.getI64Type(),
                                  getNumElements(getShapeOf(starts)), extent));
}

Values OrderingConversion::convert(const Scatter &scatter) {
  auto order = llvm::to_vector_of<int64_t, 6>(scatter.getUpdateOrder());
  View ordered = View(getShapeOf(scatter.updates.front())).transpose(order);
  ArrayRef<int64_t> shape = ordered.getShape();
  int64_t size = getNumElements(shape);
  int64_t windowSize =
      getNumElements(shape.drop_front(scatter.scatterDims.size()));

  Values indices;
  for (auto [dim, coordinate] : llvm::enumerate(scatter.coordinates)) {
    Strides own{0, {size}, {0}};
    if (coordinate.updateDim)
      own = Strides::digit(shape, llvm::find(order, *coordinate.updateDim) -
                                      order.begin());
    Value &index = indices.emplace_back(flat.iota(own));
    if (!coordinate.entry)
      continue;
    Value starts = getStarts(scatter, dim, own.getRange().second + 1);
    index = flat.apply<arith::AddIOp>(mid::Elements(starts).stretch(windowSize),
                                      index);
  }

  Values inputs, updates;
  for (auto [input, update] : llvm::zip(scatter.inputs, scatter.updates)) {
    inputs.push_back(input);
    updates.push_back(flat.view(update, View(ordered).reshape(size)));
  }
  auto converted = mid::ScatterOp::create(rewriter, op->getLoc(),
                                          TypeRange(ValueRange(inputs)),
                                          updates, inputs, indices);
  SmallVector<Type> arguments;
  for (Value value : llvm::concat<Value>(inputs, updates))
    arguments.push_back(getElementTypeOrSelf(value));
  setBody(rewriter, converted, scatter.body, arguments);
  return converted.getResults();
}

Values OrderingConversion::convert(const frontend::Sort &sort) {
  Values inputs =
      llvm::map_to_vector(sort.inputs, [&](Value input) { return input; });
  ArrayRef<int64_t> shape = getShapeOf(inputs.front());
  if (inputs.size() < op->getNumResults())
    inputs.push_back(flat.reshape(
        flat.iota(Strides::digit(shape, sort.dimension), rewriter.getI32Type()),
        shape));
  auto sorted =
      mid::SortOp::create(rewriter, op->getLoc(), TypeRange(ValueRange(inputs)),
                          inputs, sort.dimension);
  SmallVector<Type> arguments;
  for (Value input : inputs)
    arguments.append(2, getElementTypeOrSelf(input));
  setBody(rewriter, sorted, sort.body, arguments);
  int64_t wanted = getShapeOf(op->getResult(0))[sort.dimension];
  return llvm::map_to_vector(sorted.getResults(), [&](Value result) {
    return slice(result, sort.dimension, 0, wanted);
  });
}

LogicalResult importer::convertOrderingOps(func::FuncOp entry) {
  WalkResult walk = entry.walk([](Operation *op) {
    if (!frontend::isOrderingOp(op))
      return WalkResult::advance();
    FailureOr<frontend::OrderingOp> meaning = frontend::readOrderingOp(op);
    if (failed(meaning))
      return WalkResult::interrupt();
    IRRewriter rewriter(op);
    auto convert = [&](const auto &known) {
      return OrderingConversion(rewriter, op).convert(known);
    };
    SetVector<Value> operands(op->operand_begin(), op->operand_end());
    rewriter.replaceOp(op, std::visit(convert, *meaning));
    // These may have no elements, which nothing could convert.
    for (Value operand : operands)
      if (operand.use_empty() && operand.getDefiningOp<tensor::EmptyOp>())
        rewriter.eraseOp(operand.getDefiningOp());
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}
