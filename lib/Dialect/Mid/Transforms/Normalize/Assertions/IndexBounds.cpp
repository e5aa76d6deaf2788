//===- IndexBounds.cpp - Indices that the host can check ------------------===//

#include "IndexBounds.h"

#include "Ranges.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

constexpr StringLiteral kBoundName =
    MidDialect::IndexBoundAttrHelper::getNameStr();

/// The function of which `value` is an argument, if any.
static func::FuncOp getOwner(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())
                  : nullptr;
}

std::optional<int64_t> mid::getIndexBound(Value value) {
  IntegerAttr bound;
  if (func::FuncOp function = getOwner(value))
    bound = function.getArgAttrOfType<IntegerAttr>(
        cast<BlockArgument>(value).getArgNumber(), kBoundName);
  else if (auto constant = value.getDefiningOp<ConstantOp>())
    bound = constant->getAttrOfType<IntegerAttr>(kBoundName);
  return bound ? std::optional(bound.getInt()) : std::nullopt;
}

void mid::tightenIndexBound(Value value, int64_t bound) {
  IntegerAttr least = Builder(value.getContext())
                          .getI64IntegerAttr(std::min(
                              bound, getIndexBound(value).value_or(bound)));
  if (func::FuncOp function = getOwner(value))
    function.setArgAttr(cast<BlockArgument>(value).getArgNumber(), kBoundName,
                        least);
  else
    value.getDefiningOp()->setAttr(kBoundName, least);
}

/// Sets the bits at the positions of `access`, from its digit `digit` on.
static void mark(llvm::BitVector &bits, const Strides &access, int64_t offset,
                 size_t digit = 0) {
  if (digit == access.extents.size()) {
    bits.set(offset);
    return;
  }
  int64_t stride = access.strides[digit];
  for (int64_t step : llvm::seq(stride == 0 ? 1 : access.extents[digit]))
    mark(bits, access, offset + step * stride, digit + 1);
}

/// The elements of `source` that the host need not check, since they never
/// reach the card.
static llvm::BitVector findUnread(Value source) {
  llvm::BitVector none(getNumElements(getShapeOf(source))), read = none;
  if (getExactRange(source))
    return none;
  for (Operation *user : source.getUsers()) {
    auto slice = dyn_cast<ViewOp>(user);
    std::optional<Strides> access =
        slice ? slice.getView().getValue().getStrides() : std::nullopt;
    if (!access)
      return none;
    mark(read, *access, access->offset);
  }
  return read.flip();
}

/// Whether the operand of `term` is in range just when its result is. A model
/// that clamps or wraps its indices gives a meaning to all of them.
static bool passesIndices(const Term &term, int64_t bound) {
  if (term.is<arith::ExtUIOp>())
    return llvm::isIntN(term.operands[0].getType().getIntOrFloatBitWidth(),
                        bound - 1);
  // Frontends narrow indices to i32. Fewer bits are a way to wrap them.
  if (term.is<arith::TruncIOp>())
    return getElementTypeOrSelf(term.op->getResult(0)).isInteger(32);
  return term.is<arith::ExtSIOp>();
}

namespace {
class BoundFinder {
public:
  void add(AssertOp assertion);

  SmallVector<IndexBound> found;

private:
  void add(Elements indices, int64_t bound, AssertOp assertion);

  /// By source and bound: the elements that are known to need it.
  DenseMap<std::pair<Value, int64_t>, llvm::BitVector> bounded;
};
} // namespace

void BoundFinder::add(Elements indices, int64_t bound, AssertOp assertion) {
  for (Term term; passesIndices(term = indices.decompose(), bound);)
    indices = term.operands[0];
  Value source = indices.getRoot();
  unsigned width = indices.getType().getIntOrFloatBitWidth();
  std::optional<Strides> access = indices.getView().getStrides();
  if (!access || width == 1 ||
      !(getOwner(source) ||
        isa_and_present<ConstantOp, IotaOp>(source.getDefiningOp())))
    return;

  bound = std::min(bound - 1, llvm::maxIntN(width)) + 1;
  if (indices.isRearranged()) {
    llvm::BitVector &bits = bounded[{source, bound}];
    if (bits.empty())
      bits = findUnread(source);
    mark(bits, *access, access->offset);
    if (!bits.all())
      return;
  }
  found.push_back({source, bound, assertion});
}

void BoundFinder::add(AssertOp assertion) {
  SmallVector<Elements> conditions = {assertion.getConditions()};
  DenseSet<Operation *> seen;
  while (!conditions.empty()) {
    Term term = conditions.pop_back_val().decompose();
    if (term.is<arith::AndIOp>() && seen.insert(term.op).second)
      conditions.append(term.operands);
    auto compare = dyn_cast_if_present<arith::CmpIOp>(term.op);
    if (!compare || compare.getPredicate() != arith::CmpIPredicate::ult)
      continue;
    auto limit = dyn_cast_if_present<IntegerAttr>(term.operands[1].getNumber());
    if (limit && limit.getValue().isStrictlyPositive())
      add(term.operands[0], limit.getInt(), assertion);
  }
}

SmallVector<IndexBound> mid::findIndexBounds(ArrayRef<AssertOp> assertions) {
  BoundFinder finder;
  for (AssertOp assertion : assertions)
    finder.add(assertion);
  return std::move(finder.found);
}
