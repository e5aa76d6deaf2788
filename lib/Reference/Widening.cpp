//===- Widening.cpp - Turns narrow floats into F32 ------------------------===//
//
// LLVM has no FP8, so roundings and bitcasts are written out as arithmetic, in
// the same way for every narrow type.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/PatternMatch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;

static bool isNarrow(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32;
}

static APFloat widen(const APFloat &value) {
  return APFloat(value.convertToFloat());
}

namespace {
/// Computes with the values of a narrow float type, which it holds in f64.
class NarrowFloat : ImplicitLocOpBuilder {
public:
  NarrowFloat(Operation *op, Type type)
      : ImplicitLocOpBuilder(op->getLoc(), op),
        format(cast<FloatType>(type).getFloatSemantics()),
        width(type.getIntOrFloatBitWidth()),
        fractionBits(APFloat::semanticsPrecision(format) - 1),
        leastExponent(APFloat::semanticsMinExponent(format)) {}

  /// The nearest value to an integer or a float.
  Value round(Value x, bool isUnsigned = false);
  /// The bits of a value that is rounded already.
  Value encode(Value x);
  Value decode(Value bits);

  Value convert(Value x, Type type, bool isUnsigned = false) {
    return convertScalarToDtype(*this, getLoc(), x, type, isUnsigned);
  }

private:
  Value real(double number) {
    return ConstantOp::create(*this, getF64FloatAttr(number));
  }
  Value integer(uint64_t number) {
    return ConstantIntOp::create(*this, number, 64);
  }
  Value bitsOf(const APFloat &number) {
    return integer(number.bitcastToAPInt().getZExtValue());
  }
  /// Times 2 to this power, a value has the same fields as an f64.
  int getScale() const { return -1022 - leastExponent; }

  const llvm::fltSemantics &format;
  int width, fractionBits, leastExponent;
};
} // namespace

Value NarrowFloat::round(Value x, bool isUnsigned) {
  x = convert(x, getF64Type(), isUnsigned);
  Value exponent =
      AndIOp::create(*this, BitcastOp::create(*this, getI64Type(), x),
                     bitsOf(APFloat(double{INFINITY})));
  Value binade = MaximumFOp::create(
      *this, BitcastOp::create(*this, getF64Type(), exponent),
      real(std::ldexp(1, leastExponent)));
  Value unit =
      MulFOp::create(*this, binade, real(std::ldexp(1, -fractionBits)));
  Value nearest = MulFOp::create(
      *this, math::RoundEvenOp::create(*this, DivFOp::create(*this, x, unit)),
      unit);
  if (!APFloat::getZero(format, /*Negative=*/true).isNegative())
    nearest = AddFOp::create(*this, nearest, real(0));

  Value fits = CmpFOp::create(
      *this, CmpFPredicate::OLE, math::AbsFOp::create(*this, nearest),
      real(APFloat::getLargest(format).convertToDouble()));
  Value beyond = MulFOp::create(
      *this, x, real(APFloat::semanticsHasInf(format) ? INFINITY : NAN));
  return SelectOp::create(*this, fits, nearest, beyond);
}

Value NarrowFloat::encode(Value x) {
  Value scaled = BitcastOp::create(
      *this, getI64Type(),
      MulFOp::create(*this, x, real(std::ldexp(1, getScale()))));
  // An infinity's exponent, all ones, stays so when it is cut short.
  Value magnitude = AndIOp::create(
      *this, ShRUIOp::create(*this, scaled, integer(52 - fractionBits)),
      integer(llvm::maxUIntN(width - 1)));
  Value sign = ShLIOp::create(
      *this, ShRUIOp::create(*this, scaled, integer(63)), integer(width - 1));
  Value bits = SelectOp::create(
      *this, CmpFOp::create(*this, CmpFPredicate::UNO, x, x),
      bitsOf(APFloat::getQNaN(format)), OrIOp::create(*this, sign, magnitude));
  return convert(bits, getIntegerType(width));
}

Value NarrowFloat::decode(Value bits) {
  bits = convert(bits, getI64Type(), /*isUnsigned=*/true);
  Value magnitude =
      AndIOp::create(*this, bits, integer(llvm::maxUIntN(width - 1)));
  Value sign = ShLIOp::create(
      *this, ShRUIOp::create(*this, bits, integer(width - 1)), integer(63));
  Value scaled = OrIOp::create(
      *this, sign,
      ShLIOp::create(*this, magnitude, integer(52 - fractionBits)));
  Value x =
      MulFOp::create(*this, BitcastOp::create(*this, getF64Type(), scaled),
                     real(std::ldexp(1, -getScale())));
  // Read as numbers, the codes of infinities and most NaNs overflow.
  Value isNaN = APFloat::semanticsHasInf(format)
                    ? CmpIOp::create(*this, CmpIPredicate::ugt, magnitude,
                                     bitsOf(APFloat::getInf(format)))
                    : CmpIOp::create(*this, CmpIPredicate::eq, bits,
                                     bitsOf(APFloat::getQNaN(format)));
  return SelectOp::create(*this, isNaN, real(NAN), round(x));
}

