//===- Accumulation.cpp - Reductions that may be reordered ----------------===//

#include "tile/Dialect/Mid/IR/Accumulation.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tile::mid;

/// Null if `op` is not associative and commutative.
static TypedAttr getSeed(Operation *op, Attribute initial) {
  using namespace arith;
  // To take the initial value many times is to take it once.
  if (isa<MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp, MaxSIOp, MinSIOp,
          MaxUIOp, MinUIOp, AndIOp, OrIOp>(op))
    return cast<TypedAttr>(initial);
  if (isa<AddFOp, MulFOp, AddIOp, MulIOp, XOrIOp>(op))
    return *getNeutralElement(op);
  return {};
}

std::optional<SmallVector<Accumulation>>
tile::mid::matchAccumulations(ValueRange accumulators, ValueRange nextValues,
                              ArrayRef<Attribute> initialValues) {
  SetVector<Operation *> dependents;
  for (Value accumulator : accumulators)
    getForwardSlice(accumulator, &dependents);

  SmallVector<Accumulation> accumulations;
  for (auto [accumulator, next, initial] :
       llvm::zip_equal(accumulators, nextValues, initialValues)) {
    Operation *op = next.getDefiningOp();
    if (!accumulator.hasOneUse() || *accumulator.user_begin() != op)
      return std::nullopt;
    TypedAttr seed = getSeed(op, initial);
    if (!seed)
      return std::nullopt;
    Value term = op->getOperand(op->getOperand(0) == accumulator);
    if (llvm::is_contained(accumulators, term) ||
        dependents.contains(term.getDefiningOp()))
      return std::nullopt;
    accumulations.push_back({op, term, seed});
  }
  return accumulations;
}
