//===- Ranges.cpp - The ranges of integers in the flat form ---------------===//

#include "Ranges.h"

#include "IndexBounds.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static unsigned getWidth(Value value) {
  return ConstantIntRanges::getStorageBitwidth(value.getType());
}

/// All of the type, if that cannot hold both ends.
static ConstantIntRanges getRange(Value value, int64_t least, int64_t most) {
  unsigned width = getWidth(value);
  if (!llvm::isIntN(width, least) || !llvm::isIntN(width, most))
    return ConstantIntRanges::maxRange(width);
  return ConstantIntRanges::fromSigned(APInt(width, least, /*isSigned=*/true),
                                       APInt(width, most, /*isSigned=*/true));
}

static std::optional<ConstantIntRanges> getConstantRange(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  if (!constant)
    return std::nullopt;

  int64_t least = INT64_MAX, most = INT64_MIN;
  auto add = [&](const APInt &element) {
    least = std::min(least, element.getSExtValue());
    most = std::max(most, element.getSExtValue());
  };
  if (auto dense =
          dyn_cast_if_present<DenseIntElementsAttr>(constant.getValueAttr()))
    llvm::for_each(dense, add);
  auto resource =
      dyn_cast_if_present<DenseResourceElementsAttr>(constant.getValueAttr());
  if (resource && resource.getRawHandle().getBlob()) {
    auto bytes = resource.getRawHandle().getBlob()->getDataAs<uint8_t>();
    unsigned size = llvm::divideCeil(getWidth(value), 8);
    for (APInt element(8 * size, 0); bytes.size() >= size;
         bytes = bytes.drop_front(size)) {
      LoadIntFromMemory(element, bytes.data(), size);
      add(element.trunc(getWidth(value)));
    }
  }
  if (least > most)
    return std::nullopt;
  return getRange(value, least, most);
}

std::optional<ConstantIntRanges> mid::getExactRange(Value value) {
  auto iota = value.getDefiningOp<IotaOp>();
  if (!iota)
    return getConstantRange(value);
  auto [least, most] = iota.getValues().getRange();
  return getRange(value, least, most);
}

/// What is known of a value from the op that makes it, or from the host.
static std::optional<ConstantIntRanges> getOwnRange(Value value) {
  std::optional<ConstantIntRanges> range = getExactRange(value);
  if (std::optional<int64_t> bound = getIndexBound(value); bound && !range)
    return getRange(value, 0, *bound - 1);
  return range;
}

static bool holdsIntegers(Value value) {
  return getElementTypeOrSelf(value).isSignlessInteger();
}

void RangeAnalysis::setToEntryState(Lattice *lattice) {
  Value value = lattice->getAnchor();
  if (holdsIntegers(value))
    if (std::optional<ConstantIntRanges> range = getOwnRange(value))
      return propagateIfChanged(lattice, lattice->join(*range));
  IntegerRangeAnalysis::setToEntryState(lattice);
}

LogicalResult RangeAnalysis::visitOperation(Operation *op,
                                            ArrayRef<const Lattice *> operands,
                                            ArrayRef<Lattice *> results) {
  if (!isa<ViewOp, GatherOp>(op) || !holdsIntegers(op->getResult(0)))
    return IntegerRangeAnalysis::visitOperation(op, operands, results);
  Lattice *result = results.front();
  join(result, *operands.front());
  auto view = dyn_cast<ViewOp>(op);
  if (!view || view.getView().getValue().mayPad())
    propagateIfChanged(result, result->join(getRange(op->getResult(0), 0, 0)));
  return success();
}
