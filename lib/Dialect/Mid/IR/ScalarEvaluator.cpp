//===- ScalarEvaluator.cpp - Runs scalar bodies while compiling -----------===//

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

struct ScalarEvaluator::Step {
  ScalarOperation operation;
  SmallVector<const ScalarLanes *, 3> operands;
  Lanes *result;
};

std::string mid::getScalarName(Operation *op) {
  std::string name = op->getName().getStringRef().str();
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return name + " " + stringifyEnum(comparison.getPredicate()).str();
  if (auto comparison = dyn_cast<arith::CmpFOp>(op))
    return name + " " + stringifyEnum(comparison.getPredicate()).str();
  return name;
}

bool mid::isScalarArithmetic(Operation *op) {
  if (isa<arith::CmpFOp>(op))
    return ScalarOperation::isKnown(getScalarName(op));
  return isa<arith::ConstantOp, arith::CmpIOp>(op) ||
         ScalarOperation::isKnown(op->getName().getStringRef());
}

void Lanes::fill(Attribute number) {
  auto real = dyn_cast<FloatAttr>(number);
  if (!real)
    llvm::fill(ints, cast<IntegerAttr>(number).getValue().getSExtValue());
  else if (real.getType().isF64())
    llvm::fill(doubles, real.getValueAsDouble());
  else
    llvm::fill(floats, float(real.getValueAsDouble()));
}

static LaneType getLaneType(Type type) {
  if (type.isFloat())
    return getScalarType(type).value_or(ScalarType::F32);
  return LaneType(type.isInteger() ? type.getIntOrFloatBitWidth() : 64);
}

ScalarEvaluator::ScalarEvaluator(Block &block) {
  for (Operation &op : block) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      (*this)[constant].fill(constant.getValue());
    if (op.getNumOperands() == 0 || !isScalarArithmetic(&op))
      continue;
    Step &step = steps.emplace_back(*ScalarOperation::get(
        getScalarName(&op),
        llvm::map_to_vector<3>(op.getOperandTypes(), getLaneType),
        getLaneType(op.getResult(0).getType())));
    for (Value operand : op.getOperands())
      step.operands.push_back(&(*this)[operand]);
    step.result = &(*this)[op.getResult(0)];
  }
}

ScalarEvaluator::~ScalarEvaluator() = default;

Lanes &ScalarEvaluator::operator[](Value value) {
  Lanes *&known = lanes[value];
  if (!known)
    known = &storage.emplace_back();
  return *known;
}

void ScalarEvaluator::run(int count) {
  for (const Step &step : steps)
    step.operation.run(step.operands, *step.result, count);
}
