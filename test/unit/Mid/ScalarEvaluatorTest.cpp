//===- ScalarEvaluatorTest.cpp - Scalar arithmetic while compiling --------===//

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <gmock/gmock.h>

#include <cmath>

using namespace mlir;
using namespace tile;
using testing::ElementsAre;

namespace {

template <typename T>
T &getFirst(mid::Lanes &lanes) {
  if constexpr (std::is_same_v<T, float>)
    return lanes.floats[0];
  else if constexpr (std::is_same_v<T, double>)
    return lanes.doubles[0];
  else
    return lanes.ints[0];
}

/// Applies one op to each pair of `values`, or to each first of a pair. `types`
/// follows the op's colon.
template <typename Out, typename In>
std::vector<Out> applyToPairs(StringRef name, int arity, StringRef types,
                              const std::vector<In> &values) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context
      .loadDialect<arith::ArithDialect, func::FuncDialect, math::MathDialect>();
  bool isMath = context.isOperationRegistered(("math." + name).str());
  auto module = parseSourceString<ModuleOp>(
      llvm::formatv(
          "func.func @f(%x: {0}, %y: {0}) {{ %z = {1}.{2} {3} : {4} return }",
          types.split(' ').first, isMath ? "math" : "arith", name,
          arity == 1 ? "%x" : "%x, %y", types)
          .str(),
      &context);
  Block &block = cast<func::FuncOp>(module->getBody()->front()).front();
  mid::ScalarEvaluator lanes(block);
  std::vector<Out> results;
  for (In x : values)
    for (In y : values) {
      getFirst<In>(lanes[block.getArgument(0)]) = x;
      getFirst<In>(lanes[block.getArgument(1)]) = y;
      lanes.run(1);
      results.push_back(getFirst<Out>(lanes[block.front().getResult(0)]));
    }
  return results;
}

