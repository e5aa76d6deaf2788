//===- MidAttentionOps.cpp - Attention, whole and planned -----------------===//

#include "tile/Dialect/Mid/IR/MidAttentionOps.h"

#include "Bodies.h"

#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidAttentionOps.cpp.inc"

static bool isHalfOrSingle(Type type) { return type.isF16() || type.isF32(); }

template <typename Op>
static LogicalResult verifyScales(Op op) {
  if (!op.getScale().isFiniteNonZero() || op.getScale().isNegative())
    return op.emitOpError("needs a positive, finite scale");

  if (!llvm::isInt<5>(op.getFp8Scale().value_or(0)))
    return op.emitOpError("needs an fp8_scale from -16 to 15");
  return success();
}

template <typename Op>
static LogicalResult verifyCausality(Op op, int64_t rows) {
  if (!op.getRowExtents() && !op.getLastKeys())
    return success();
  if (!op.getRowExtents() || !op.getLastKeys() ||
      op.getRowExtents()->size() != op.getLastKeys()->getStrides().size() ||
      !isValidShape(*op.getRowExtents()) || op.getCausality()->size() != rows)
    return op.emitOpError() << "needs causal extents that multiply to " << rows
                            << ", and a stride for each";
  Strides lastKeys = *op.getCausality();
  auto isModerate = [](int64_t number) { return llvm::isInt<24>(number); };
  if (!isModerate(lastKeys.offset) ||
      !llvm::all_of(lastKeys.strides, isModerate) ||
      !llvm::isInt<31>(lastKeys.getRange().first) ||
      !llvm::isInt<31>(lastKeys.getRange().second))
    return op.emitOpError("has a causal offset or stride that is too large");
  return success();
}

template <typename Op>
static LogicalResult verifyBody(Op op) {
  TypeRange masks = op.getMasks().getTypes();
  if (op.getBinary() && (masks.empty() || !op.getScoring().empty()))
    return op.emitOpError("can be binary only with a mask and no body");
  if (op.getScoring().empty()) {
    if (masks.size() > 1 ||
        (!masks.empty() && !getElementTypeOrSelf(masks.front()).isF16()))
      return op.emitOpError("needs a body for anything but one f16 mask");
    return success();
  }
  if (masks.size() >= kMaxMapOperands - 1)
    return op.emitOpError()
           << "can have at most " << kMaxMapOperands - 2 << " masks";
  Block &body = op.getScoring().front();
  if (body.getNumArguments() == 0 || body.empty() ||
      body.back().getNumOperands() != 1 ||
      !isHalfOrSingle(body.getArgument(0).getType()) ||
      !isHalfOrSingle(body.back().getOperand(0).getType()))
    return op.emitOpError("needs a body that takes and yields a score in f16 "
                          "or f32");
  SmallVector<Type> arguments = {body.getArgument(0).getType()};
  for (Type mask : masks)
    arguments.push_back(getElementTypeOrSelf(mask));
  return verifyScalarBlock(op, arguments, body.back().getOperand(0).getType());
}

/// Checks all but the leading dimensions of the results. `mixed` is the shape
/// of the second product.
template <typename Op>
static LogicalResult verifyScoring(Op op, ArrayRef<int64_t> mixed) {
  ArrayRef<int64_t> queries = getShapeOf(op.getQueries()),
                    keys = getShapeOf(op.getKeys());
  if (queries.size() != 3 || keys.size() != 3 || mixed.size() != 3 ||
      !keys.drop_back().equals({queries[0], queries[2]}) ||
      !getShapeOf(op.getValues()).equals({queries[0], keys[2], mixed[2]}) ||
      mixed.drop_back() != queries.drop_back())
    return op.emitOpError(
        "must take [B, Q, D], [B, D, K] and [B, K, N] to [B, Q, N]");
  Shape scores = {queries[0], queries[1], keys[2]};
  if (!isValidShape(scores))
    return op.emitOpError() << "can have at most " << kMaxElements << " scores";
  for (Value mask : op.getMasks())
    if (!std::ranges::equal(
            getShapeOf(mask), scores,
            [](int64_t from, int64_t to) { return from == to || from == 1; }))
      return op.emitOpError() << "cannot broadcast [" << getShapeOf(mask)
                              << "] to [" << scores << "]";
  if (op.getFp8Scale() && !getElementTypeOrSelf(op->getResult(0)).isF16())
    return op.emitOpError("must sum FP8 products in f16");
  return success(succeeded(verifyScales(op)) &&
                 succeeded(verifyCausality(op, queries[1])) &&
                 succeeded(verifyBody(op)));
}

static LogicalResult verifySlices(Operation *op, Value parts,
                                  Value statistics) {
  ArrayRef<int64_t> shape = getShapeOf(parts);
  if (shape.size() != 4 ||
      !getShapeOf(statistics).equals({shape[0], 2, shape[1], shape[2]}))
    return op->emitOpError(
        "needs parts [R, B, Q, N] and statistics [R, 2, B, Q]");
  return success();
}

template <typename Op>
static LogicalResult verifyOneSlice(Op op) {
  if (op.getType().getShape() != getShapeOf(op.getParts()).drop_front())
    return op.emitOpError("must give the shape of one slice of its parts");
  return success();
}

LogicalResult AttentionOp::verifyRegions() {
  return verifyScoring(*this, getType().getShape());
}

LogicalResult PartialAttentionOp::verifyRegions() {
  if (isFp8(getValues().getType()) != getFp8Scale().has_value())
    return emitOpError("needs an fp8_scale exactly if its values are FP8");
  if (failed(verifySlices(*this, getParts(), getStatistics())))
    return failure();
  return verifyScoring(*this, getShapeOf(getParts()).drop_front());
}

LogicalResult JoinAttentionOp::verify() {
  return verifySlices(*this, getParts(), getStatistics());
}

LogicalResult MergeAttentionOp::verify() {
  if (failed(verifySlices(*this, getParts(), getStatistics())))
    return failure();
  return verifyOneSlice(*this);
}

template <typename Op>
static LogicalResult verifyMixing(Op op, ArrayRef<int64_t> mixed) {
  ArrayRef<int64_t> scores = getShapeOf(op.getScores());
  if (scores.size() != 3 || mixed.size() != 3 ||
      mixed.drop_back() != scores.drop_back() ||
      !getShapeOf(op.getValues()).equals({scores[0], scores[2], mixed[2]}))
    return op.emitOpError("must take [B, Q, K] and [B, K, N] to [B, Q, N]");
  return success();
}

template <typename Op>
static LogicalResult verifyRanges(Op op) {
  ArrayRef<int64_t> shape = getShapeOf(op.getParts());
  if (shape.size() != 4 ||
      !getShapeOf(op.getStatistics()).equals({shape[0], shape[1], shape[2], 2}))
    return op.emitOpError(
        "needs parts [R, B, Q, N] and statistics [R, B, Q, 2]");
  return success();
}

LogicalResult MixOp::verify() {
  return verifyMixing(*this, getType().getShape());
}

LogicalResult PartialMixOp::verify() {
  if (failed(verifyRanges(*this)))
    return failure();
  return verifyMixing(*this, getShapeOf(getParts()).drop_front());
}

LogicalResult FinishMixOp::verify() {
  return failed(verifyRanges(*this)) ? failure() : verifyOneSlice(*this);
}
