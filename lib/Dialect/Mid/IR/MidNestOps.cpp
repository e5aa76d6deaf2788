//===- MidNestOps.cpp - The loops of one kernel ---------------------------===//

#include "tile/Dialect/Mid/IR/Accumulation.h"
#include "tile/Dialect/Mid/IR/MidOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The most copies of the body that unrolling may make.
static constexpr int64_t kMaxCopies = 256;
/// Sets of streams are held in 64 bits.
static constexpr size_t kMaxStreams = 64;

static size_t getNumCounters(NestOp op) {
  return op.getCounters().value_or(ArrayRef<StreamAttr>()).size();
}

SmallVector<StreamAttr> NestOp::getStreams() {
  SmallVector<StreamAttr> streams(getOuts());
  llvm::append_range(streams, getIns());
  llvm::append_range(streams, getCounters().value_or(ArrayRef<StreamAttr>()));
  return streams;
}

ArrayRef<Attribute> NestOp::getInitialValues() {
  return getInitial() ? getInitial()->getValue() : ArrayRef<Attribute>();
}

ValueRange NestOp::getInputArguments() {
  return getBody()->getArguments().take_front(getIns().size());
}

ValueRange NestOp::getCounterArguments() {
  return getBody()->getArguments().slice(getIns().size(),
                                         getNumCounters(*this));
}

ValueRange NestOp::getScalarArguments() {
  return getBody()
      ->getArguments()
      .drop_front(getIns().size() + getNumCounters(*this))
      .drop_back(getInitialValues().size());
}

ValueRange NestOp::getAccumulators() {
  return getBody()->getArguments().take_back(getInitialValues().size());
}

ValueRange NestOp::getOutputValues() {
  return getBody()->getTerminator()->getOperands().take_front(getOuts().size());
}

ValueRange NestOp::getNextValues() {
  return getBody()->getTerminator()->getOperands().drop_front(getOuts().size());
}

static LogicalResult verifyLoops(NestOp op) {
  ArrayRef<int64_t> unrolled =
      op.getReductions().drop_while(ShapedType::isDynamic);
  int64_t copies = 1;
  for (int64_t trips : unrolled) {
    if (trips < 1)
      return op.emitOpError(
          "needs its rolled reductions first, and then positive trips");
    copies *= std::min(trips, kMaxCopies + 1);
    if (copies > kMaxCopies)
      return op.emitOpError("unrolls more than ") << kMaxCopies << " copies";
  }
  if (std::optional<uint32_t> masked = op.getMasked())
    if (*masked < op.getParallel() ||
        *masked >= op.getNumLoops() - unrolled.size())
      return op.emitOpError("can mask only a rolled reduction");
  if (!llvm::is_contained({1U, 2U, 4U, 8U}, op.getLanes()))
    return op.emitOpError("needs 1, 2, 4 or 8 lanes");
  if (op.getReduced() && (op.getLanes() == 1 || op.getReductions().empty()))
    return op.emitOpError("needs lanes and a reduction to reduce its lanes");
  return success();
}

LogicalResult NestOp::verify() {
  if (failed(verifyLoops(*this)))
    return failure();
  SmallVector<StreamAttr> streams = getStreams();
  if (getOuts().empty() || streams.size() > kMaxStreams)
    return emitOpError("needs an output, and at most ")
           << kMaxStreams << " streams";
  size_t numLoops = getNumLoops();
  for (auto [index, stream] : llvm::enumerate(streams)) {
    auto fail = [&] { return emitOpError("has a stream #") << index << ' '; };
    size_t depth = stream.getSteps().size();
    bool hasLanes = stream.getGranule() || stream.getGathered();
    if (depth > numLoops)
      return fail() << "with more steps than there are loops";
    if (hasLanes && getLanes() == 1)
      return fail() << "with lanes, but only one lane";
    if (stream.getGranule() && stream.getGathered() &&
        (index < getOuts().size() || depth != numLoops || getMasked() ||
         getReductions().empty() || getReductions().back() != 2))
      return fail() << "that gathers pairs, but is no input of an innermost "
                       "loop of two trips";
    if (index >= getOuts().size())
      continue;
    if (depth != getParallel() && depth != numLoops)
      return fail() << "that is stored neither at each point nor after the "
                       "reduction";
    bool isVector = getLanes() > 1 && (!getReduced() || depth == numLoops);
    if (hasLanes != isVector || (isVector && stream.getGranule() < 4))
      return fail() << "that does not store "
                    << (isVector ? "whole words of adjacent lanes" : "scalars");
  }
  return success();
}

