//===- EmulateFloats.cpp - Holds f64, bf16 and FP8 in integers ------------===//
//
// Each op is replaced by integer ops between bitcasts. The next op looks
// through the bitcast, so in the end none of these floats is used.
//
//===----------------------------------------------------------------------===//

#include "SoftFloat.h"
#include "Stages.h"

#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Dialect/Worker/Transforms/Legalize.h"
#include "tile/Support/IR/Types.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

bool isEmulated(Type type) {
  return isa<Float64Type, BFloat16Type, Float8E4M3FNType, Float8E4M3FNUZType,
             Float8E4M3B11FNUZType, Float8E5M2Type, Float8E5M2FNUZType>(
      getElementTypeOrSelf(type));
}

static FloatFormat getFormat(Type type) {
  return FloatFormat(
      cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics());
}

static Type getBitsType(Type type) {
  return withElements(type,
                      IntegerType::get(type.getContext(), getWidth(type)));
}

static Value bitcast(ImplicitLocOpBuilder &builder, Value value, Type type) {
  while (auto earlier = value.getDefiningOp<BitcastOp>())
    value = earlier.getIn();
  return value.getType() == type ? value
                                 : builder.createOrFold<BitcastOp>(type, value);
}

static Value toBits(ImplicitLocOpBuilder &builder, Value value) {
  return bitcast(builder, value, getBitsType(value.getType()));
}

/// The bits of a float, as SoftFloat.h takes them.
static Term toWord(ImplicitLocOpBuilder &builder, Value value) {
  Term bits(builder, toBits(builder, value));
  return bits.resize(std::max(bits.getWidth(), 32U));
}

static Value fromWord(Term word, Type type) {
  return bitcast(word.getBuilder(), word.resize(getWidth(type)), type);
}

static Value convert(ImplicitLocOpBuilder &builder, Value value, Type type) {
  return fromWord(getFormat(type).convertFrom(getFormat(value.getType()),
                                              toWord(builder, value)),
                  type);
}

/// Leaves the last rounding to F32's own op, whose overflow a kernel can check.
static Value truncateDoubleToHalf(ImplicitLocOpBuilder &builder, Value value) {
  constexpr uint64_t kDropped = (uint64_t{1} << 29) - 1;
  FloatFormat format = getFormat(value.getType());
  Term bits = toWord(builder, value), size = format.getMagnitude(bits);
  // A finite number must stay finite in F32.
  auto tooLarge = std::bit_cast<uint64_t>(0x1p17);
  size = select((size > tooLarge) & (size < format.beyond), tooLarge, size);
  // Rounding to odd leaves the next rounding as it would be.
  size = (size | ((size & kDropped) + kDropped)) & ~kDropped;
  Term single =
      FloatFormat(APFloat::IEEEsingle())
          .convertFrom(format, format.withSign(size, format.isNegative(bits)));
  return single.bitcast().toFloat<TruncFOp>(16);
}

/// Has a loop or a `when` carry bits.
template <typename Op>
static void carryBits(Op op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto yield = cast<YieldOp>(op.getBody()->getTerminator());
  for (auto [initial, argument, next, result] :
       llvm::zip(op.getInitsMutable(), op.getBody()->getArguments(),
                 yield.getValuesMutable(), op.getResults())) {
    Type type = result.getType();
    if (!isEmulated(type))
      continue;
    for (OpOperand *operand : {&initial, &next}) {
      builder.setInsertionPoint(operand->getOwner());
      operand->set(
          BitcastOp::create(builder, getBitsType(type), operand->get()));
    }
    for (Value bits : {Value(argument), Value(result)}) {
      builder.setInsertionPointAfterValue(bits);
      bits.setType(getBitsType(type));
      auto restored = BitcastOp::create(builder, type, bits);
      bits.replaceAllUsesExcept(restored, restored);
    }
  }
}

/// Whether `value` is the hardware's own FP8, which float registers hold.
static bool isInFloatRegisters(Value value) {
  return isa<Float8E4M3FNUZType>(getElementTypeOrSelf(value)) &&
         !isa_and_present<BitcastOp, ConstantOp>(value.getDefiningOp());
}

/// Repeats on bits an op that only moves or chooses lanes.
static Value moveBits(ImplicitLocOpBuilder &builder, Operation *op) {
  if (llvm::any_of(op->getOperands(), isInFloatRegisters))
    return {};
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return toBits(builder, operand);
  });
  Type type = op->getResult(0).getType();
  return bitcast(builder, cloneWith(builder, op, operands, getBitsType(type)),
                 type);
}

/// F32 has over twice the digits of bf16 and FP8, so rounding twice is no harm.
static Value computeInSingle(ImplicitLocOpBuilder &builder, Operation *op) {
  Type type = op->getResult(0).getType();
  Type single = withElements(type, builder.getF32Type());
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return convert(builder, operand, single);
  });
  if (!isEmulated(type))
    return cloneWith(builder, op, operands, type);
  return convert(builder, cloneWith(builder, op, operands, single), type);
}

/// What stands for the result of `op`, or null to leave it as it is.
static Value emulate(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value first = op->getOperands().front(), last = op->getOperands().back();
  Type type = op->getResult(0).getType();
  if (isa<SelectOp, vector::BroadcastOp, vector::ExtractOp,
          vector::ExtractStridedSliceOp, vector::FromElementsOp>(op))
    return moveBits(builder, op);
  if (!isLegalizable(op))
    return {};
  if (isa<BitcastOp>(op))
    return bitcast(builder, first, type);
  if (isa<TruncFOp>(op) && getElementTypeOrSelf(type).isF16() &&
      getElementTypeOrSelf(first).isF64())
    return truncateDoubleToHalf(builder, first);
  if (isa<ExtFOp, TruncFOp>(op))
    return convert(builder, first, type);
  if (isa<SIToFPOp, UIToFPOp>(op))
    return fromWord(
        getFormat(type).convertFromInteger({builder, first}, isa<SIToFPOp>(op)),
        type);
  if (!getElementTypeOrSelf(first).isF64())
    return computeInSingle(builder, op);
  Term x = toWord(builder, first), y = toWord(builder, last);
  return fromWord(computeDouble(op, x, y), type);
}

void emulateFloats(Operation *root) {
  root->walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op).Case<LoopOp, WhenOp>(
        [](auto control) { carryBits(control); });
  });
  root->walk([](Operation *op) {
    if (op->getNumOperands() == 0 || op->getNumResults() != 1 ||
        !(isEmulated(op->getOperand(0).getType()) ||
          isEmulated(op->getResult(0).getType())))
      return;
    if (Value replacement = emulate(op)) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
    }
  });
}

} // namespace tile::worker::legalize
