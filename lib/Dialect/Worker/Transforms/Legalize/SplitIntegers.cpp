//===- SplitIntegers.cpp - Every integer in 32-bit words ------------------===//
//
// The bits of a word above an i8 or i16 are junk until it is extended. The
// halves of an i64 are separate values, so one that is not used, or is
// constant, costs nothing. Upstream's emulation keeps them in a vector of one
// more dimension, and needs a high multiply.
//
//===----------------------------------------------------------------------===//

#include "Ranges.h"
#include "Stages.h"
#include "Term.h"

#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

/// One word, or the low and the high.
using Words = SmallVector<Term, 2>;

static bool isSplit(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isInteger(8) || element.isInteger(16) || element.isInteger(64);
}

static unsigned countWords(Type type) {
  return getElementTypeOrSelf(type).isInteger(64) ? 2 : 1;
}

static Type getWordType(Type type) {
  Type word = IntegerType::get(type.getContext(), 32);
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(word) : word;
}

/// Appends a value's words, by the ops that a store would use.
static void appendWords(ImplicitLocOpBuilder &builder, Value value,
                        SmallVectorImpl<Value> &words) {
  if (!isa<IntegerType>(getElementTypeOrSelf(value)))
    return words.push_back(value);
  Term x(builder, value);
  words.push_back(x.low());
  if (x.getWidth() == 64)
    words.push_back(x.high());
}

/// Takes a value from the front of `words`, by the ops that a load would use.
static Value takeValue(ImplicitLocOpBuilder &builder, Type type,
                       ValueRange &words) {
  ValueRange taken = words.take_front(countWords(type));
  words = words.drop_front(taken.size());
  Term low(builder, taken.front());
  if (taken.front().getType() == type)
    return low;
  return taken.size() == 2 ? join(low, {builder, taken.back()})
                           : low.resize(getWidth(type));
}

/// Has a loop or a `when` carry words in place of other integers, i1 included.
template <typename Op>
static void carryWords(Op op) {
  if (llvm::none_of(op.getResultTypes(), [](Type type) {
        return isSplit(type) || getElementTypeOrSelf(type).isInteger(1);
      }))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto split = [&](ValueRange values) {
    SmallVector<Value> words;
    for (Value value : values)
      appendWords(builder, value, words);
    return words;
  };
  auto joinAll = [&](ValueRange words) {
    SmallVector<Value> values;
    for (Type type : op.getResultTypes())
      values.push_back(takeValue(builder, type, words));
    return values;
  };

  IRRewriter rewriter(op.getContext());
  auto carrier =
      Op::create(builder, op.getTrips().getValue(), split(op.getInits()));
  SmallVector<Value> results = joinAll(carrier.getResults());
  Block *body = carrier.getBody();
  builder.setInsertionPointToStart(body);
  rewriter.mergeBlocks(op.getBody(), body, joinAll(body->getArguments()));
  auto yield = cast<YieldOp>(body->getTerminator());
  builder.setInsertionPoint(yield);
  yield.getValuesMutable().assign(split(yield.getValues()));
  rewriter.replaceOp(op, results);
}

static Words splitConstant(ImplicitLocOpBuilder &builder, ConstantOp op) {
  Words words;
  Type word = builder.getI32Type();
  for (unsigned i = 0; i < countWords(op.getType()); ++i) {
    auto extract = [&](const APInt &x) {
      return x.lshr(32 * i).zextOrTrunc(32);
    };
    TypedAttr part;
    if (auto lanes = dyn_cast<DenseIntElementsAttr>(op.getValue()))
      part = lanes.mapValues(word, extract);
    else
      part = IntegerAttr::get(
          word, extract(cast<IntegerAttr>(op.getValue()).getValue()));
    words.emplace_back(builder, ConstantOp::create(builder, part));
  }
  return words;
}

/// Repeats an op for each word. A select's condition serves both.
static Words repeat(ImplicitLocOpBuilder &builder, Operation *op,
                    ArrayRef<Words> operands) {
  Type type = op->getResult(0).getType();
  Words words;
  for (unsigned i = 0; i < countWords(type); ++i) {
    auto parts = llvm::map_to_vector(operands, [&](const Words &x) -> Value {
      return i == 0 ? x.front() : x.back();
    });
    words.emplace_back(builder,
                       cloneWith(builder, op, parts, getWordType(type)));
  }
  return words;
}

