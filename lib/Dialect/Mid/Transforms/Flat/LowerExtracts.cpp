//===- LowerExtracts.cpp - From elements at indices to rows of a table ----===//

#include "tile/Dialect/Mid/Transforms/BodyLifter.h"
#include "tile/Dialect/Mid/Transforms/FlatPasses.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace tile::mid {
#define GEN_PASS_DEF_LOWEREXTRACTSPASS
#include "tile/Dialect/Mid/Transforms/FlatPasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
/// Computes values that are the same throughout each row only once for it.
class ColumnReader {
public:
  ColumnReader(FlatBuilder flat, int64_t width) : flat(flat), width(width) {}

  Value read(Value value) {
    if (width == 1)
      return value;
    if (Value known = columns.lookup(value))
      return known;
    Operation *op = value.getDefiningOp();
    Elements column = Elements(value).takeColumn(width);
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
  int64_t width;
  DenseMap<Value, Value> columns;
};

struct GatherRows : OpRewritePattern<ExtractOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(ExtractOp op,
                                PatternRewriter &rewriter) const override {
    ArrayRef<int64_t> shape = getShapeOf(op.getSource());
    ValueRange indices = op.getIndices();
    int64_t size = op.getType().getNumElements(), width = 1;
    // Trailing dimensions that are read whole and in order make up the rows.
    while (indices.size() > 1) {
      int64_t wider = width * shape.back();
      auto isSameInRow = [&](const Elements &index) {
        return index.isUniform(1, wider);
      };
      if (size % wider != 0 ||
          Elements(indices.back()).getLinearValues() !=
              Strides::digit({size / wider, shape.back(), width}, 1) ||
          !llvm::all_of(indices.drop_back(), isSameInRow))
        break;
      width = wider;
      shape = shape.drop_back();
      indices = indices.drop_back();
    }

    FlatBuilder flat(rewriter, op.getLoc());
    ColumnReader columns(flat, width);
    Value row = flat.integer(rewriter.getI64Type(), size / width, 0);
    for (auto [index, extent] : llvm::zip_equal(indices, shape)) {
      Value start = flat.apply<arith::MulIOp>(row, extent);
      row = flat.apply<arith::AddIOp>(start, columns.read(index));
    }
    Value table = flat.reshape(op.getSource(), {getNumElements(shape), width});
    Value rows = flat.get(row, {size / width, 1}, rewriter.getI32Type());
    Value picked = GatherOp::create(rewriter, op.getLoc(),
                                    op.getType().clone({size / width, width}),
                                    table, rows);
    rewriter.replaceOp(op, flat.reshape(picked, op.getType().getShape()));
    return success();
  }
};

struct LowerExtractsPass : mid::impl::LowerExtractsPassBase<LowerExtractsPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<GatherRows>(&getContext());
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
