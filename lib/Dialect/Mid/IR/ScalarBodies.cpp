//===- ScalarBodies.cpp - Bodies of maps and reduces, for kernels ---------===//

#include "tile/Dialect/Mid/IR/ScalarBodies.h"

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

std::optional<ScalarOp> mid::getScalarOp(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect != "arith" && dialect != "math")
    return std::nullopt;
  std::string mnemonic = op->getName().stripDialect().str();
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    mnemonic += "_" + stringifyEnum(compare.getPredicate()).str();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    mnemonic += "_" + stringifyEnum(compare.getPredicate()).str();
  return symbolizeScalarOp(mnemonic);
}

Value mid::createScalarOp(OpBuilder &builder, Location location, ScalarOp op,
                          Type type, ValueRange operands) {
  auto [name, predicate] = stringifyScalarOp(op).split('_');
  if (name == "cmpf")
    return arith::CmpFOp::create(builder, location,
                                 *arith::symbolizeCmpFPredicate(predicate),
                                 operands[0], operands[1]);
  if (name == "cmpi")
    return arith::CmpIOp::create(builder, location,
                                 *arith::symbolizeCmpIPredicate(predicate),
                                 operands[0], operands[1]);
  StringAttr full = builder.getStringAttr("arith." + name);
  if (!RegisteredOperationName::lookup(full, builder.getContext()))
    full = builder.getStringAttr("math." + name);
  return builder.create(location, full, operands, type)->getResult(0);
}

static ScalarValue translateConstant(ScalarBody &body, TypedAttr value) {
  ScalarType type = *getScalarType(value.getType());
  if (auto real = dyn_cast<FloatAttr>(value))
    return body.constantFloat(type, real.getValueAsDouble());
  return body.constantInt(type,
                          cast<IntegerAttr>(value).getValue().getSExtValue());
}

void mid::translateBody(Operation *op, ScalarBody &body,
                        llvm::function_ref<ScalarValue(int)> load,
                        llvm::function_ref<ScalarValue(int)> index) {
  Block &block = op->getRegion(0).front();
  DenseMap<Value, ScalarValue> values;
  auto lookUp = [&](ValueRange range) {
    return llvm::map_to_vector(range, [&](Value v) { return values.at(v); });
  };
  auto translate = [&](Operation &inner) {
    if (auto constant = dyn_cast<arith::ConstantOp>(inner))
      return translateConstant(body, constant.getValue());
    if (auto position = dyn_cast<IndexOp>(inner)) {
      ScalarValue value = index(position.getDim());
      return body.getType(value) == ScalarType::I64
                 ? value
                 : body.apply(ScalarOp::ExtSI, ScalarType::I64, value);
    }
    return body.apply(*getScalarOp(&inner),
                      *getScalarType(inner.getResult(0).getType()),
                      lookUp(inner.getOperands()));
  };

  for (unsigned operand = 0; operand < op->getNumOperands(); ++operand)
    values[block.getArgument(operand)] = load(operand);
  ValueRange accumulators =
      block.getArguments().drop_front(op->getNumOperands());
  if (auto reduce = dyn_cast<ReduceOp>(op))
    for (auto [argument, initial] :
         llvm::zip(accumulators, reduce.getInitial()))
      values[argument] =
          body.accumulator(translateConstant(body, cast<TypedAttr>(initial)));
  for (Operation &inner : block.without_terminator())
    values[inner.getResult(0)] = translate(inner);

  SmallVector<ScalarValue> yielded = lookUp(block.back().getOperands());
  for (auto [accumulator, next] : llvm::zip(lookUp(accumulators), yielded))
    body.update(accumulator, next);
  body.result = yielded.front();
}