template <typename Int>
void testIntegerOps(StringRef type) {
  namespace ap = llvm::APIntOps;
  using Limits = std::numeric_limits<Int>;
  constexpr int kWidth = 8 * sizeof(Int);
  std::vector<int64_t> values = {
      0, 1, -1, 2, 7, -7, 9, 64, -100, 100, Limits::min(), Limits::max()};
#define OP(mnemonic, arity, expression)                                        \
  {                                                                            \
    mnemonic, arity,                                                           \
        [](const APInt &a, const APInt &b) -> APInt { return expression; }     \
  }
#define DIVISION(mnemonic, expression)                                         \
  OP(mnemonic, 2, b == 0 ? b : (expression))
#define COMPARISON(predicate)                                                  \
  OP("cmpi " #predicate ",", 2, APInt(1, a.predicate(b)))
  const std::tuple<StringRef, int, APInt (*)(const APInt &, const APInt &)>
      ops[] = {
          OP("addi", 2, a + b),
          OP("subi", 2, a - b),
          OP("muli", 2, a * b),
          OP("andi", 2, a & b),
          OP("ori", 2, a | b),
          OP("xori", 2, a ^ b),
          OP("shli", 2, a.shl(b)),
          OP("shrsi", 2, a.ashr(b)),
          OP("shrui", 2, a.lshr(b)),
          OP("minsi", 2, ap::smin(a, b)),
          OP("maxsi", 2, ap::smax(a, b)),
          OP("minui", 2, ap::umin(a, b)),
          OP("maxui", 2, ap::umax(a, b)),
          OP("absi", 1, a.abs()),
          OP("ctlz", 1, APInt(kWidth, a.countl_zero())),
          OP("cttz", 1, APInt(kWidth, a.countr_zero())),
          OP("ctpop", 1, APInt(kWidth, a.popcount())),
          DIVISION("divsi", a.sdiv(b)),
          DIVISION("divui", a.udiv(b)),
          DIVISION("remsi", a.srem(b)),
          DIVISION("remui", a.urem(b)),
          DIVISION("ceildivsi", ap::RoundingSDiv(a, b, APInt::Rounding::UP)),
          DIVISION("ceildivui", ap::RoundingUDiv(a, b, APInt::Rounding::UP)),
          DIVISION("floordivsi", ap::RoundingSDiv(a, b, APInt::Rounding::DOWN)),
          COMPARISON(eq),
          COMPARISON(ne),
          COMPARISON(slt),
          COMPARISON(sle),
          COMPARISON(sgt),
          COMPARISON(sge),
          COMPARISON(ult),
          COMPARISON(ule),
          COMPARISON(ugt),
          COMPARISON(uge)};
#undef COMPARISON
#undef DIVISION
#undef OP
  for (auto [mnemonic, arity, reference] : ops) {
    std::vector<int64_t> expected;
    for (Int a : values)
      for (Int b : values)
        expected.push_back(
            reference(APInt(kWidth, a, true), APInt(kWidth, b, true))
                .getSExtValue());
    EXPECT_EQ(applyToPairs<int64_t>(mnemonic, arity, type, values), expected)
        << mnemonic.str();
  }
}

TEST(ScalarEvaluator, IntegersAgreeWithAPInt) {
  testIntegerOps<int8_t>("i8");
  testIntegerOps<int64_t>("i64");
  EXPECT_THAT(
      applyToPairs<int64_t>("ipowi", 2, "i32", std::vector<int64_t>{3, -1}),
      ElementsAre(27, 0, -1, -1));
}

const std::vector<float> kFloats = {0,     -0.0F, 0.3F,     -2.5F,    1.5F,
                                    1e30F, NAN,   INFINITY, -INFINITY};

TEST(ScalarEvaluator, FloatsAgreeWithDoubles) {
#define UNARY(mnemonic, function)                                              \
  {                                                                            \
    mnemonic, 1, [](double x, double) -> double { return function(x); }        \
  }
#define SAME(name) UNARY(#name, std::name)
#define BINARY(mnemonic, expression)                                           \
  {                                                                            \
    mnemonic, 2, [](double x, double y) -> double { return expression; }       \
  }
#define APFLOAT(mnemonic, function)                                            \
  BINARY(mnemonic,                                                             \
         llvm::function(llvm::APFloat(x), llvm::APFloat(y)).convertToDouble())
  const std::tuple<StringRef, int, double (*)(double, double)> ops[] = {
      BINARY("addf", x + y),
      BINARY("subf", x - y),
      BINARY("mulf", x * y),
      BINARY("divf", x / y),
      BINARY("remf", std::fmod(x, y)),
      BINARY("powf", std::pow(x, y)),
      BINARY("atan2", std::atan2(x, y)),
      BINARY("copysign", std::copysign(x, y)),
      APFLOAT("minimumf", minimum),
      APFLOAT("maximumf", maximum),
      APFLOAT("minnumf", minnum),
      APFLOAT("maxnumf", maxnum),
      UNARY("negf", -),
      UNARY("absf", std::abs),
      UNARY("rsqrt", 1 / std::sqrt),
      UNARY("roundeven", std::rint),
      SAME(floor),
      SAME(ceil),
      SAME(round),
      SAME(trunc),
      SAME(exp),
      SAME(exp2),
      SAME(expm1),
      SAME(log),
      SAME(log2),
      SAME(log10),
      SAME(log1p),
      SAME(sqrt),
      SAME(cbrt),
      SAME(sin),
      SAME(cos),
      SAME(tan),
      SAME(asin),
      SAME(acos),
      SAME(atan),
      SAME(sinh),
      SAME(cosh),
      SAME(tanh),
      SAME(asinh),
      SAME(acosh),
      SAME(atanh),
      SAME(erf),
      SAME(erfc)};
#undef APFLOAT
#undef BINARY
#undef SAME
#undef UNARY
  for (auto [mnemonic, arity, reference] : ops) {
    std::vector<float> expected;
    for (float x : kFloats)
      for (float y : kFloats)
        expected.push_back(reference(x, y));
    EXPECT_THAT(applyToPairs<float>(mnemonic, arity, "f32", kFloats),
                testing::Pointwise(testing::NanSensitiveFloatEq(), expected))
        << mnemonic.str();
  }
}

TEST(ScalarEvaluator, FloatPredicatesFollowLLVMsEncoding) {
  // Bits 0 to 3 of a predicate's number stand for =, >, < and unordered.
  StringRef predicates[] = {"oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                            "uno", "ueq", "ugt", "uge", "ult", "ule", "une"};
  for (auto [position, predicate] : llvm::enumerate(predicates)) {
    std::vector<int64_t> expected;
    for (float x : kFloats)
      for (float y : kFloats)
        expected.push_back(-int((position + 1) >> (x == y  ? 0
                                                   : x > y ? 1
                                                   : x < y ? 2
                                                           : 3) &
                                1));
    EXPECT_EQ(applyToPairs<int64_t>("cmpf " + predicate.str() + ",", 2, "f32",
                                    kFloats),
              expected)
        << predicate.str();
  }
}

TEST(ScalarEvaluator, ConvertsWithoutTrapping) {
  auto toInteger = [](StringRef op, StringRef types, auto value) {
    return applyToPairs<int64_t>(op, 1, types, std::vector{value})[0];
  };
  auto toFloat = [](StringRef op, StringRef types, auto value) {
    return applyToPairs<float>(op, 1, types, std::vector{value})[0];
  };
  EXPECT_EQ(toInteger("fptosi", "f32 to i8", -2.9F), -2);
  EXPECT_EQ(toInteger("fptosi", "f32 to i64", 1e30F), INT64_MAX);
  EXPECT_EQ(toInteger("fptosi", "f32 to i32", NAN), 0);
  EXPECT_EQ(toInteger("fptoui", "f32 to i8", 200.5F), 200 - 256);
  EXPECT_EQ(toInteger("extui", "i8 to i32", int64_t{-1}), 255);
  EXPECT_EQ(toInteger("trunci", "i32 to i1", int64_t{6}), 0);
  EXPECT_EQ(toInteger("bitcast", "f32 to i32", -2.0F), -0x40000000);
  EXPECT_EQ(toFloat("uitofp", "i1 to f32", int64_t{-1}), 1);
  EXPECT_EQ(toFloat("sitofp", "i32 to f16", int64_t{-2049}), -2048);
  EXPECT_EQ(toFloat("truncf", "f32 to f16", 1e9F), INFINITY);
  EXPECT_EQ(toFloat("bitcast", "i16 to f16", int64_t{0x3E00}), 1.5);

  EXPECT_EQ(toInteger("fptosi", "f64 to i64", 0x1p40 + 1), (1LL << 40) + 1);
  EXPECT_EQ(toInteger("bitcast", "f64 to i64", 2.0), 1LL << 62);
  EXPECT_EQ(toFloat("truncf", "f64 to bf16", 1 + 0x1p-8 + 0x1p-40), 1 + 0x1p-7);
  EXPECT_EQ(toFloat("truncf", "f32 to f8E5M2", 1.4F), 1.5);
  EXPECT_TRUE(std::isnan(toFloat("truncf", "f32 to f8E4M3FNUZ", 250.0F)));
}

TEST(ScalarEvaluator, ComputesF64InF64) {
  EXPECT_THAT(applyToPairs<double>("addf", 2, "f64", std::vector{1e9, 0.1}),
              ElementsAre(2e9, 1e9 + 0.1, 1e9 + 0.1, 0.2));
  EXPECT_THAT(applyToPairs<int64_t>("cmpf olt,", 2, "f64",
                                    std::vector{1.0, 1 + 0x1p-50}),
              ElementsAre(0, -1, 0, 0));
}

} // namespace
