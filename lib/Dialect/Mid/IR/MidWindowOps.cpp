//===- MidWindowOps.cpp - Convolution and pooling -------------------------===//

#include "tile/Dialect/Mid/IR/MidWindowOps.h"

#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidWindowOps.cpp.inc"

static ArrayRef<int64_t> getSpatialExtents(Value images) {
  return getShapeOf(images).drop_front().drop_back();
}

template <typename Op>
static Window makeWindow(Op op, ArrayRef<int64_t> inputs,
                         ArrayRef<int64_t> outputs, ArrayRef<int64_t> taps) {
  Window window;
  for (auto numbers : llvm::zip_equal(inputs, outputs, taps, op.getStrides(),
                                      op.getDilations(), op.getPadding()))
    window.axes.push_back(std::make_from_tuple<WindowAxis>(numbers));
  return window;
}

/// Checks the lists of `op`, and `more`, which must be positive as well.
template <typename Op>
static LogicalResult verifyLists(Op op, Value images,
                                 SmallVector<ArrayRef<int64_t>> more) {
  size_t numAxes = op.getStrides().size();
  if (numAxes < 1 || numAxes > kMostAxes ||
      getShapeOf(images).size() != numAxes + 2)
    return op.emitOpError("needs images with a batch, channels, and one "
                          "dimension for each of its 1 to ")
           << kMostAxes << " strides";
  more.append({op.getStrides(), op.getDilations()});
  auto isModerate = [](int64_t number) { return llvm::isInt<31>(number); };
  auto isCount = [&](int64_t number) {
    return number > 0 && isModerate(number);
  };
  if (op.getPadding().size() != numAxes ||
      !llvm::all_of(op.getPadding(), isModerate) ||
      !llvm::all_of(more, [&](ArrayRef<int64_t> list) {
        return list.size() == numAxes && llvm::all_of(list, isCount);
      }))
    return op.emitOpError("needs a number for each axis in every list, below "
                          "2^30, and positive unless it is padding");
  return success();
}

static LogicalResult verifyWindow(Operation *op, const Window &window) {
  Shape padded = {getShapeOf(op->getOperand(0)).front(),
                  getShapeOf(op->getOperand(0)).back()};
  for (const WindowAxis &axis : window.axes)
    padded.push_back(axis.getSpan(axis.outputs));
  if (!isValidShape(padded) || window.countTaps() > kMostTaps)
    return op->emitOpError("may have at most ")
           << kMostTaps << " taps, and 2^40 elements in its padded input";
  return success();
}

//===----------------------------------------------------------------------===//
// Convolution
//===----------------------------------------------------------------------===//

void ConvOp::build(OpBuilder &builder, OperationState &state, Type sumType,
                   Value input, Value weights, const Window &window) {
  Shape shape = {getShapeOf(input).front() * window.countOutputs(),
                 getShapeOf(weights).back()};
  build(builder, state, RankedTensorType::get(shape, sumType), input, weights,
        window.get(&WindowAxis::outputs), window.get(&WindowAxis::stride),
        window.get(&WindowAxis::dilation), window.get(&WindowAxis::padding),
        /*fp8_scale=*/nullptr);
}

Window ConvOp::getWindow() {
  return makeWindow(*this, getSpatialExtents(getInput()), getOutputs(),
                    getShapeOf(getWeights()).drop_back(2));
}

/// Whether the operands have one type, which that of the result holds.
static bool hasTypesOfSums(Operation *op) {
  Type factor = getElementTypeOrSelf(op->getOperand(0));
  Type sum = getElementTypeOrSelf(op->getResult(0));
  return factor == getElementTypeOrSelf(op->getOperands().back()) &&
         !sum.isF64() && (sum == factor || sum.isF32()) && !factor.isF64();
}

LogicalResult ConvOp::verify() {
  if (failed(verifyLists(*this, getInput(), {getOutputs()})))
    return failure();
  ArrayRef<int64_t> input = getShapeOf(getInput());
  ArrayRef<int64_t> weights = getShapeOf(getWeights());
  if (weights.size() != input.size() || input.back() % weights.end()[-2] != 0 ||
      weights.back() % getGroups() != 0)
    return emitOpError("needs weights whose groups share out its channels and "
                       "its columns");
  if (failed(verifyWindow(*this, getWindow())))
    return failure();
  Shape shape = {input.front() * getWindow().countOutputs(), weights.back()};
  if (getType().getShape() != ArrayRef(shape))
    return emitOpError() << "must have a result of shape [" << shape << "]";
  if (!hasTypesOfSums(*this))
    return emitOpError("must sum operands of one type in that, or in F32");
  if (getFp8Scale() &&
      (!llvm::isInt<5>(*getFp8Scale()) || !getType().getElementType().isF16()))
    return emitOpError("needs F16 for an fp8_scale, which is from -16 to 15");
  return success();
}

