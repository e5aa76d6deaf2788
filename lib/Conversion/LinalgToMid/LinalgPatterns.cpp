//===- LinalgPatterns.cpp - Structured ops --------------------------------===//

#include "Import.h"

#include <map>

using namespace mlir;
using namespace tile;
using namespace tile::importer;
using mid::Elements;
using mid::FlatBuilder;
using mid::getShapeOf;

std::optional<SmallVector<unsigned>>
importer::getResultLoops(linalg::LinalgOp op, OpOperand &output) {
  SetVector<unsigned> loops;
  for (AffineExpr index : op.getMatchingIndexingMap(&output).getResults()) {
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      loops.insert(loop.getPosition());
    else if (!isa<AffineConstantExpr>(index))
      return std::nullopt;
  }
  return SmallVector<unsigned>(loops.getArrayRef());
}

namespace {
/// The body of a linalg op, computed with some loops outside, in a given order,
/// and the others reduced within them.
class LiftedOp {
public:
  LiftedOp(ConversionPatternRewriter &rewriter, linalg::LinalgOp op,
           ValueRange operands, ArrayRef<unsigned> kept, bool keepsAssertions);

  /// A result that the outer loops index.
  Value getResult(unsigned number, bool contractsProducers);

private:
  bool reduces() const { return numKept < shape.size(); }
  /// An operand, at each point of the first `count` loops.
  Value read(OpOperand &operand, size_t count);
  Value contract(bool contractsProducers);
  Value scatter(OpOperand &output, Value values);

  linalg::LinalgOp op;
  ValueRange operands;
  FlatBuilder flat;
  /// The place of each loop in the new order, and the extents in that order.
  SmallVector<unsigned> places;
  Shape shape;
  size_t numKept;
  int64_t width;
  std::optional<mid::BodyLifter> lifter;
};
} // namespace

LiftedOp::LiftedOp(ConversionPatternRewriter &rewriter, linalg::LinalgOp op,
                   ValueRange operands, ArrayRef<unsigned> kept,
                   bool keepsAssertions)
    : op(op), operands(operands), flat(rewriter, op.getLoc()),
      places(op.getNumLoops()), numKept(kept.size()) {
  SetVector<unsigned> order(llvm::from_range, kept);
  order.insert_range(llvm::seq(op.getNumLoops()));
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  for (unsigned loop : order) {
    places[loop] = shape.size();
    shape.push_back(ranges[loop]);
  }
  width = getNumElements(ArrayRef(shape).drop_front(numKept));
  lifter.emplace(flat, shape, width);

  Block &body = *op.getBlock();
  for (auto [operand, element] :
       llvm::zip(op->getOpOperands(), body.getArguments()))
    if (!element.use_empty() && (op.isDpsInput(&operand) || !reduces()))
      lifter->bind(element, read(operand, shape.size()));
  for (auto [output, next] :
       llvm::zip_equal(op.getDpsInitsMutable(), body.back().getOperands()))
    if (reduces())
      lifter->addAccumulator(op.getMatchingBlockArgument(&output),
                             read(output, numKept), next);
  liftBody(rewriter, flat, *lifter, body, places, keepsAssertions);
}

Value LiftedOp::read(OpOperand &operand, size_t count) {
  SmallVector<AffineExpr> loops =
      llvm::map_to_vector(places, [&](unsigned place) {
        return place < count ? flat.builder.getAffineDimExpr(place)
                             : flat.builder.getAffineConstantExpr(0);
      });
  AffineMap map = op.getMatchingIndexingMap(&operand).replaceDimsAndSymbols(
      loops, {}, count, 0);
  ViewStep step = *mid::getLinearStep(map, ArrayRef(shape).take_front(count));
  Value source = operands[operand.getOperandNumber()];
  return flat.view(source, View(getShapeOf(source))
                               .append(step)
                               .reshape(getNumElements(step.shape))
                               .simplify());
}