/// Gives a widened conversion from `from` to `to` its meaning back.
static Value restoreConversion(Operation *op, Type from, Type to) {
  Value x = op->getOperand(0);
  Type type = op->getResult(0).getType();
  if (isa<BitcastOp>(op) && isNarrow(from)) {
    NarrowFloat source(op, from);
    x = source.encode(source.round(x));
  }
  if (!isNarrow(to))
    return x.getType() == type ? x : op->getResult(0);
  NarrowFloat target(op, to);
  return target.convert(isa<BitcastOp>(op) ? target.decode(x)
                                           : target.round(x, isa<UIToFPOp>(op)),
                        type);
}

/// Whether this is bf16 or FP8. F16 is left more exact than the card.
static bool isCoarse(Type type) { return isNarrow(type) && !type.isF16(); }

/// Whether `value` is a coarse number of an elementwise op. The steps of a
/// reduction stay exact.
static bool isRounded(Value value) {
  auto op = value.getParentRegion()->getParentOfType<linalg::LinalgOp>();
  return op && op.getNumReductionLoops() == 0 && isCoarse(value.getType());
}

/// Has each reduction read its coarse inputs through an elementwise op, which
/// rounds what an earlier reduction left.
static void roundReducedInputs(ModuleOp module) {
  module.walk([](linalg::LinalgOp op) {
    if (op.getNumReductionLoops() == 0)
      return;
    OpBuilder builder(op);
    for (OpOperand *input : op.getDpsInputOperands()) {
      Value tensor = input->get();
      auto type = dyn_cast<RankedTensorType>(tensor.getType());
      if (type && isCoarse(type.getElementType()))
        input->set(linalg::CopyOp::create(builder, op.getLoc(), tensor, tensor)
                       .getResult(0));
    }
  });
}

/// Has elementwise arithmetic read and give values of its own type, as the
/// frontends' does. Only conversions would keep that once types are widened.
static void spellOutRoundings(ModuleOp module) {
  auto round = [](Value value) {
    if (!isRounded(value) || value.use_empty())
      return;
    ImplicitLocOpBuilder builder(value.getLoc(), value.getContext());
    builder.setInsertionPointAfterValue(value);
    auto wide = ExtFOp::create(builder, builder.getF32Type(), value);
    value.replaceAllUsesExcept(TruncFOp::create(builder, value.getType(), wide),
                               wide);
  };
  SmallVector<Value> values;
  module.walk([&](Block *block) {
    llvm::append_range(values, block->getArguments());
    for (Operation &op : *block)
      if (!isa<ConstantOp, CastOpInterface>(op))
        llvm::append_range(values, op.getResults());
  });
  llvm::for_each(values, round);
}

void tile::reference::widenFloats(ModuleOp module) {
  roundReducedInputs(module);
  spellOutRoundings(module);
  SmallVector<std::tuple<Operation *, Type, Type>> conversions;
  module.walk([&](Operation *op) {
    if (isa<BitcastOp, ExtFOp, TruncFOp, SIToFPOp, UIToFPOp>(op))
      conversions.emplace_back(op, op->getOperand(0).getType(),
                               op->getResult(0).getType());
  });

  Type f32 = Float32Type::get(module.getContext());
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [&](FloatType type) -> Type { return isNarrow(type) ? f32 : type; });
  replacer.addReplacement([&](FloatAttr attr) -> Attribute {
    return isNarrow(attr.getType())
               ? FloatAttr::get(f32, widen(attr.getValue()))
               : attr;
  });
  replacer.addReplacement([&](DenseFPElementsAttr attr) -> Attribute {
    if (!isNarrow(attr.getElementType()))
      return attr;
    return attr.mapValues(f32, [](const APFloat &value) {
      return widen(value).bitcastToAPInt();
    });
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);

  IRRewriter rewriter(module.getContext());
  for (auto [op, from, to] : conversions)
    if (Value restored = restoreConversion(op, from, to);
        restored != op->getResult(0))
      rewriter.replaceOp(op, restored);
}