static Words extend(Operation *op, Term x) {
  bool isSigned = isa<ExtSIOp>(op);
  unsigned width = getWidth(op->getOperand(0).getType());
  if (width == 1)
    x = isSigned ? 0 - x.resize(32) : x.resize(32);
  else if (isSigned)
    x = shiftSigned(x << (32 - width), 32 - width);
  else
    x = x & llvm::maxUIntN(width);
  if (countWords(op->getResult(0).getType()) == 1)
    return {x};
  return {x, isSigned ? shiftSigned(x, 31) : x.like(0)};
}

static Words add(const Words &x, const Words &y) {
  Term low = x[0] + y[0];
  Term carry = isBelow(low, y[0]).resize(32);
  return {low, x[1] + y[1] + carry};
}

static Words subtract(const Words &x, const Words &y) {
  Term borrow = isBelow(x[0], y[0]).resize(32);
  return {x[0] - y[0], x[1] - y[1] - borrow};
}

/// The high word of an unsigned product, from products of 16 bits.
static Term multiplyHigh(Term x, Term y) {
  Term x0 = x & 0xFFFF, y0 = y & 0xFFFF, x1 = x >> 16, y1 = y >> 16;
  Term first = (x0 * y0 >> 16) + x1 * y0;
  Term second = (first & 0xFFFF) + x0 * y1;
  return (first >> 16) + (second >> 16) + x1 * y1;
}

static Words multiply(const Words &x, const Words &y) {
  return {x[0] * y[0], multiplyHigh(x[0], y[0]) + x[0] * y[1] + x[1] * y[0]};
}

static Words choose(Term condition, const Words &x, const Words &y) {
  return {select(condition, x[0], y[0]), select(condition, x[1], y[1])};
}

static Words shift(Operation *op, const Words &x, Term count) {
  Term crosses = (count & 32) != 0;
  count = count & 31;
  if (isa<ShLIOp>(op)) {
    Term low = x[0] << count;
    return choose(crosses, {0, low}, {low, shiftPair(x[1], x[0], count)});
  }
  bool isSigned = isa<ShRSIOp>(op);
  Term high = isSigned ? shiftSigned(x[1], count) : x[1] >> count;
  Term low = (x[0] >> count) | (x[1] << 1 << (31 - count));
  return choose(crosses, {high, isSigned ? shiftSigned(x[1], 31) : 0},
                {low, high});
}

static bool hasShortOperands(Operation *op) {
  return llvm::all_of(op->getOperands(),
                      [](Value x) { return countSignedBits(x) <= 32; });
}

/// Compares the operands of `op`, whose words are `x` and `y`.
static Term compareWide(Operation *op, CmpIPredicate predicate, const Words &x,
                        const Words &y) {
  using enum CmpIPredicate;
  if (hasShortOperands(op))
    return compare(predicate, x[0], y[0]);
  if (predicate == eq || predicate == ne)
    return compare(predicate, (x[0] ^ y[0]) | (x[1] ^ y[1]), 0);
  CmpIPredicate ofLow = predicate == slt   ? ult
                        : predicate == sle ? ule
                        : predicate == sgt ? ugt
                        : predicate == sge ? uge
                                           : predicate;
  return select(x[1] == y[1], compare(ofLow, x[0], y[0]),
                compare(predicate, x[1], y[1]));
}

static Words getMagnitude(Operation *op, const Words &x) {
  if (hasShortOperands(op))
    return {magnitude(x[0]), x[1].like(0)};
  Term sign = shiftSigned(x[1], 31);
  return subtract({x[0] ^ sign, x[1] ^ sign}, {sign, sign});
}

