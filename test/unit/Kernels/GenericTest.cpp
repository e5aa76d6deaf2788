//===- GenericTest.cpp - The generic kernel and its scalar body -----------===//

#include "TestTile.h"

#include "tile/Target/GenericKernel.h"

#include "llvm/ADT/APFloat.h"

#include <gmock/gmock.h>

#include <cmath>

using namespace tile;
using enum ScalarType;
using llvm::APInt;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

/// Applies one op to each pair of `values`, or to each first of a pair.
template <typename Out, typename In>
std::vector<Out> applyToPairs(StringRef mnemonic, int arity, ScalarType from,
                              ScalarType to, const std::vector<In> &values) {
  int64_t count = values.size();
  GenericKernel generic{
      {count, count}, {}, {{to, {count, 1}}, {from, {1, 0}}, {from, {0, 1}}}};
  ScalarBody &body = generic.body;
  ScalarValue loads[] = {body.load(from, 1), body.load(from, 2)};
  body.result = body.apply(symbolizeScalarOp(mnemonic).value(), to,
                           ArrayRef(loads).take_front(arity));
  TestTile tile(Kernel::generic(generic));
  tile.write(1, values);
  tile.write(2, values);
  tile.run();
  return tile.read<Out>(0);
}

template <typename Int>
void testIntegerOps(ScalarType type) {
  namespace ap = llvm::APIntOps;
  using Limits = std::numeric_limits<Int>;
  constexpr int kWidth = 8 * sizeof(Int);
  std::vector<Int> values = {
      0, 1, -1, 2, 7, -7, 9, 64, -100, 100, Limits::min(), Limits::max()};
#define OP(mnemonic, arity, expression)                                        \
  {                                                                            \
    mnemonic, arity,                                                           \
        [](const APInt &a, const APInt &b) -> APInt { return expression; }     \
  }
#define DIVISION(mnemonic, expression)                                         \
  OP(mnemonic, 2, b == 0 ? b : (expression))
#define COMPARISON(predicate)                                                  \
  OP("cmpi_" #predicate, 2, APInt(1, a.predicate(b)))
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
    std::vector<Int> actual, expected;
    if (mnemonic.starts_with("cmpi"))
      llvm::append_range(actual,
                         applyToPairs<uint8_t>(mnemonic, 2, type, I1, values));
    else
      actual = applyToPairs<Int>(mnemonic, arity, type, type, values);
    for (Int a : values)
      for (Int b : values)
        expected.push_back(
            reference(APInt(kWidth, a, true), APInt(kWidth, b, true))
                .getZExtValue());
    EXPECT_EQ(actual, expected) << mnemonic.str();
  }
}

TEST(Generic, IntegersAgreeWithAPInt) {
  testIntegerOps<int8_t>(I8);
  testIntegerOps<int64_t>(I64);
  EXPECT_THAT(applyToPairs<int32_t>("ipowi", 2, I32, I32, std::vector{3, -1}),
              ElementsAre(27, 0, -1, -1));
}

const std::vector<float> kFloats = {0,     -0.0F, 0.3F,     -2.5F,    1.5F,
                                    1e30F, NAN,   INFINITY, -INFINITY};

TEST(Generic, FloatsAgreeWithDoubles) {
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
    EXPECT_THAT(applyToPairs<float>(mnemonic, arity, F32, F32, kFloats),
                testing::Pointwise(testing::NanSensitiveFloatEq(), expected))
        << mnemonic.str();
  }
}

