//===- Rotations.cpp - Halves of a tensor that swap places ----------------===//
//
// A rotary embedding multiplies the concatenation of -x2 and x1 by a table of
// sines. That is one view of x, times a table that has the signs.
//
//===----------------------------------------------------------------------===//

#include "Rotations.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// If `condition` fails and holds in turn, for equally long runs, their length.
static std::optional<int64_t> getAlternation(const Elements &condition) {
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison || comparison.getPredicate() != arith::CmpIPredicate::sge)
    return std::nullopt;
  std::optional<Strides> index =
      Elements(comparison.getLhs()).getLinearValues();
  if (!index || index->offset != 0 ||
      llvm::count(index->strides, 0) + 1 != std::ssize(index->strides))
    return std::nullopt;
  for (auto [extent, stride, place] :
       llvm::zip(index->extents, index->strides, index->getBoundaries()))
    if (stride == 1 && Elements(comparison.getRhs()).isNumber(extent / 2.0))
      return extent / 2 * place;
  return std::nullopt;
}

/// Takes runs of `first` and `second` in turn, if one view can.
static Elements interleave(const Elements &first, const Elements &second,
                           int64_t run) {
  std::optional<Strides> from = first.getView().getStrides(),
                         other = second.getView().getStrides();
  Boundaries boundaries(first.size());
  if (first.getRoot() != second.getRoot() || !from || !other ||
      from->extents != other->extents || from->strides != other->strides ||
      !boundaries.add(from->getBoundaries()) || !boundaries.add(run))
    return {};
  Strides both = *from->over(boundaries.getShape());
  size_t outer = llvm::count_if(both.getBoundaries(),
                                [&](int64_t place) { return place >= run; });
  both.extents.insert(both.extents.begin() + outer, 2);
  both.strides.insert(both.strides.begin() + outer,
                      other->offset - from->offset);
  return Elements(first.getRoot()).view(both);
}

static LogicalResult moveSigns(arith::MulFOp op, Value joined, Value table,
                               PatternRewriter &rewriter) {
  auto choice = Elements(joined).getDefiningOp<arith::SelectOp>();
  std::optional<int64_t> run = isElementwise(choice)
                                   ? getAlternation(choice.getCondition())
                                   : std::nullopt;
  if (!run)
    return failure();
  int64_t pairs = Elements(joined).size() / (2 * *run);
  Elements halves[2];
  double signs[2];
  for (int side : {0, 1}) {
    Elements &half = halves[side];
    half = Elements(side ? choice.getTrueValue() : choice.getFalseValue())
               .view({side * *run, {pairs, *run}, {2 * *run, 1}});
    auto negation = half.getRoot().getDefiningOp<arith::NegFOp>();
    signs[side] = negation ? -1 : 1;
    if (negation)
      half = half.withRoot(negation.getOperand());
  }
  Elements swapped = interleave(halves[0], halves[1], *run);
  if (!swapped || signs[0] == signs[1])
    return failure();

  FlatBuilder flat(rewriter, op.getLoc());
  Type type = getElementTypeOrSelf(op.getType());
  Elements pair = flat.select(
      flat.compare(arith::CmpIPredicate::sge, flat.iota({0, {2 * *run}, {1}}),
                   *run),
      flat.real(type, 2 * *run, signs[1]), flat.real(type, 2 * *run, signs[0]));
  Value signedTable = flat.apply<arith::MulFOp>(
      type, {table, pair.view({0, {pairs, 2 * *run}, {0, 1}})});
  rewriter.replaceOp(
      op, flat.getLike(flat.apply<arith::MulFOp>(type, {swapped, signedTable}),
                       op));
  return success();
}

static LogicalResult simplifyRotation(arith::MulFOp op,
                                      PatternRewriter &rewriter) {
  return success(
      isElementwise(op) &&
      (succeeded(moveSigns(op, op.getLhs(), op.getRhs(), rewriter)) ||
       succeeded(moveSigns(op, op.getRhs(), op.getLhs(), rewriter))));
}

void mid::populateRotationPatterns(RewritePatternSet &patterns) {
  patterns.add(simplifyRotation);
}
