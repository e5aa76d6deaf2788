//===- FromRecipe.cpp - The ops of a recipe -------------------------------===//

#include "tile/Dialect/Mid/Transforms/Recipes.h"

#include "tile/Dialect/Mid/IR/MidFlatOps.h"
#include "tile/Frontend/Numbers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using Kind = RecipeStep::Kind;

ElementsAttr mid::getElementsAttr(RankedTensorType type,
                                  ArrayRef<uint8_t> bytes) {
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, SmallVector<bool>(bytes.begin(), bytes.end()));
  return DenseElementsAttr::getFromRawBuffer(
      type, {reinterpret_cast<const char *>(bytes.data()), bytes.size()});
}

static SmallVector<Value> pick(ArrayRef<Value> values,
                               ArrayRef<uint32_t> numbers) {
  return llvm::map_to_vector(numbers,
                             [&](uint32_t number) { return values[number]; });
}

static TypedAttr getNumber(MLIRContext *context, const ScalarStep &constant) {
  Type type = getElementType(context, constant.type);
  APInt bits(type.getIntOrFloatBitWidth(), constant.number);
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}

static Value createScalar(ImplicitLocOpBuilder &builder, const ScalarStep &step,
                          ArrayRef<Value> operands) {
  MLIRContext *context = builder.getContext();
  auto [name, predicate] = StringRef(step.op).split(' ');
  if (name == ScalarStep::kConstant)
    return arith::ConstantOp::create(builder, getNumber(context, step));
  if (name == ScalarStep::kIndex)
    return IndexOp::create(builder, step.number);
  if (name == arith::CmpIOp::getOperationName())
    return arith::CmpIOp::create(builder,
                                 *arith::symbolizeCmpIPredicate(predicate),
                                 operands[0], operands[1]);
  if (name == arith::CmpFOp::getOperationName())
    return arith::CmpFOp::create(builder,
                                 *arith::symbolizeCmpFPredicate(predicate),
                                 operands[0], operands[1]);
  return builder
      .create(OperationState(builder.getLoc(), name, operands,
                             getElementType(context, step.type)))
      ->getResult(0);
}

static Operation *createBody(ImplicitLocOpBuilder &builder,
                             const RecipeStep &step, Type type,
                             ValueRange inputs) {
  const ElementBody &body = step.body;
  SmallVector<Type> arguments = llvm::map_to_vector(
      inputs, [](Value input) { return getElementTypeOrSelf(input); });
  SmallVector<Attribute> initial;
  for (const ScalarStep &constant : body.initial) {
    TypedAttr number = getNumber(builder.getContext(), constant);
    initial.push_back(number);
    arguments.push_back(number.getType());
  }
  Operation *op = initial.empty()
                      ? MapOp::create(builder, type, inputs).getOperation()
                      : ReduceOp::create(builder, type, inputs, body.extents,
                                         builder.getArrayAttr(initial));
  if (!step.text.empty())
    op->setAttr(kOverflowAttrName, builder.getStringAttr(step.text));

  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(
      &op->getRegion(0), {}, arguments,
      SmallVector<Location>(arguments.size(), builder.getLoc()));
  SmallVector<Value> values(block->getArguments());
  for (const ScalarStep &scalar : body.steps)
    values.push_back(
        createScalar(builder, scalar, pick(values, scalar.operands)));
  YieldOp::create(builder, pick(values, body.results));
  return op;
}

static Operation *createSource(ImplicitLocOpBuilder &builder,
                               const RecipeStep &step, Type type) {
  Operation *op =
      step.position
          ? ArgumentOp::create(builder, type, *step.position, step.text)
                .getOperation()
          : ConstantOp::create(builder, type, step.text, ElementsAttr());
  if (step.numberKind != NumberKind::Plain)
    op->setAttr(frontend::kNumbersAttrName,
                builder.getStringAttr(stringifyNumberKind(step.numberKind)));
  if (step.indexBound)
    op->setAttr(MidDialect::IndexBoundAttrHelper::getNameStr(),
                builder.getI64IntegerAttr(*step.indexBound));
  return op;
}

static Operation *createStep(ImplicitLocOpBuilder &builder,
                             const RecipeStep &step, ValueRange operands) {
  auto type = RankedTensorType::get(
      step.shape, getElementType(builder.getContext(), step.type));
  switch (step.kind) {
  case Kind::Source:
    return createSource(builder, step, type);
  case Kind::Constant:
    return ConstantOp::create(builder, type, step.text,
                              getElementsAttr(type, step.data));
  case Kind::Iota:
    return IotaOp::create(builder, type, step.iota);
  case Kind::View:
    return ViewOp::create(builder, operands[0], step.view);
  case Kind::Body:
    return createBody(builder, step, type, operands);
  case Kind::Contract:
    return ContractOp::create(builder, type, operands[0], operands[1]);
  case Kind::Gather:
    return GatherOp::create(builder, type, operands[0], operands[1]);
  case Kind::Assert:
    return AssertOp::create(builder, operands[0], step.text);
  case Kind::Provide:
    return ProvideOp::create(builder, step.text, operands[0]);
  }
  llvm_unreachable("unknown kind of step");
}

void mid::createRecipeOp(ImplicitLocOpBuilder &builder, const Recipe &recipe) {
  builder.getContext()->loadDialect<MidDialect>();
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(RecipeOp::create(builder).getBody());
  SmallVector<Value> values;
  for (const RecipeStep &step : recipe) {
    Operation *op = createStep(builder, step, pick(values, step.operands));
    values.push_back(step.givesTensor() ? op->getResult(0) : Value());
  }
}

void mid::createPassesOp(ImplicitLocOpBuilder &builder,
                         const BatchPasses &passes) {
  if (passes == BatchPasses())
    return;
  builder.getContext()->loadDialect<MidDialect>();
  PassesOp::create(builder, passes.part, passes.whole, passes.arguments,
                   passes.results);
}
