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

/// seed, x -> the terms and then the seed, combined by `OpT` in the type
/// `wide`.
template <typename OpT>
static Function createReduction(Location location, Type element, Type wide) {
  auto buildBody = [&](ImplicitLocOpBuilder &builder, ValueRange arguments) {
    auto finite = arith::FastMathFlagsAttr::get(builder.getContext(),
                                                arith::FastMathFlags::ninf);
    auto add = [&](Value sum, Value term) -> Value {
      if (element != wide)
        term = arith::ExtFOp::create(builder, wide, term, finite);
      return OpT::create(builder, sum, term);
    };
    Value next = add(arguments[2], arguments[1]);
    Value result = add(next, arguments[0]);
    if (element != wide)
      result = arith::TruncFOp::create(builder, element, result,
                                       /*roundingmode=*/nullptr, finite);
    return SmallVector<Value, 2>{result, next};
  };
  Function function = createFunction(location, {element, element, wide},
                                     {element, wide}, buildBody);
  function->setArgAttr(2, kInitialAttrName,
                       Builder(location.getContext()).getZeroAttr(wide));
  return function;
}

Function builtins::createSum(Location location, ScalarType type) {
  assert(type != ScalarType::F8 && "FP8 has no sum without a scale");
  Type element = getType(location, type);
  if (isFloat(type))
    return createReduction<arith::AddFOp>(location, element,
                                          getType(location, ScalarType::F32));
  return createReduction<arith::AddIOp>(location, element, element);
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