LogicalResult PartialConvOp::verify() {
  if (getShapeOf(getInput()).size() != 4 ||
      getShapeOf(getWeights()).size() != 3 || getType().getRank() != 4)
    return emitOpError("must take tensors of ranks 4 and 3 to one of rank 4");
  if (getOffsets().empty() || std::ssize(getOffsets()) > 2 * kMostTaps ||
      !llvm::isInt<31>(getStep()) ||
      !llvm::all_of(getOffsets(), llvm::isInt<31>))
    return emitOpError("needs from 1 to ")
           << 2 * kMostTaps << " offsets, and numbers below 2^30";
  Type factor = getElementTypeOrSelf(getInput());
  Type sum = getType().getElementType();
  bool hasKernel = isFp8(factor) ? sum.isF16() && isFp8(getWeights().getType())
                                 : (factor.isF16() || factor.isF32()) &&
                                       hasTypesOfSums(*this);
  if (!hasKernel || getFp8Scale().has_value() != isFp8(factor))
    return emitOpError(
        "must sum F16 or scaled FP8 in F16, or F16 or F32 in F32");
  return success();
}

//===----------------------------------------------------------------------===//
// Pooling
//===----------------------------------------------------------------------===//

void PoolOp::build(OpBuilder &builder, OperationState &state, Type elementType,
                   Value input, Value weights, const Window &window,
                   bool maximum) {
  Shape shape =
      window.getImages(&WindowAxis::outputs, getShapeOf(input).front(),
                       getShapeOf(input).back());
  build(builder, state, RankedTensorType::get(shape, elementType), input,
        weights, window.get(&WindowAxis::taps), window.get(&WindowAxis::stride),
        window.get(&WindowAxis::dilation), window.get(&WindowAxis::padding),
        maximum, /*finite=*/false);
}

Window PoolOp::getWindow() {
  return makeWindow(*this, getSpatialExtents(getInput()),
                    getSpatialExtents(*this), getTaps());
}

Window BoxPoolOp::getWindow() {
  return makeWindow(*this, getInputs(), getSpatialExtents(*this), getTaps());
}

template <typename Op>
static LogicalResult verifyPooling(Op op) {
  ArrayRef<int64_t> input = getShapeOf(op.getInput());
  ArrayRef<int64_t> result = op.getType().getShape();
  if (input.size() < result.size() || input.front() != result.front() ||
      input.back() != result.back())
    return op.emitOpError("must keep the batch and the channels");
  Window window = op.getWindow();
  if (failed(verifyWindow(op, window)))
    return failure();
  Shape weights(op.getTaps());
  weights.push_back(input.back());
  if (op.getWeights() &&
      (op.getMaximum() || getShapeOf(op.getWeights()) != ArrayRef(weights)))
    return op.emitOpError()
           << "takes weights only for a sum, and of shape [" << weights << "]";
  Type type = op.getType().getElementType();
  if (!hasTypesOfSums(op) ||
      (op.getMaximum() ? type != getElementTypeOrSelf(op.getInput())
                       : !op.getWeights() && !type.isF32()))
    return op.emitOpError("must give a sum in F32, a maximum in its input's "
                          "type, and a weighted sum in either");
  if (op.getMaximum() &&
      !llvm::all_of(window.axes, std::mem_fn(&WindowAxis::alwaysMeetsInput)))
    return op.emitOpError("may have a window with no tap inside the input");
  return success();
}

LogicalResult PoolOp::verify() {
  return failure(failed(verifyLists(*this, getInput(), {getTaps()})) ||
                 failed(verifyLists(*this, *this, {})) ||
                 failed(verifyPooling(*this)));
}

LogicalResult BoxPoolOp::verify() {
  return failure(failed(verifyLists(*this, *this, {getTaps(), getInputs()})) ||
                 failed(verifyPooling(*this)));
}