static bool isElement(Type type) { return getScalarType(type).has_value(); }

/// Whether `stream` can access elements of `type`, or a table of them.
static bool canAccess(NestOp op, StreamAttr stream, Type type) {
  if (auto table = dyn_cast<MemRefType>(type)) {
    type = table.getElementType();
    if (table != MemRefType::get(ShapedType::kDynamic, type) ||
        stream.getGathered())
      return false;
  }
  if (!isElement(type))
    return false;
  unsigned bytes = getByteSize(*getScalarType(type));
  unsigned granule = stream.getGranule();
  if (!granule)
    return !stream.getGathered() || bytes <= 4;
  if (stream.getGathered())
    return isa<Float32Type, Float16Type, Float8E4M3FNUZType>(type) &&
           granule == 2 * bytes && granule * op.getLanes() <= 16;
  return llvm::isPowerOf2_32(granule) && granule >= std::min(bytes, 4U) &&
         granule <=
             std::min(bytes * op.getLanes(), type.isInteger() ? 4U : 16U);
}

static LogicalResult verifySignature(NestOp op) {
  Block *body = op.getBody();
  size_t accumulators = op.getInitialValues().size();
  if (body->empty() || !isa<YieldOp>(body->back()) ||
      body->back().getNumOperands() != op.getOuts().size() + accumulators)
    return op.emitOpError("must yield each output and each accumulator");
  if (body->getNumArguments() <
      op.getIns().size() + getNumCounters(op) + accumulators)
    return op.emitOpError(
        "needs an argument for each input, counter and accumulator");

  for (auto [stream, value] : llvm::zip(op.getOuts(), op.getOutputValues()))
    if (!isElement(value.getType()) || !canAccess(op, stream, value.getType()))
      return op.emitOpError("cannot store ")
             << value.getType() << " through " << stream;
  for (auto [stream, value] : llvm::zip(op.getIns(), op.getInputArguments()))
    if (!canAccess(op, stream, value.getType()))
      return op.emitOpError("cannot load ")
             << value.getType() << " through " << stream;
  for (auto [stream, counter] :
       llvm::zip(op.getCounters().value_or(ArrayRef<StreamAttr>()),
                 op.getCounterArguments()))
    if (!counter.getType().isSignlessInteger(32) || stream.getGranule())
      return op.emitOpError("needs counters of type i32, without a granule");
  for (Type type : op.getScalarArguments().getTypes())
    if (!isElement(type) || isFp8(type) || type.isInteger(64))
      return op.emitOpError("cannot take a scalar of type ") << type;
  for (auto [initial, accumulator, next] : llvm::zip(
           op.getInitialValues(), op.getAccumulators(), op.getNextValues()))
    if (!isa<IntegerAttr, FloatAttr>(initial) || !isElement(next.getType()) ||
        cast<TypedAttr>(initial).getType() != next.getType() ||
        accumulator.getType() != next.getType())
      return op.emitOpError(
          "needs one type for an accumulator's initial and next values");
  return success();
}

/// Scalar arithmetic, or a lookup at an offset that it has computed.
static bool mayHold(Operation &op) {
  if (isa<memref::LoadOp>(op))
    return true;
  if (op.getNumResults() != 1 || op.getNumRegions() != 0)
    return false;
  Type type = op.getResultTypes().front();
  bool isOffset =
      type.isIndex() &&
      isa<arith::ConstantOp, arith::IndexCastOp, arith::IndexCastUIOp>(op);
  return (isOffset || isElement(type)) &&
         llvm::all_of(op.getOperandTypes(), isElement) &&
         llvm::is_contained({"arith", "math"},
                            op.getName().getDialectNamespace());
}

LogicalResult NestOp::verifyRegions() {
  if (failed(verifySignature(*this)))
    return failure();
  for (Operation &op : getBody()->without_terminator())
    if (!mayHold(op))
      return op.emitOpError("may not be in the body of a mid.nest");
  if (getReduced() && !matchAccumulations(getAccumulators(), getNextValues(),
                                          getInitialValues()))
    return emitOpError("reduces its lanes, so each accumulator needs one "
                       "associative and commutative op");
  return success();
}
