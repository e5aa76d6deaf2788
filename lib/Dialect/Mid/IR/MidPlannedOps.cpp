//===- MidPlannedOps.cpp - Verifiers of the ops that planning introduces --===//
//
// These check shapes and types. Whether an op's layouts suit its kernel is
// checked where the calls are made from them.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/Mid/IR/MidOps.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Checks that `view`, or the identity if there is none, joins the two shapes.
static LogicalResult verifyView(Operation *op, ViewAttr view,
                                ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  if (view ? view.getValue().getSourceShape() == from &&
                 view.getValue().getShape() == to
           : from == to)
    return success();
  return op->emitOpError() << "needs a view from [" << from << "] to [" << to
                           << "]";
}

LogicalResult UploadOp::verify() {
  ArrayRef<int64_t> source = getSource().getType().getShape();
  if (getMembers()) {
    if (source.empty() || source.consume_front() != int64_t(*getMembers()))
      return emitOpError("needs a source with one slice for each member");
    if (!llvm::all_of(getResult().getUsers(), llvm::IsaPred<MemberOp>))
      return emitOpError("gives a sequence, which only mid.member may use");
  }
  if (getFp8Scale().has_value() != isFp8(getType()))
    return emitOpError("takes an fp8_scale exactly when its result is FP8");
  return verifyView(*this, getViewAttr(), source, getType().getShape());
}

LogicalResult MemberOp::verify() {
  auto upload = getSequence().getDefiningOp<UploadOp>();
  if (!upload || !upload.getMembers())
    return emitOpError("needs a sequence from mid.upload");
  return success();
}

LogicalResult DownloadOp::verify() {
  RankedTensorType source = getSource().getType();
  if (source.getNumElements() != getType().getNumElements())
    return emitOpError("must keep the number of elements");
  if (isa<FloatType>(source.getElementType()) !=
      isa<FloatType>(getType().getElementType()))
    return emitOpError("cannot convert between floats and integers");
  if (getLayout(source).hasCopies())
    return emitOpError("needs a layout without copies");
  if (!getView())
    return success();
  if (const View &view = getViewAttr().getValue();
      view.mayPad() || view.mayRepeat())
    return emitOpError("can undo only a view that permutes");
  return verifyView(*this, getViewAttr(), getType().getShape(),
                    source.getShape());
}

LogicalResult RelayoutOp::verify() {
  return verifyView(*this, getViewAttr(), getSource().getType().getShape(),
                    getType().getShape());
}

LogicalResult PackOp::verify() {
  Layout expected = getLayout(getType());
  bool transposed = expected.order.transposed;
  bool toWeight =
      expected.order == StorageOrder::weight(kPanelColumns, transposed);
  expected.order = {.transposed = transposed};
  if (!toWeight || expected.spread ||
      getSource().getType() !=
          getDeviceType(expected, Float16Type::get(getContext())) ||
      !getType().getElementType().isF16())
    return emitOpError("must only turn row-major F16 shards into weight order");
  return success();
}

LogicalResult QuantizeOp::verify() {
  RankedTensorType source = getSource().getType();
  if (!source.getElementType().isF16() || !isFp8(getType()) ||
      source.getEncoding() != getType().getEncoding())
    return emitOpError("must only turn F16 elements into FP8");
  return success();
}

LogicalResult PartialGemmOp::verify() {
  RankedTensorType lhs = getLhs().getType(), rhs = getRhs().getType();
  int64_t rank = lhs.getRank();
  if (rank < 2 || rhs.getRank() != rank ||
      lhs.getShape().drop_back(2) != rhs.getShape().drop_back(2) ||
      lhs.getDimSize(rank - 1) != rhs.getDimSize(rank - 2))
    return emitOpError("has operands that cannot be multiplied");
  Shape shape = {getLayout(lhs).dims.back().size()};
  llvm::append_range(shape, lhs.getShape().drop_back());
  shape.push_back(rhs.getShape().back());
  if (getType().getShape() != ArrayRef(shape))
    return emitOpError() << "must have a result of shape [" << shape << "]";

  Type factor = lhs.getElementType(), sum = getType().getElementType();
  bool hasKernel = (sum.isF16() && (factor.isF16() || isFp8(factor))) ||
                   (sum.isF32() && (factor.isF16() || factor.isF32()));
  if (!hasKernel || rhs.getElementType() != factor ||
      getFp8Scale().has_value() != isFp8(factor))
    return emitOpError(
        "must sum F16 or scaled FP8 in F16, or F16 or F32 in F32");
  if (getBias() &&
      (!sum.isF16() || getBias().getType().getElementType() != sum))
    return emitOpError("needs F16 sums for a bias, and a bias in F16");
  return success();
}

LogicalResult ReduceScatterOp::verify() {
  ArrayRef<int64_t> source = getSource().getType().getShape();
  if (getView()) {
    ArrayRef<int64_t> viewed = getViewAttr().getValue().getShape();
    if (failed(verifyView(*this, getViewAttr(), source, viewed)))
      return failure();
    if (source.take_front() != viewed.take_front())
      return emitOpError("needs a view that keeps the slices");
    source = viewed;
  }
  if (source.empty() || source.drop_front() != getType().getShape())
    return emitOpError("must drop the leading dimension of its operand");
  if (getLayout(getType()).replicas.size() > 1)
    return emitOpError("needs one owner for each shard of its result");
  if (getStages() > 1 && int64_t(getStages()) >= source.front())
    return emitOpError("needs more slices than stages");
  return success();
}

LogicalResult PartialGatherOp::verify() {
  RankedTensorType indices = getIndices().getType();
  if (getTable().getType().getRank() != 2 || getType().getRank() != 3 ||
      indices.getRank() != 2 || !indices.getElementType().isInteger(32))
    return emitOpError("must take a matrix and a column of i32 indices to a "
                       "stack of matrices");
  return success();
}

LogicalResult FusedOp::verifyRegions() {
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield->getOperandTypes() != (*this)->getResultTypes())
    return emitOpError("must yield one value, of its result's type");
  if (getBody()->getOperations().size() < 3)
    return emitOpError("needs at least two ops to fuse");
  for (Operation &op : getBody()->without_terminator())
    if (op.getNumResults() != 1 || !op.hasOneUse() ||
        *op.user_begin() != op.getNextNode())
      return op.emitOpError("is fused, and so must give one result, which only "
                            "the next op uses");
  return success();
}
