//===- Accumulation.cpp - Reductions that may be reordered ----------------===//

#include "tile/Dialect/Mid/IR/Accumulation.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile::mid;

std::optional<arith::AtomicRMWKind> tile::mid::getCombiningKind(Operation *op) {
  using namespace arith;
  using enum AtomicRMWKind;
  return TypeSwitch<Operation *, std::optional<AtomicRMWKind>>(op)
      .Case([](AddFOp) { return addf; })
      .Case([](MulFOp) { return mulf; })
      .Case([](MaximumFOp) { return maximumf; })
      .Case([](MinimumFOp) { return minimumf; })
      .Case([](MaxNumFOp) { return maxnumf; })
      .Case([](MinNumFOp) { return minnumf; })
      .Case([](AddIOp) { return addi; })
      .Case([](MulIOp) { return muli; })
      .Case([](MaxSIOp) { return maxs; })
      .Case([](MinSIOp) { return mins; })
      .Case([](MaxUIOp) { return maxu; })
      .Case([](MinUIOp) { return minu; })
      .Case([](AndIOp) { return andi; })
      .Case([](OrIOp) { return ori; })
      .Case([](XOrIOp) { return xori; })
      .Default([](Operation *) { return std::nullopt; });
}

TypedAttr tile::mid::getSeed(Operation *op, Attribute initial) {
  using namespace arith;
  // To take the initial value into a maximum many times is to take it once.
  return isa<AddFOp, MulFOp, AddIOp, MulIOp, XOrIOp>(op)
             ? *getNeutralElement(op)
             : cast<TypedAttr>(initial);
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
    if (!accumulator.hasOneUse() || *accumulator.user_begin() != op ||
        !getCombiningKind(op))
      return std::nullopt;
    Value term = op->getOperand(op->getOperand(0) == accumulator);
    if (llvm::is_contained(accumulators, term) ||
        dependents.contains(term.getDefiningOp()))
      return std::nullopt;
    accumulations.push_back({op, term, getSeed(op, initial)});
  }
  return accumulations;
}
