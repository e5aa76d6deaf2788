//===- Analysis.cpp - What passes need to know of a layer -----------------===//

#include "tile/Dialect/OPH/Transforms/Analysis.h"

using namespace mlir;
using namespace tile::oph;

ValueRanges::ValueRanges(LayerOp layer) {
  ranges.try_emplace(layer.getCoin(),
                     ConstantIntRanges::fromUnsigned(APInt(8, 0), APInt(8, 1)));
  for (auto op : layer.getOps<InferIntRangeInterface>()) {
    SmallVector<IntegerValueRange> operands;
    for (Value operand : op->getOperands())
      operands.emplace_back(get(operand));
    op.inferResultRangesFromOptional(
        operands, [&](Value result, const IntegerValueRange &range) {
          if (!range.isUninitialized())
            ranges.try_emplace(result, range.getValue());
        });
  }
}

ConstantIntRanges ValueRanges::get(Value value) const {
  auto found = ranges.find(value);
  return found == ranges.end()
             ? IntegerValueRange::getMaxRange(value).getValue()
             : found->second;
}

/// A read in a branch would see what an earlier branch wrote, so it may move
/// only into the branch that writes its field.
static bool canMoveInto(Operation &op, Value condition, LayerOp layer) {
  auto read = dyn_cast<ReadOp>(op);
  return !read || llvm::all_of(layer.getOps<WriteOp>(), [&](WriteOp write) {
    return write.getField() != read.getField() ||
           write.getCondition() == condition;
  });
}

Branches::Branches(LayerOp layer) {
  for (Operation &op : llvm::reverse(*layer.getBody())) {
    if (Value condition = getCondition(&op)) {
      conditions[&op] = condition;
      continue;
    }
    SmallVector<Value> needs;
    for (OpOperand &use : op.getUses()) {
      bool decidesBranch = use.get() == getCondition(use.getOwner());
      needs.push_back(decidesBranch ? Value() : getConditionOf(use.getOwner()));
    }
    if (!needs.empty() && needs[0] && llvm::all_equal(needs) &&
        canMoveInto(op, needs[0], layer))
      conditions[&op] = needs[0];
  }
}

bool tile::oph::ordersByPlaquette(LayerOp layer) {
  return llvm::any_of(layer.getOps<WriteOp>(), [](WriteOp write) {
    return getAccessedField(write).isOnPlaquettes();
  });
}
