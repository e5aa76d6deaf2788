//===- SpellOutConversions.cpp - What PyTorch means by its casts ----------===//

#include "tile/Frontend/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/APSInt.h"

#include <cmath>

namespace tile::frontend {
#define GEN_PASS_DEF_SPELLOUTCONVERSIONSPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace mlir::arith;
using namespace tile;

/// JAX marks the modules that it exports. PyTorch marks nothing.
static bool isFromJax(func::FuncOp function) {
  return llvm::any_of(
      function->getParentOp()->getAttrs(), [](NamedAttribute attribute) {
        StringRef dialect = attribute.getName().strref().split('.').first;
        return dialect == "jax" || dialect == "mhlo";
      });
}

/// torch-mlir writes each of PyTorch's elementwise ops as one such body.
static bool isInBody(Operation *op) {
  return isa<linalg::GenericOp>(op->getParentOp());
}

/// The number that `value` is, also if it comes from a splat tensor.
static std::optional<APFloat> getNumber(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    if (auto op =
            dyn_cast<linalg::GenericOp>(argument.getOwner()->getParentOp());
        op && argument.getArgNumber() < op.getNumDpsInputs())
      value = op.getMatchingOpOperand(argument)->get();
  APFloat number(0.0);
  if (!matchPattern(value, m_ConstantFloat(&number)))
    return std::nullopt;
  return number;
}

static Value createReal(ImplicitLocOpBuilder &builder, Type type,
                        double number) {
  return ConstantOp::create(builder, builder.getFloatAttr(type, number));
}

//===----------------------------------------------------------------------===//
// Floats to integers
//===----------------------------------------------------------------------===//

/// The i64 that the float `value` was made from, or null.
static Value getInteger(ImplicitLocOpBuilder &builder, Value value) {
  Operation *cast = value.getDefiningOp();
  if (isa_and_present<SIToFPOp, UIToFPOp>(cast))
    return convertScalarToDtype(builder, builder.getLoc(), cast->getOperand(0),
                                builder.getI64Type(), isa<UIToFPOp>(cast));
  std::optional<APFloat> number = getNumber(value);
  llvm::APSInt whole(64, /*isUnsigned=*/false);
  bool isExact = false;
  if (!number || number->convertToInteger(whole, APFloat::rmTowardZero,
                                          &isExact) != APFloat::opOK)
    return {};
  return ConstantIntOp::create(builder, whole.getExtValue(), 64);
}

/// The i64 that `value` holds, if it is `a // b` as torch-mlir writes that: the
/// floor of a quotient in f64. A narrower one rounds, and keeps its meaning.
static Value getQuotient(ImplicitLocOpBuilder &builder, Value value) {
  auto floor = value.getDefiningOp<math::FloorOp>();
  if (!floor || !floor.getType().isF64())
    return {};
  auto division = floor.getOperand().getDefiningOp<DivFOp>();
  Value lhs = division ? getInteger(builder, division.getLhs()) : nullptr;
  Value rhs = lhs ? getInteger(builder, division.getRhs()) : nullptr;
  return rhs ? FloorDivSIOp::create(builder, lhs, rhs) : Value();
}

/// As on x86: an i32 or i64, which is the least of all if `x` does not fit.
static Value truncate(ImplicitLocOpBuilder &builder, Value x, unsigned width) {
  if (x.getType().getIntOrFloatBitWidth() < 32)
    x = ExtFOp::create(builder, builder.getF32Type(), x);
  Value end = createReal(builder, x.getType(), std::ldexp(1.0, width - 1));
  Value fits = CmpFOp::create(builder, CmpFPredicate::OLT, x, end);
  Value whole = FPToSIOp::create(builder, builder.getIntegerType(width), x);
  Value least = ConstantIntOp::create(builder, llvm::minIntN(width), width);
  return SelectOp::create(builder, fits, whole, least);
}

static LogicalResult spellOutTruncation(FPToSIOp op,
                                        PatternRewriter &rewriter) {
  if (!isInBody(op) || !op.getType().isInteger())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Value whole = getQuotient(builder, op.getIn());
  if (!whole)
    whole = truncate(builder, op.getIn(),
                     std::max(op.getType().getIntOrFloatBitWidth(), 32U));
  rewriter.replaceOp(op, convertScalarToDtype(builder, op.getLoc(), whole,
                                              op.getType(),
                                              /*isUnsignedCast=*/false));
  return success();
}

//===----------------------------------------------------------------------===//
// Between floats
//===----------------------------------------------------------------------===//

static double getLargest(Type type) {
  return APFloat::getLargest(cast<FloatType>(type).getFloatSemantics())
      .convertToDouble();
}

/// Rounding to float8_e4m3fn saturates. So does the largest f64, which exports
/// have for the largest number of a mask's type.
static LogicalResult saturate(TruncFOp op, PatternRewriter &rewriter) {
  if (!isInBody(op) || !op.getType().isFloat())
    return failure();
  Value x = op.getIn();
  std::optional<APFloat> number = getNumber(x);
  if (!isa<Float8E4M3FNType>(op.getType()) &&
      !(x.getType().isF64() && number && number->isLargest()))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  double largest = getLargest(op.getType());
  x = MinimumFOp::create(builder, x, createReal(builder, x.getType(), largest));
  x = MaximumFOp::create(builder, x,
                         createReal(builder, x.getType(), -largest));
  rewriter.modifyOpInPlace(op, [&] { op.getInMutable().assign(x); });
  return success();
}

/// The power of a float and an integer is taken in the float's type.
static LogicalResult narrowPower(TruncFOp op, PatternRewriter &rewriter) {
  auto power = op.getIn().getDefiningOp<math::PowFOp>();
  auto isConverted = [](Value operand) {
    return isa_and_present<ExtFOp, SIToFPOp, UIToFPOp>(operand.getDefiningOp());
  };
  if (!isInBody(op) || !power || !power.getType().isF64() ||
      !llvm::all_of(power.getOperands(), isConverted))
    return failure();
  SmallVector<Value, 2> operands;
  for (Value operand : power.getOperands()) {
    Operation *cast = operand.getDefiningOp();
    operands.push_back(convertScalarToDtype(rewriter, op.getLoc(),
                                            cast->getOperand(0), op.getType(),
                                            isa<UIToFPOp>(cast)));
  }
  rewriter.replaceOpWithNewOp<math::PowFOp>(op, operands[0], operands[1]);
  return success();
}

/// A Python number takes the type of the tensor that it is compared with.
static LogicalResult roundComparand(CmpFOp op, PatternRewriter &rewriter) {
  if (!isInBody(op) || !op.getLhs().getType().isF64())
    return failure();
  for (unsigned side : {0, 1}) {
    auto widening = op->getOperand(side).getDefiningOp<ExtFOp>();
    std::optional<APFloat> number = getNumber(op->getOperand(1 - side));
    if (!widening || !number)
      continue;
    ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
    Value rounded = createReal(builder, widening.getIn().getType(),
                               number->convertToDouble());
    rewriter.modifyOpInPlace(op, [&] {
      op->setOperand(side, widening.getIn());
      op->setOperand(1 - side, rounded);
    });
    return success();
  }
  return failure();
}

namespace {
struct SpellOutConversions
    : frontend::impl::SpellOutConversionsPassBase<SpellOutConversions> {
  void runOnOperation() override {
    if (isFromJax(getOperation()))
      return;
    RewritePatternSet patterns(&getContext());
    patterns.add(spellOutTruncation)
        .add(saturate)
        .add(narrowPower)
        .add(roundComparand);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
