//===- Builtins.cpp - The computations that move data ---------------------===//

#include "Builtins.h"

#include "ScalarFunction.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using builtins::Function;

using BodyBuilder = llvm::function_ref<SmallVector<Value, 2>(
    ImplicitLocOpBuilder &, ValueRange)>;

static Function createFunction(Location location, TypeRange arguments,
                               TypeRange results, BodyBuilder buildBody) {
  ImplicitLocOpBuilder builder(location, location.getContext());
  auto function = func::FuncOp::create(
      builder, "builtin", builder.getFunctionType(arguments, results));
  builder.setInsertionPointToStart(function.addEntryBlock());
  func::ReturnOp::create(builder, buildBody(builder, function.getArguments()));
  return function;
}

static Type getType(Location location, ScalarType type) {
  return mid::getElementType(location.getContext(), type);
}

Function builtins::createCopy(Location location, ScalarType type) {
  Type element = getType(location, type);
  return createFunction(location, element, element,
                        [](ImplicitLocOpBuilder &, ValueRange x) {
                          return SmallVector<Value, 2>(x);
                        });
}

Function builtins::createZero(Location location, ScalarType type) {
  Type element = getType(location, type);
  return createFunction(
      location, {}, element, [&](ImplicitLocOpBuilder &builder, ValueRange) {
        return SmallVector<Value, 2>{
            arith::ConstantOp::create(builder, builder.getZeroAttr(element))};
      });
}

/// Widens or narrows a float that is not infinite, unless it has `type`.
static Value convertFinite(ImplicitLocOpBuilder &builder, Value value,
                           Type type) {
  auto finite = arith::FastMathFlagsAttr::get(builder.getContext(),
                                              arith::FastMathFlags::ninf);
  if (value.getType() == type)
    return value;
  if (type.isF32())
    return arith::ExtFOp::create(builder, type, value, finite);
  return arith::TruncFOp::create(builder, type, value,
                                 /*roundingmode=*/nullptr, finite);
}

/// Makes the last argument an accumulator that starts from zero.
static Function startFromZero(Function function) {
  unsigned last = function->getNumArguments() - 1;
  function->setArgAttr(last, kInitialAttrName,
                       Builder(function->getContext())
                           .getZeroAttr(function->getArgument(last).getType()));
  return function;
}

/// seed, x -> the terms and then the seed, combined by `OpT` in the type
/// `wide`.
template <typename OpT>
static Function createReduction(Location location, Type element, Type wide) {
  auto buildBody = [&](ImplicitLocOpBuilder &builder, ValueRange arguments) {
    auto add = [&](Value sum, Value term) -> Value {
      return OpT::create(builder, sum, convertFinite(builder, term, wide));
    };
    Value next = add(arguments[2], arguments[1]);
    Value result = add(next, arguments[0]);
    return SmallVector<Value, 2>{convertFinite(builder, result, element), next};
  };
  return startFromZero(createFunction(location, {element, element, wide},
                                      {element, wide}, buildBody));
}

Function builtins::createSum(Location location, ScalarType type) {
  assert(type != ScalarType::F8 && "FP8 has no sum without a scale");
  Type element = getType(location, type);
  if (isFloat(type))
    return createReduction<arith::AddFOp>(location, element,
                                          getType(location, ScalarType::F32));
  return createReduction<arith::AddIOp>(location, element, element);
}

Function builtins::createDot(Location location, ScalarType type,
                             ScalarType sumType) {
  Type element = getType(location, type), sum = getType(location, sumType),
       wide = getType(location, ScalarType::F32);
  auto buildBody = [&](ImplicitLocOpBuilder &builder, ValueRange arguments) {
    Value lhs = convertFinite(builder, arguments[0], wide);
    Value rhs = convertFinite(builder, arguments[1], wide);
    Value next = arith::AddFOp::create(
        builder, arguments[2], arith::MulFOp::create(builder, lhs, rhs));
    return SmallVector<Value, 2>{convertFinite(builder, next, sum), next};
  };
  return startFromZero(createFunction(location, {element, element, wide},
                                      {sum, wide}, buildBody));
}

Function builtins::createMerge(Location location, ScalarType type) {
  Type element = getType(location, type);
  return createReduction<arith::OrIOp>(location, element, element);
}

Function builtins::createQuantize(Location location, int fp8Scale) {
  Type narrow = getType(location, ScalarType::F8);
  return createFunction(
      location, getType(location, ScalarType::F16), narrow,
      [&](ImplicitLocOpBuilder &builder, ValueRange x) {
        Value scale = arith::ConstantOp::create(
            builder, builder.getF32FloatAttr(std::ldexp(1.0F, fp8Scale)));
        return SmallVector<Value, 2>{arith::ScalingTruncFOp::create(
            builder, TypeRange(narrow), ValueRange{x.front(), scale})};
      });
}
