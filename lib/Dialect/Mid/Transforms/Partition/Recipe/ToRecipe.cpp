//===- ToRecipe.cpp - A recipe as plain structs ---------------------------===//

#include "tile/Dialect/Mid/Transforms/Recipes.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Frontend/Numbers.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using Kind = RecipeStep::Kind;

std::vector<uint8_t> mid::getBytes(ElementsAttr value) {
  size_t elementBytes = getByteSize(*getScalarType(value.getElementType()));
  std::vector<uint8_t> data;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    if (AsmResourceBlob *blob = resource.getRawHandle().getBlob())
      data.assign(blob->getData().begin(), blob->getData().end());
  } else if (value.getElementType().isInteger(1)) {
    llvm::append_range(data, cast<DenseElementsAttr>(value).getValues<bool>());
  } else {
    ArrayRef<char> raw = cast<DenseElementsAttr>(value).getRawData();
    data.assign(raw.begin(), raw.end());
  }
  if (data.size() == elementBytes * value.getNumElements() &&
      data.size() > elementBytes &&
      std::equal(data.begin() + elementBytes, data.end(), data.begin()))
    return {data.begin(), data.begin() + elementBytes};
  return data;
}

static ScalarType getTypeOf(Value value) {
  return *getScalarType(getElementTypeOrSelf(value));
}

static ScalarStep getConstant(TypedAttr number) {
  auto real = dyn_cast<FloatAttr>(number);
  APInt bits = real ? real.getValue().bitcastToAPInt()
                    : cast<IntegerAttr>(number).getValue();
  return {.op = ScalarStep::kConstant.str(),
          .type = *getScalarType(number.getType()),
          .number = bits.getZExtValue()};
}

ElementBody mid::getElementBody(Operation *op) {
  ElementBody body;
  if (isElementwise(op)) {
    body.steps = {{getScalarName(op), getTypeOf(op->getResult(0)),
                   llvm::to_vector<3>(llvm::seq(op->getNumOperands()))}};
    body.results = {op->getNumOperands()};
    return body;
  }
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    body.extents.assign(reduce.getExtents());
    for (TypedAttr initial : reduce.getInitial().getAsRange<TypedAttr>())
      body.initial.push_back(getConstant(initial));
  }
  Block &block = op->getRegion(0).front();
  DenseMap<Value, uint32_t> numbers;
  for (Value argument : block.getArguments())
    numbers.try_emplace(argument, numbers.size());
  for (Operation &scalar : block.without_terminator()) {
    auto constant = dyn_cast<arith::ConstantOp>(scalar);
    ScalarStep &step = body.steps.emplace_back(
        constant ? getConstant(constant.getValue())
                 : ScalarStep{getScalarName(&scalar),
                              getTypeOf(scalar.getResult(0))});
    if (auto index = dyn_cast<IndexOp>(scalar))
      step.number = index.getDim();
    for (Value operand : scalar.getOperands())
      step.operands.push_back(numbers.at(operand));
    numbers.try_emplace(scalar.getResult(0), numbers.size());
  }
  for (Value result : block.back().getOperands())
    body.results.push_back(numbers.at(result));
  return body;
}

static void describeSource(Operation *op, RecipeStep &step) {
  step.kind = Kind::Source;
  if (auto numbers = op->getAttrOfType<StringAttr>(frontend::kNumbersAttrName))
    step.numberKind = symbolizeNumberKind(numbers).value_or(NumberKind::Plain);
  if (auto bound = op->getAttrOfType<IntegerAttr>(
          MidDialect::IndexBoundAttrHelper::getNameStr()))
    step.indexBound = bound.getValue().getSExtValue();
}

static void describeConstant(Operation *op, ElementsAttr value,
                             RecipeStep &step) {
  step.kind = Kind::Constant;
  if (value)
    step.data = getBytes(value);
  if (step.data.empty())
    describeSource(op, step);
}

/// Sets all but the step's type and operands.
static void describe(Operation *op, RecipeStep &step) {
  if (auto name = op->getAttrOfType<StringAttr>("name"))
    step.text = name.str();
  TypeSwitch<Operation *>(op)
      .Case([&](ArgumentOp argument) {
        describeSource(op, step);
        step.position = argument.getPosition();
      })
      .Case<ConstantOp, arith::ConstantOp>([&](auto constant) {
        describeConstant(
            op, cast_if_present<ElementsAttr>(constant.getValueAttr()), step);
      })
      .Case([&](IotaOp iota) {
        step.kind = Kind::Iota;
        step.iota = iota.getValues();
      })
      .Case([&](ViewOp view) {
        step.kind = Kind::View;
        step.view = view.getView().getValue();
      })
      .Case([&](ContractOp) { step.kind = Kind::Contract; })
      .Case([&](GatherOp) { step.kind = Kind::Gather; })
      .Case([&](AssertOp assertion) {
        step.kind = Kind::Assert;
        step.text = assertion.getMessage();
      })
      .Case([&](ProvideOp) { step.kind = Kind::Provide; })
      .Default([&](Operation *) {
        step.kind = Kind::Body;
        step.body = getElementBody(op);
        if (auto message = op->getAttrOfType<StringAttr>(kOverflowAttrName))
          step.text = message.str();
      });
}

Recipe mid::getRecipe(RecipeOp op) {
  Recipe recipe;
  DenseMap<Operation *, uint32_t> numbers;
  for (Operation &own : *op.getBody()) {
    numbers[&own] = recipe.size();
    RecipeStep &step = recipe.emplace_back();
    Value tensor = own.getNumResults() ? own.getResult(0) : own.getOperand(0);
    step.type = getTypeOf(tensor);
    step.shape.assign(getShapeOf(tensor));
    for (Value operand : own.getOperands())
      step.operands.push_back(numbers.at(operand.getDefiningOp()));
    describe(&own, step);
  }
  return recipe;
}

BatchPasses mid::getBatchPasses(ModuleOp module) {
  PassesOp op = findPasses(module);
  if (!op)
    return {};
  return {op.getWhole(), op.getPart(), op.getArgumentDims().vec(),
          op.getResultDims().vec()};
}
