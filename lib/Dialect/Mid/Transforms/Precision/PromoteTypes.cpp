//===- PromoteTypes.cpp - Computes in F32 what the card lacks -------------===//
//
// Ops change their types in place. Those that say what a type's values are,
// such as constants, roundings and bitcasts, keep it, and the ops that read
// them convert.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/Mid/Transforms/Promotion.h"

#include "Doubles.h"
#include "Roundings.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/Transforms/Notes.h"
#include "tile/Support/IR/Types.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

#include <cfloat>
#include <cmath>

namespace tile::mid {
#define GEN_PASS_DEF_PROMOTETYPESPASS
#include "tile/Dialect/Mid/Transforms/Promotion.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Converts a tensor, or a scalar of a body.
static Value convert(OpBuilder &builder, Location location, Value value,
                     Type element) {
  if (isa<RankedTensorType>(value.getType()))
    return FlatBuilder(builder, location).convert(value, element);
  if (value.getType() == element)
    return value;
  if (getWiderType(value.getType(), element) == element)
    return builder.createOrFold<arith::ExtFOp>(location, element, value);
  if (value.getType().getIntOrFloatBitWidth() ==
      element.getIntOrFloatBitWidth())
    value = convert(builder, location, value, builder.getF32Type());
  return builder.createOrFold<arith::TruncFOp>(location, element, value);
}

namespace {
class Promoter {
public:
  Promoter(func::FuncOp function, bool demotesF64)
      : function(function), builder(function), demotesF64(demotesF64) {}

  LogicalResult run();
  /// The element types in which some op no longer computes.
  ArrayRef<Type> getPromotedTypes() const { return promoted.getArrayRef(); }

private:
  bool isPromoted(Type type) const;
  FloatAttr promote(FloatAttr number, Location location);
  Value promote(Value value);
  Value restore(Value value, Type element, Location location);
  void retype(Value value);
  void retypeAndRound(Value value);
  void replaceCast(Operation *cast);
  void visit(Operation *op, TypeRange declared);

