//===- EraseSignedness.cpp - Makes every integer type signless ------------===//
//
// No op of arith takes an integer with a sign, so such values are only moved
// and cast. Their types can thus change in place.
//
//===----------------------------------------------------------------------===//

#include "tile/Frontend/Numbers.h"
#include "tile/Frontend/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace tile::frontend {
#define GEN_PASS_DEF_ERASESIGNEDNESSPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;

static bool hasSignedness(Type type) {
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  return integer && !integer.isSignless();
}

static Type getSignless(Type type) {
  return hasSignedness(type) ? frontend::getTypeOfScalars(type) : type;
}

/// Of the ops that frontends leave with unsigned operands, only this one reads
/// them as numbers. An index that 32 bits cannot hold is out of range anyway.
static void widenScatterIndices(Operation *op) {
  constexpr unsigned kIndexBits = 32;
  if (op->getName().getStringRef() != "stablehlo.scatter" ||
      op->getNumOperands() <= op->getNumResults())
    return;
  OpOperand &indices = op->getOpOperand(op->getNumResults());
  auto type = dyn_cast<RankedTensorType>(indices.get().getType());
  if (!type || !type.getElementType().isUnsignedInteger() ||
      type.getElementTypeBitWidth() >= kIndexBits)
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto bits = UnrealizedConversionCastOp::create(builder, getSignless(type),
                                                 indices.get());
  indices.set(arith::ExtUIOp::create(
      builder, type.clone(builder.getIntegerType(kIndexBits)),
      bits.getResult(0)));
}

static void rewriteSignature(func::FuncOp function) {
  auto name = StringAttr::get(function.getContext(),
                              stringifyNumberKind(NumberKind::Unsigned));
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes()))
    if (frontend::getNumberKind(type) == NumberKind::Unsigned)
      function.setArgAttr(number, frontend::kNumbersAttrName, name);
  for (auto [number, type] : llvm::enumerate(function.getResultTypes()))
    if (frontend::getNumberKind(type) == NumberKind::Unsigned)
      function.setResultAttr(number, frontend::kNumbersAttrName, name);
  function.setType(FunctionType::get(
      function.getContext(),
      llvm::map_to_vector(function.getArgumentTypes(), getSignless),
      llvm::map_to_vector(function.getResultTypes(), getSignless)));
}

static void rewriteTypes(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && hasSignedness(constant.getType())) {
    auto value = dyn_cast<ElementsAttr>(constant.getValue());
    ElementsAttr scalars = value ? frontend::getScalars(value) : nullptr;
    if (!scalars)
      return;
    constant.setValueAttr(scalars);
  }
  for (Value result : op->getResults())
    result.setType(getSignless(result.getType()));
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (BlockArgument argument : block.getArguments())
        argument.setType(getSignless(argument.getType()));
}

namespace {
struct EraseSignedness
    : frontend::impl::EraseSignednessPassBase<EraseSignedness> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    function.walk(widenScatterIndices);
    rewriteSignature(function);
    function.walk(rewriteTypes);
    function.walk([](UnrealizedConversionCastOp cast) {
      if (cast.getInputs().getTypes() != cast.getResultTypes())
        return;
      cast.replaceAllUsesWith(cast.getInputs());
      cast.erase();
    });
  }
};
} // namespace