TEST(Generic, FloatPredicatesFollowLLVMsEncoding) {
  // Bits 0 to 3 of a predicate's number stand for =, >, < and unordered.
  StringRef predicates[] = {"oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                            "uno", "ueq", "ugt", "uge", "ult", "ule", "une"};
  for (auto [position, predicate] : llvm::enumerate(predicates)) {
    std::vector<uint8_t> expected;
    for (float x : kFloats)
      for (float y : kFloats)
        expected.push_back((position + 1) >> (x == y  ? 0
                                              : x > y ? 1
                                              : x < y ? 2
                                                      : 3) &
                           1);
    EXPECT_EQ(
        applyToPairs<uint8_t>("cmpf_" + predicate.str(), 2, F32, I1, kFloats),
        expected)
        << predicate.str();
  }
}

TEST(Generic, ConvertsWithoutTrapping) {
  auto convert = [](auto out, StringRef op, ScalarType from, ScalarType to,
                    auto value) {
    return applyToPairs<decltype(out)>(op, 1, from, to, std::vector{value})[0];
  };
  EXPECT_EQ(convert(int8_t{}, "fptosi", F32, I8, -2.9F), -2);
  EXPECT_EQ(convert(int64_t{}, "fptosi", F32, I64, 1e30F), INT64_MAX);
  EXPECT_EQ(convert(int32_t{}, "fptosi", F32, I32, NAN), 0);
  EXPECT_EQ(convert(uint8_t{}, "fptoui", F32, I8, 200.5F), 200);
  EXPECT_EQ(convert(int32_t{}, "extsi", I1, I32, uint8_t{0xFF}), -1);
  EXPECT_EQ(convert(int32_t{}, "extui", I8, I32, int8_t{-1}), 255);
  EXPECT_EQ(convert(uint8_t{}, "trunci", I32, I1, 6), 0);
  EXPECT_EQ(convert(float{}, "uitofp", I1, F32, uint8_t{1}), 1);
  EXPECT_EQ(convert(uint16_t{}, "sitofp", I32, F16, -2049), 0xE800);
  EXPECT_EQ(convert(uint8_t{}, "truncf", F32, F8, 1e9F), 0x7F);
  EXPECT_EQ(convert(float{}, "extf", F16, F32, uint16_t{0x3E00}), 1.5);
  EXPECT_EQ(convert(int32_t{}, "bitcast", F32, I32, -2.0F), -0x40000000);
}

TEST(Generic, FindsAnArgmaxWithTwoAccumulators) {
  GenericKernel generic{{200}, {2, 3}, {{I32, {1, 0, 0}}, {F32, {6, 3, 1}}}, 1};
  ScalarBody &body = generic.body;
  ScalarValue best = body.accumulator(body.constantFloat(F32, -INFINITY));
  ScalarValue where = body.accumulator(body.constantInt(I32, -1));
  ScalarValue x = body.load(F32, 1);
  ScalarValue better = body.apply(ScalarOp::CmpFOGT, I1, {x, best});
  ScalarValue next =
      body.apply(ScalarOp::Select, I32, {better, body.loopIndex(2), where});
  body.update(best, body.apply(ScalarOp::Select, F32, {better, x, best}));
  body.update(where, next);
  body.result = body.apply(ScalarOp::AddI, I32, {next, body.scalar(0)});

  Kernel kernel = Kernel::generic(generic);
  EXPECT_TRUE(llvm::cantFail(Kernel::parse(kernel.str())) == kernel);
  TestTile tile(kernel);
  tile.registers.push_back(100);
  std::vector<float> values(200 * 6, -5);
  std::vector<int32_t> expected;
  for (int row = 0; row < 200; ++row) {
    values[row * 6 + row * 5 % 6] = -4;
    expected.push_back(100 + row * 5 % 6 % 3);
  }
  tile.write(1, values);
  tile.run();
  EXPECT_EQ(tile.read<int32_t>(0), expected);
}

TEST(Generic, GathersZeroOutsideTheTable) {
  GenericKernel generic{
      {4}, {}, {{I16, {-1}, 3}, {I16, {0}, 1, 3}, {I64, {1}}}};
  generic.body.result = generic.body.gather(I16, 1, generic.body.load(I64, 2));
  TestTile tile(Kernel::generic(generic));
  tile.write<int16_t>(1, {10, 20, 30, 40});
  tile.write<int64_t>(2, {-1, 1, 2, INT64_MIN});
  tile.run();
  EXPECT_THAT(tile.read<int16_t>(0), ElementsAre(0, 0, 30, 10));
}

TEST(Generic, SaysWhyItIsInvalid) {
  auto explain = [](const std::string &operands, const std::string &body) {
    return llvm::toString(Kernel::parse(R"(generic<parallel "4", operands ")" +
                                        operands + R"(", body ")" + body +
                                        "\">")
                              .takeError());
  };
  std::string two = "f16 [1]; f16 [1]", copy = "%0 = load.f16 1; store %0";
  EXPECT_EQ(explain(two, copy), "");
  const char *bodies[][2] = {
      {"%0 = negf.f16 %0; store %0", "%0 is not defined yet"},
      {"%0 = load.f16 1; store %1", "the result %1 is not defined"},
      {"%0 = load.f16 1; %1 = addi.f16 %0 %0; store %1", "'addi' does not"},
      {"%0 = load.f64 1; store %0", "the card has no f64"},
      {"%0 = load.f16 2; store %0", "no such operand"},
      {"%0 = index.i32 0; store %0", "the output's type"},
      {"%0 = accumulator.f16 0; store %0", "no accumulator 0"},
      {"%0 = load.f16 1; carry %0 %0; store %0", "start from a constant"},
      {"%0 = index.i32 0; %1 = gather.f16 1 %0; store %1", "with a size"},
      {"%1 = load.f16 1; store %1", "cannot read the statement '%1 ="}};
  for (auto [body, message] : bodies)
    EXPECT_THAT(explain(two, body), HasSubstr(message));
  const char *operands[][2] = {{"f16 [0]; f16 [1]", "one element per"},
                               {"f16 [1]; f16 [-1] at 2", "walked outside"},
                               {"f16 [1]; f16 [1 1]", "one stride per loop"},
                               {"f16 [1]; f16", "expected an operand"}};
  for (auto [text, message] : operands)
    EXPECT_THAT(explain(text, copy), HasSubstr(message));
}

} // namespace