  func::FuncOp function;
  IRRewriter builder;
  bool demotesF64, hasOverflowed = false;
  /// The F32 form of each value that has kept its type.
  DenseMap<Value, Value> converted;
  SetVector<Type> promoted;
  DenseSet<Operation *> rounded;
};
} // namespace

bool Promoter::isPromoted(Type type) const {
  Type element = getElementTypeOrSelf(type);
  return element.isF64()
             ? demotesF64
             : element.isFloat() && !element.isF16() && !element.isF32();
}

FloatAttr Promoter::promote(FloatAttr number, Location location) {
  double value = number.getValueAsDouble();
  // The largest f64 stands for the largest number there is, as in a mask.
  if (std::abs(value) == DBL_MAX)
    value = std::copysign(FLT_MAX, value);
  auto single = FloatAttr::get(builder.getF32Type(), value);
  if (single.getValue().isInfinity() && std::isfinite(value)) {
    emitError(location) << number << " overflows F32, in which it is computed";
    hasOverflowed = true;
  }
  return single;
}

Value Promoter::promote(Value value) {
  if (!isPromoted(value.getType()))
    return value;
  Value &single = converted[value];
  if (single)
    return single;
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(value);
  APFloat number(0.0);
  if (!matchPattern(value, m_ConstantFloat(&number))) {
    single = convert(builder, value.getLoc(), value, builder.getF32Type());
    if (auto rounding = single.getDefiningOp<arith::TruncFOp>();
        rounding && rounding.getIn() == value)
      rounding.setFastmath(arith::FastMathFlags::contract);
    return single;
  }
  TypedAttr constant = promote(
      FloatAttr::get(getElementTypeOrSelf(value), number), value.getLoc());
  return single =
             isa<RankedTensorType>(value.getType())
                 ? FlatBuilder(builder, value.getLoc())
                       .splat(constant, getShapeOf(value))
                 : arith::ConstantOp::create(builder, value.getLoc(), constant);
}

/// `value` in its declared type. What was only rearranged keeps its very bits.
Value Promoter::restore(Value value, Type element, Location location) {
  if (isa<RankedTensorType>(value.getType()))
    if (Elements elements(value); elements.getType() == element)
      return FlatBuilder(builder, location).get(elements, getShapeOf(value));
  return convert(builder, location, value, element);
}

void Promoter::retype(Value value) {
  if (!isPromoted(value.getType()))
    return;
  promoted.insert(getElementTypeOrSelf(value));
  value.setType(withElements(value.getType(), builder.getF32Type()));
}

/// Its readers see a rounding to the type that `value` had.
void Promoter::retypeAndRound(Value value) {
  Type declared = value.getType();
  retype(value);
  builder.setInsertionPointAfterValue(value);
  auto rounding =
      arith::TruncFOp::create(builder, value.getLoc(), declared, value);
  value.replaceAllUsesExcept(rounding, rounding);
}

/// Whether `cast` must round, although F32 stands for its result. `contract`
/// marks a rounding that the model did not ask for.
static bool isExplicitRounding(Operation *cast) {
  if (getElementTypeOrSelf(cast->getResult(0)).isF64())
    return false;
  auto rounding = dyn_cast<arith::TruncFOp>(cast);
  if (!rounding)
    return !isa<arith::ExtFOp>(cast);
  return !arith::bitEnumContainsAll(
      rounding.getFastmath().value_or(arith::FastMathFlags::none),
      arith::FastMathFlags::contract);
}

void Promoter::replaceCast(Operation *cast) {
  Type element = getElementTypeOrSelf(cast->getResult(0));
  if (isPromoted(element) && !isExplicitRounding(cast)) {
    promoted.insert(element);
    element = builder.getF32Type();
  }
  Value source = promote(cast->getOperand(0));
  builder.replaceOp(cast, convert(builder, cast->getLoc(), source, element));
}

/// Whether the types of `op` are fixed from outside, or are its very meaning.
static bool keepsTypes(Operation *op) {
  return isa<arith::ConstantOp, arith::BitcastOp, ConstantOp, StackOp,
             StateAccess, func::ReturnOp>(op) ||
         (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && isExplicitRounding(op));
}

void Promoter::visit(Operation *op, TypeRange declared) {
  builder.setInsertionPoint(op);
  if (isa<arith::ExtFOp, arith::TruncFOp, CastOp>(op))
    return replaceCast(op);
  bool keeps = keepsTypes(op);
  for (auto [operand, type] : llvm::zip_equal(op->getOpOperands(), declared))
    if (isPromoted(type))
      operand.set(keeps ? restore(operand.get(), getElementTypeOrSelf(type),
                                  op->getLoc())
                        : promote(operand.get()));
  if (keeps)
    return;

  for (Type type : declared)
    if (isPromoted(type))
      promoted.insert(getElementTypeOrSelf(type));
  if (rounded.contains(op))
    retypeAndRound(op->getResult(0));
  for (Value result : op->getResults())
    retype(result);
  for (Region &region : op->getRegions())
    for (Value argument : region.getArguments())
      retype(argument);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    reduce.setInitialAttr(cast<ArrayAttr>(
        reduce.getInitial().replace([&](FloatAttr start) -> Attribute {
          return isPromoted(start.getType()) ? promote(start, op->getLoc())
                                             : start;
        })));
}

LogicalResult Promoter::run() {
  rounded = chooseRoundings(function);
  DenseSet<Operation *> exact;
  if (demotesF64)
    exact = findIntegerArithmetic(function);
  // By the time that an op is reached, its operands may have changed type.
  SmallVector<std::pair<Operation *, SmallVector<Type, 2>>> ops;
  auto isAffected = [&](Type type) { return isPromoted(type); };
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!exact.contains(op) &&
        (op->getNumRegions() != 0 ||
         llvm::any_of(op->getOperandTypes(), isAffected) ||
         llvm::any_of(op->getResultTypes(), isAffected)))
      ops.emplace_back(op, SmallVector<Type, 2>(op->getOperandTypes()));
  });
  for (auto &[op, declared] : ops)
    visit(op, declared);
  return failure(hasOverflowed);
}

namespace {
struct PromoteTypes : mid::impl::PromoteTypesPassBase<PromoteTypes> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (auto function : module.getOps<func::FuncOp>()) {
      if (!isEntry(function))
        continue;
      Promoter promoter(function, demoteF64);
      if (failed(promoter.run()) || failed(legalizeDoubles(function)))
        signalPassFailure();
      for (Type type : promoter.getPromotedTypes())
        addNote(module, llvm::formatv("{0} is computed in F32", type));
    }
  }
};
} // namespace