/// The words of an op's result, or none if the op is unknown.
static Words splitResult(ImplicitLocOpBuilder &builder, Operation *op,
                         ArrayRef<Words> operands) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return splitConstant(builder, constant);
  Type type = op->getResult(0).getType();
  if (isa<AndIOp, OrIOp, XOrIOp, SelectOp, vector::BroadcastOp,
          vector::ExtractOp, vector::ExtractStridedSliceOp,
          vector::FromElementsOp>(op) ||
      (isa<AddIOp, SubIOp, MulIOp>(op) && countWords(type) == 1))
    return repeat(builder, op, operands);

  const Words &x = operands.front(), &y = operands.back();
  return llvm::TypeSwitch<Operation *, Words>(op)
      .Case<ExtSIOp, ExtUIOp>([&](auto) { return extend(op, x[0]); })
      .Case([&](TruncIOp) {
        return Words{getWidth(type) == 1 ? (x[0] & 1) != 0 : x[0]};
      })
      .Case([&](AddIOp) { return add(x, y); })
      .Case([&](SubIOp) { return subtract(x, y); })
      .Case([&](MulIOp) { return multiply(x, y); })
      .Case<ShLIOp, ShRUIOp, ShRSIOp>([&](auto) { return shift(op, x, y[0]); })
      .Case([&](math::AbsIOp) { return getMagnitude(op, x); })
      .Case([&](CmpIOp comparison) {
        return Words{compareWide(op, comparison.getPredicate(), x, y)};
      })
      .Case([&](MinSIOp) {
        return choose(compareWide(op, CmpIPredicate::slt, x, y), x, y);
      })
      .Case([&](MaxSIOp) {
        return choose(compareWide(op, CmpIPredicate::slt, x, y), y, x);
      })
      .Default([](auto) { return Words(); });
}

namespace {
struct SplitIntoWords : ConversionPattern {
  SplitIntoWords(const TypeConverter &converter, MLIRContext *context)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), /*benefit=*/1,
                          context) {}

  using ConversionPattern::matchAndRewrite;
  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> converted,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
    auto operands = llvm::map_to_vector(converted, [&](ValueRange words) {
      return llvm::map_to_vector<2>(words,
                                    [&](Value x) { return Term(builder, x); });
    });
    Words words = splitResult(builder, op, operands);
    if (words.empty())
      return failure();

    // Index arithmetic seldom needs its high word to be worked out.
    Value result = op->getResult(0);
    if (words.size() == 2 && countUnsignedBits(result) <= 32)
      words[1] = words[0].like(0);
    else if (words.size() == 2 && countSignedBits(result) <= 32)
      words[1] = shiftSigned(words[0], 31);
    rewriter.replaceOpWithMultiple(op, {llvm::to_vector_of<Value>(words)});
    return success();
  }
};

/// Ops that stay, such as a bitcast of F16, get their own types back.
struct WordConverter : TypeConverter {
  WordConverter() {
    addConversion([](Type type, SmallVectorImpl<Type> &words) {
      words.append(countWords(type), isSplit(type) ? getWordType(type) : type);
      return success();
    });
    addSourceMaterialization(
        [](OpBuilder &at, Type type, ValueRange words, Location location) {
          ImplicitLocOpBuilder builder(location, at);
          return takeValue(builder, type, words);
        });
    addTargetMaterialization(
        [](OpBuilder &at, TypeRange, ValueRange values, Location location) {
          ImplicitLocOpBuilder builder(location, at);
          SmallVector<Value> words;
          appendWords(builder, values.front(), words);
          return words;
        });
  }
};
} // namespace

static bool isLegal(Operation *op) {
  if (isa<BitcastOp>(op))
    return true;
  return !isa<ExtSIOp, TruncIOp>(op) &&
         llvm::none_of(op->getOperandTypes(), isSplit) &&
         llvm::none_of(op->getResultTypes(), isSplit);
}

LogicalResult splitIntegers(Operation *root) {
  root->walk([](Operation *op) {
    llvm::TypeSwitch<Operation *>(op).Case<LoopOp, WhenOp>(
        [](auto control) { carryWords(control); });
  });

  MLIRContext *context = root->getContext();
  ConversionTarget target(*context);
  target.addDynamicallyLegalDialect<ArithDialect, math::MathDialect,
                                    vector::VectorDialect>(isLegal);
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  WordConverter converter;
  RewritePatternSet patterns(context);
  patterns.add<SplitIntoWords>(converter, context);
  return applyPartialConversion(root, target, std::move(patterns));
}

} // namespace tile::worker::legalize