/// The first result, if it is a sum of the products of two tensors.
Value LiftedOp::contract(bool contractsProducers) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 || !reduces())
    return {};
  // A pooling asks for no GEMM, even if its input happens to be a product.
  if (!contractsProducers && op.getBlock()->getOps<arith::MulFOp>().empty())
    return {};
  std::optional<mid::BodyLifter::Combination> sum = lifter->matchCombination(0);
  if (!sum || sum->kind != arith::AtomicRMWKind::addf)
    return {};
  mid::Term product = Elements(sum->term).decompose();
  if (!product.is<arith::MulFOp>() ||
      llvm::any_of(product.operands, std::mem_fn(&Elements::getNumber)))
    return {};

  const Elements &lhs = product.operands[0], &rhs = product.operands[1];
  Type factor = mid::getWiderType(lhs.getType(), rhs.getType());
  // Products that the model rounds below their factors must stay visible.
  if (Elements(sum->term).getType().getIntOrFloatBitWidth() <
      factor.getIntOrFloatBitWidth())
    return {};
  Type total =
      mid::getWiderType(factor, getElementTypeOrSelf(op->getResult(0)));
  Value sums;
  // Their indexing maps may transpose the result, or sum over more loops.
  if (isa<linalg::MatmulOp, linalg::BatchMatmulOp>(op) &&
      llvm::is_sorted(places) && numKept + 1 == shape.size()) {
    // The loops are the batch if there is one, the rows, columns and terms.
    Strides all = Strides::rowMajor(shape);
    size_t rows = shape.size() - 3, columns = rows + 1, terms = rows + 2;
    auto getMatrices = [&](const Elements &operand, size_t down,
                           size_t across) {
      Strides access;
      for (size_t loop : llvm::seq(rows))
        access.append(all.extents[loop], all.strides[loop]);
      for (size_t loop : {down, across})
        access.append(all.extents[loop], all.strides[loop]);
      return flat.get(operand.view(access), access.extents, factor);
    };
    Value left = getMatrices(lhs, rows, terms),
          right = getMatrices(rhs, terms, columns);
    sums = mid::GemmOp::create(
        flat.builder, flat.location,
        RankedTensorType::get(ArrayRef(shape).drop_back(), total), left, right,
        IntegerAttr());
  } else {
    Shape runs = {lhs.size() / width, width};
    Value left = flat.get(lhs, runs, factor),
          right = flat.get(rhs, runs, factor);
    sums = mid::ContractOp::create(flat.builder, flat.location,
                                   RankedTensorType::get(runs[0], total), left,
                                   right);
  }
  return lifter->addStart(0, sum->kind, sums);
}

/// Writes `values` over those elements of `output` that the loops reach.
Value LiftedOp::scatter(OpOperand &output, Value values) {
  Value whole = operands[output.getOperandNumber()];
  ArrayRef<int64_t> extents = getShapeOf(whole),
                    kept = ArrayRef(shape).take_front(numKept);
  int64_t size = getNumElements(extents);
  if (size == getNumElements(kept))
    return values;
  SmallVector<Value> loops(numKept);
  Value isReached = flat.integer(flat.builder.getI1Type(), size, 1);
  for (auto [dim, expression] :
       llvm::enumerate(op.getMatchingIndexingMap(&output).getResults())) {
    using enum arith::CmpIPredicate;
    Value index = flat.iota(Strides::digit(extents, dim)), holds;
    if (auto constant = dyn_cast<AffineConstantExpr>(expression)) {
      holds = flat.compare(eq, index, constant.getValue());
    } else if (unsigned place =
                   places[cast<AffineDimExpr>(expression).getPosition()];
               loops[place]) {
      holds =
          flat.compare(eq, flat.apply<arith::SubIOp>(index, loops[place]), 0);
    } else {
      loops[place] = index;
      holds = flat.compare(slt, index, kept[place]);
    }
    isReached = flat.apply<arith::AndIOp>(isReached, holds);
  }
  return flat.select(
      isReached, extract(flat, flat.reshape(values, kept), loops, size), whole);
}

Value LiftedOp::getResult(unsigned number, bool contractsProducers) {
  Value values = contract(contractsProducers);
  if (!values)
    values = reduces()
                 ? lifter->reduce(number)
                 : lifter->lookUp(op.getBlock()->back().getOperand(number));
  OpOperand &output = *op.getDpsInitOperand(number);
  return flat.getLike(scatter(output, values),
                      operands[output.getOperandNumber()]);
}

namespace {
struct ConvertLinalgOp : OpInterfaceConversionPattern<linalg::LinalgOp> {
  ConvertLinalgOp(const TypeConverter &converter, MLIRContext *context,
                  bool contractsProducers)
      : OpInterfaceConversionPattern(converter, context),
        contractsProducers(contractsProducers) {}

  bool contractsProducers;

  LogicalResult
  matchAndRewrite(linalg::LinalgOp op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    std::map<SmallVector<unsigned>, LiftedOp> lifted;
    SmallVector<Value> results;
    for (OpOperand &output : op.getDpsInitsMutable()) {
      SmallVector<unsigned> kept = *getResultLoops(op, output);
      LiftedOp &body =
          lifted
              .try_emplace(kept, rewriter, op, operands, kept, results.empty())
              .first->second;
      results.push_back(body.getResult(results.size(), contractsProducers));
    }
    rewriter.replaceOp(op, results);
    return success();
  }
};
} // namespace

void importer::populateLinalgPatterns(const TypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      bool contractsProducers) {
  patterns.add<ConvertLinalgOp>(converter, patterns.getContext(),
                                contractsProducers);
}
