//===- LowerExtracts.cpp - From elements at indices to rows of a table ----===//

#include "LinearIndices.h"

#include "tile/Dialect/Mid/Transforms/BodyLifter.h"
#include "tile/Dialect/Mid/Transforms/FlatPasses.h"
#include "tile/Target/Layout/Digits.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/MapVector.h"

namespace tile::mid {
#define GEN_PASS_DEF_LOWEREXTRACTSPASS
#include "tile/Dialect/Mid/Transforms/FlatPasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Makes `op` a view, if its indices turn out to be linear.
static LogicalResult replaceByView(ExtractOp op, PatternRewriter &rewriter) {
  FlatBuilder flat(rewriter, op.getLoc());
  for (OpOperand &index : op.getIndicesMutable())
    if (std::optional<Strides> values = evaluateLinearIndices(index.get())) {
      Value iota = flat.reshape(flat.iota(*values), op.getType().getShape());
      rewriter.modifyOpInPlace(op, [&] { index.set(iota); });
    }
  return ExtractOp::canonicalize(op, rewriter);
}

/// The place value of the digit of the result that reads all of `dim` in order,
/// if there is one and no other index depends on it.
static std::optional<int64_t> findWholeRead(ExtractOp op, size_t dim) {
  int64_t size = op.getType().getNumElements(),
          extent = getShapeOf(op.getSource())[dim];
  std::optional<Strides> values =
      Elements(op.getIndices()[dim]).getLinearValues();
  if (!values)
    return std::nullopt;
  for (int64_t place : values->getBoundaries()) {
    int64_t outer = place * extent;
    if (size % outer == 0 &&
        values ==
            Strides{0, {size / outer, extent, place}, {0, 1, 0}}.coalesce() &&
        llvm::all_of(llvm::enumerate(op.getIndices()), [&](auto other) {
          return other.index() == dim ||
                 Elements(other.value()).isUniform(place, outer);
        }))
      return place;
  }
  return std::nullopt;
}

/// The dimensions of the source that make up a row, from the last, each with
/// its place value in the result.
using RowDims = llvm::SmallMapVector<size_t, int64_t, 4>;

static RowDims findRowDims(ExtractOp op) {
  // Up to this many indices cost less than rearranging the table does.
  constexpr int64_t kFewIndices = 4096;
  ArrayRef<int64_t> shape = getShapeOf(op.getSource());
  int64_t size = op.getType().getNumElements(), width = 1;
  Boundaries boundaries(size);
  RowDims rowDims;
  bool isTrailing = true;
  for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
    if (shape[dim] == 1)
      continue;
    std::optional<int64_t> place = findWholeRead(op, dim);
    if (isTrailing && place != width) {
      if (size / width <= kFewIndices)
        break;
      isTrailing = false;
    }
    if (!place || !boundaries.add({*place, *place * shape[dim]}))
      continue;
    rowDims.insert({dim, *place});
    width *= shape[dim];
  }
  return rowDims;
}

namespace {
/// Computes values that are the same throughout each row only once for it.
class ColumnReader {
public:
  ColumnReader(FlatBuilder flat, Strides starts)
      : flat(flat), starts(std::move(starts)) {}

  Value read(Value value) {
    if (starts.size() == Elements(value).size())
      return value;
    if (Value known = columns.lookup(value))
      return known;
    Operation *op = value.getDefiningOp();
    Elements column = Elements(value).view(starts);
    Type type = getElementTypeOrSelf(value);
    if (!isElementwise(op))
      return flat.get(column, type);
    SmallVector<Value> operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return read(operand); });
    return columns[value] =
               applyLike(flat.builder, op->getLoc(), op, operands,
                         RankedTensorType::get(column.size(), type));
  }

private:
  FlatBuilder flat;
  /// The position of each row's first element.
  Strides starts;
  DenseMap<Value, Value> columns;
};

struct LowerExtract : OpRewritePattern<ExtractOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(ExtractOp op,
                                PatternRewriter &rewriter) const override {
    if (succeeded(replaceByView(op, rewriter)))
      return success();
    ArrayRef<int64_t> shape = getShapeOf(op.getSource());
    int64_t size = op.getType().getNumElements();
    RowDims rowDims = findRowDims(op);

    // The rows' dimensions go last, in the source and in the result.
    Strides source = Strides::rowMajor(shape), entries, starts;
    Boundaries boundaries(size);
    for (auto [dim, place] : rowDims)
      boundaries.add({place, place * shape[dim]});
    Strides result = Strides::rowMajor(boundaries.getShape());
    for (auto [extent, place] : llvm::zip_equal(result.extents, result.strides))
      if (!llvm::is_contained(llvm::make_second_range(rowDims), place))
        starts.append(extent, place);

    FlatBuilder flat(rewriter, op.getLoc());
    ColumnReader columns(flat, starts);
    int64_t count = starts.size(), width = size / count;
    Value row = flat.integer(rewriter.getI64Type(), count, 0);
    for (auto [dim, index] : llvm::enumerate(op.getIndices())) {
      if (rowDims.contains(dim))
        continue;
      Value start = flat.apply<arith::MulIOp>(row, shape[dim]);
      row = flat.apply<arith::AddIOp>(start, columns.read(index));
      entries.append(shape[dim], source.strides[dim]);
    }
    Strides order = starts;
    for (auto [dim, place] : llvm::reverse(rowDims)) {
      entries.append(shape[dim], source.strides[dim]);
      order.append(shape[dim], place);
    }
    Value table = flat.get(Elements(op.getSource()).view(entries),
                           {entries.size() / width, width},
                           op.getType().getElementType());
    Value picked = GatherOp::create(
        rewriter, op.getLoc(), op.getType().clone({count, width}), table,
        flat.get(row, {count, 1}, rewriter.getI32Type()));
    rewriter.replaceOp(
        op, flat.getLike(Elements(picked).view(invertOrder(order)), op));
    return success();
  }
};

struct LowerExtractsPass : mid::impl::LowerExtractsPassBase<LowerExtractsPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<LowerExtract>(&getContext());
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
