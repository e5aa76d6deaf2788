//===- ArithmeticTest.cpp - What the tuned kernels compute ----------------===//
//
// References use doubles, APFloat and the offset formulas of docs/kernels.md.
//
//===----------------------------------------------------------------------===//

#include "TestTile.h"

#include "tile/Target/FloatFormats.h"

#include "llvm/ADT/APFloat.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

using namespace tile;
using enum ScalarType;
using llvm::APFloat;
using testing::ElementsAre;

namespace {

const llvm::fltSemantics &getSemantics(ScalarType type) {
  return type == F8     ? APFloat::Float8E4M3FNUZ()
         : type == F16  ? APFloat::IEEEhalf()
         : type == BF16 ? APFloat::BFloat()
                        : APFloat::IEEEsingle();
}

uint64_t encode(ScalarType type, double value) {
  APFloat number(type == F8 ? std::clamp(value, -240.0, 240.0) : value);
  bool inexact;
  number.convert(getSemantics(type), APFloat::rmNearestTiesToEven, &inexact);
  return number.bitcastToAPInt().getZExtValue();
}

double decode(ScalarType type, uint64_t bits) {
  return APFloat(getSemantics(type), llvm::APInt(8 * getByteSize(type), bits))
      .convertToDouble();
}

double roundTo(ScalarType type, double value) {
  return decode(type, encode(type, value));
}

using Offset = std::function<int(int r, int c)>;
Offset rowMajor(int columns) {
  return [=](int r, int c) { return r * columns + c; };
}
Offset left(int rows, int g) {
  return [=](int r, int c) { return c / g * rows * g + r * g + c % g; };
}
Offset weight(int rows, int g) {
  return [=](int r, int c) {
    return (c / 16 * (rows / g) + r / g) * 16 * g + c % 16 * g + r % g;
  };
}
Offset transposed(const Offset &offset) {
  return [=](int r, int c) { return offset(c, r); };
}

/// A matrix in an operand, as (row, column) -> value.
struct Operand {
  TestTile &tile;
  int number;
  ScalarType type;
  Offset offset;
  int scale = 0;

  double operator()(int r, int c) const {
    uint64_t bits = 0;
    std::memcpy(&bits, locate(r, c), getByteSize(type));
    return std::ldexp(decode(type, bits), scale);
  }
  void set(int r, int c, double value) const {
    uint64_t bits = encode(type, std::ldexp(value, -scale));
    std::memcpy(locate(r, c), &bits, getByteSize(type));
  }
  Operand randomize(int rows, int columns, double mean = 0) const {
    std::mt19937 random(number + 7 * rows);
    std::normal_distribution<double> normal(mean, 1);
    for (int r = 0; r < rows; ++r)
      for (int c = 0; c < columns; ++c)
        set(r, c, normal(random));
    return *this;
  }
  uint8_t *locate(int r, int c) const {
    return tile.getBytes(number) + offset(r, c) * getByteSize(type);
  }
};

using Values = std::function<double(int r, int c)>;

/// Allows `tolerance`, and for FP8 also half a step.
void expectNear(const Operand &actual, int rows, int columns,
                const Values &expected, double tolerance) {
  for (int r = 0; r < rows; ++r) {
    for (int c = 0; c < columns; ++c) {
      double wanted = expected(r, c);
      double step =
          actual.type == F8 && tolerance > 0 ? std::abs(wanted) / 8 : 0;
      ASSERT_NEAR(actual(r, c), wanted, tolerance + step / 2) << r << ", " << c;
    }
  }
}

double gelu(double x) {
  return x / 2 * (1 + std::tanh(0.7978845608 * (x + 0.044715 * x * x * x)));
}

double normalize(const Values &x, int width, double epsilon, int r, int c) {
  double sum = 0, squares = 0;
  for (int i = 0; i < width; ++i) {
    sum += x(r, i);
    squares += x(r, i) * x(r, i);
  }
  double mean = sum / width;
  return (x(r, c) - mean) / std::sqrt(squares / width - mean * mean + epsilon);
}

TEST(FloatFormats, AgreeWithAPFloatOnEveryF16) {
  std::vector<uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  std::vector<float> values(halves.size());
  decodeFloats(F16, reinterpret_cast<uint8_t *>(halves.data()), values);
  std::vector<uint8_t> bytes(halves.size());
  std::vector<uint16_t> brains(halves.size());
  // Both signs of 240.125 to 65504, and of infinity.
  EXPECT_EQ(encodeFloats(F8, values, bytes.data()), 2 * (0x7C00 - 0x5B80));
  encodeFloats(BF16, values, reinterpret_cast<uint8_t *>(brains.data()));
  for (uint16_t bits : halves) {
    double value = decode(F16, bits);
    ASSERT_EQ(bytes[bits], encode(F8, value)) << value;
    if (!std::isnan(value)) {
      ASSERT_EQ(values[bits], value);
      ASSERT_EQ(brains[bits], encode(BF16, value));
    }
  }
}

TEST(FloatFormats, ScaleEveryFp8) {
  for (int code = 0; code < 256; ++code) {
    uint8_t byte = code, again = 0;
    float value;
    decodeFloats(F8, &byte, value, -4);
    EXPECT_THAT(value, testing::NanSensitiveFloatEq(decode(F8, code) / 16));
    EXPECT_EQ(encodeFloats(F8, value, &again, -4), 0);
    EXPECT_EQ(again, code);
  }
}

void testGemm(ScalarType type, int rows, GemmOptions options) {
  constexpr int kInner = 96, kColumns = 48;
  int g = 32 / getByteSize(type), block = options.packedBlock;
  ScalarType sumType = type == F32 ? F32 : F16;
  TestTile tile(Kernel::gemm(type, rows, kInner, kColumns, options));
  auto a = Operand{tile, 1, type, left(rows, g), options.fp8Scale}.randomize(
      rows, kInner);
  auto b =
      Operand{tile, 2, type, weight(kInner, g), options.fp8Scale}.randomize(
          kInner, kColumns);
  Operand y{tile, 0, sumType, left(rows, type == F32 ? 8 : 16)};
  if (block != 0)
    y.offset = [=](int r, int c) {
      return r / block * block * kColumns + weight(block, 16)(r % block, c);
    };
  if (options.accumulate)
    y.randomize(rows, kColumns);
  std::vector<double> expected;
  for (int i = 0; i < rows * kColumns; ++i) {
    int r = i / kColumns, c = i % kColumns;
    float sum = options.accumulate ? y(r, c) : 0;
    for (int k = 0; k < kInner; ++k) {
      sum += float(a(r, k) * b(k, c));
      sum = k % g == g - 1 ? roundTo(sumType, sum) : sum;
    }
    expected.push_back(sum);
  }
  tile.run();
  expectNear(
      y, rows, kColumns,
      [&](int r, int c) { return expected[r * kColumns + c]; }, 0);
}

TEST(Gemm, RoundsToF16AfterEveryPanel) {
  testGemm(F16, 1, {});
  testGemm(F16, 13, {.accumulate = true, .standardWeights = true});
  testGemm(F8, 7, {.fp8Scale = -4});
  testGemm(F8, 6, {.accumulate = true, .fp8Scale = 2});
}

TEST(Gemm, PacksItsResult) {
  testGemm(F16, 32, {.packedBlock = 32});
  testGemm(F16, 32, {.accumulate = true, .packedBlock = 16});
}

TEST(Gemm, KeepsF32) { testGemm(F32, 8, {.accumulate = true}); }

TEST(Reduce, AddsInOrderInF16) {
  TestTile tile(Kernel::reduce(3, 24));
  auto seed = Operand{tile, 1, F16, rowMajor(24)}.randomize(1, 24);
  auto rest = Operand{tile, 2, F16, rowMajor(24)}.randomize(2, 24);
  tile.run();
  auto sum = [&](int, int c) {
    return roundTo(F16, roundTo(F16, seed(0, c) + rest(0, c)) + rest(1, c));
  };
  expectNear({tile, 0, F16, rowMajor(24)}, 1, 24, sum, 0);
}

TEST(Gelu, IsAsCloseAsTheCardsOnEveryFiniteF16) {
  constexpr int kCount = 0x7C00;
  for (int sign : {0, 0x8000}) {
    TestTile tile(Kernel::gelu(kCount));
    tile.registers[1] = tile.registers[0];
    std::vector<uint16_t> x(kCount);
    std::iota(x.begin(), x.end(), sign);
    tile.write(1, x);
    tile.run();
    auto exact = [&](int, int c) { return gelu(decode(F16, x[c])); };
    expectNear({tile, 0, F16, rowMajor(kCount)}, 1, kCount, exact, 0.0021);
  }
}

TEST(Gelu, FusesWithBiasAndCast) {
  auto test = [](const Kernel &kernel, ScalarType type, const Offset &offset) {
    TestTile tile(kernel);
    bool biased = tile.registers.size() == 3;
    auto x = Operand{tile, 1, F16, rowMajor(44)}.randomize(3, 44);
    Operand bias{tile, 2, F16, rowMajor(44)};
    if (biased)
      bias.randomize(1, 44);
    EXPECT_EQ(tile.run(), 0);
    auto y = [&](int r, int c) {
      return gelu(x(r, c) + (biased ? bias(0, c) : 0));
    };
    expectNear({tile, 0, type, offset, type == F8 ? -4 : 0}, 3, 44, y, 0.005);
  };
  test(Kernel::biasGelu(3, 44), F16, rowMajor(44));
  test(Kernel::gelu(3, 44, {-4, false}), F8, rowMajor(44));
  test(Kernel::biasGelu(3, 44, {-4, true}), F8, left(3, 32));
}

TEST(Add, RepeatsItsAddend) {
  TestTile tile(Kernel::add(3, 7));
  auto x = Operand{tile, 1, F16, rowMajor(7)}.randomize(3, 7);
  auto bias = Operand{tile, 2, F16, rowMajor(7)}.randomize(1, 7);
  tile.run();
  auto y = [&](int r, int c) { return roundTo(F16, x(r, c) + bias(0, c)); };
  expectNear({tile, 0, F16, rowMajor(7)}, 3, 7, y, 0);
}

TEST(LayerNorm, AllFormsNormalize) {
  constexpr int kWidth = 104;
  auto test = [](const Kernel &kernel, ScalarType type, const Offset &offset) {
    TestTile tile(kernel);
    int add = tile.registers.size() == 5;
    auto in = [&](int number, int rows, double mean) {
      return Operand{tile, number, F16, rowMajor(kWidth)}.randomize(
          rows, kWidth, mean);
    };
    Operand x = in(1, 2, 5), addend = in(2, 2, 0);
    Operand scale = in(2 + add, 1, 1), shift = in(3 + add, 1, 0);
    tile.run();
    auto sum = [&](int r, int c) { return x(r, c) + add * addend(r, c); };
    auto y = [&](int r, int c) {
      return normalize(sum, kWidth, 0.5, r, c) * scale(0, c) + shift(0, c);
    };
    expectNear({tile, 0, type, offset}, 2, kWidth, y, 0.01);
  };
  test(Kernel::layerNorm(2, kWidth, 0.5), F16, rowMajor(kWidth));
  test(parse("add_layernorm_f16<rows 2, width " + std::to_string(kWidth) +
             ", epsilon 0.5>"),
       F16, rowMajor(kWidth));
  test(Kernel::layerNorm(2, kWidth, 0.5, {0, true}), F8, left(2, 32));
}

TEST(LayerNorm, SpreadsOverPartsOfARow) {
  TestTile plain(Kernel::moments(2, 96)),
      added(parse("add_moments_f16<rows 2, width 96>"));
  auto first = Operand{plain, 1, F16, rowMajor(96)}.randomize(2, 96, 3);
  auto a = Operand{added, 1, F16, rowMajor(96)}.randomize(2, 96);
  auto b = Operand{added, 2, F16, rowMajor(96)}.randomize(2, 96);
  plain.run();
  added.run();

  TestTile tile(Kernel::applyLayerNorm(2, 96, 2, 1e-6));
  tile.write(1, added.read<uint8_t>(0));
  auto scale = Operand{tile, 2, F16, rowMajor(96)}.randomize(1, 96);
  auto shift = Operand{tile, 3, F16, rowMajor(96)}.randomize(1, 96);
  std::vector<float> moments = plain.read<float>(0);
  llvm::append_range(moments, added.read<float>(3));
  tile.write(4, moments);
  tile.run();
  auto row = [&](int r, int c) {
    return c < 96 ? a(r, c) + b(r, c) : first(r, c - 96);
  };
  auto y = [&](int r, int c) {
    return normalize(row, 192, 1e-6, r, c) * scale(0, c) + shift(0, c);
  };
  expectNear({tile, 0, F16, rowMajor(96)}, 2, 96, y, 0.01);
}

TEST(Softmax, LeavesWeightsUnnormalizedAndPaddingZero) {
  for (ScalarType type : {F16, F8}) {
    TestTile tile(type == F8 ? Kernel::softmaxToF8(3, 21, 64, 0.75, -4)
                             : Kernel::softmax(3, 21, 64, 0.75));
    auto scores = Operand{tile, 1, F16, left(3, 16)}.randomize(3, 21);
    tile.run();
    double statistics[3][2] = {{-9, 0}, {-9, 0}, {-9, 0}};
    auto weights = [&](int r, int c) {
      return c < 21 ? std::exp(0.75 * scores(r, c) - statistics[r][0]) : 0;
    };
    for (int r = 0; r < 3; ++r) {
      for (int c = 0; c < 21; ++c)
        statistics[r][0] = std::max(statistics[r][0], 0.75 * scores(r, c));
      for (int c = 0; c < 21; ++c)
        statistics[r][1] += weights(r, c);
    }
    Operand result{tile, 0, type, left(3, 32 / getByteSize(type)),
                   type == F8 ? -4 : 0};
    expectNear(result, 3, 64, weights, 0.0005);
    expectNear(
        {tile, 2, F32, rowMajor(2)}, 3, 2,
        [&](int r, int c) { return statistics[r][c]; }, 0.003);
  }
}

TEST(Merge, RescalesBlocksAndIgnoresAMaskedOne) {
  const double maxima[] = {-INFINITY, 1, 3, 2}, sums[] = {0, 2, 5, 4};
  std::vector<uint8_t> state;
  double products[2][20] = {}, total = 0;
  for (int block = 0; block < 4; ++block) {
    bool last = block == 3;
    TestTile tile(Kernel::merge(2, 20, block == 0, last, F16));
    auto product = Operand{tile, 1, F16, left(2, 16)}.randomize(2, 20, block);
    Operand statistics{tile, 2, F32, rowMajor(2)};
    for (int r = 0; r < 2; ++r) {
      statistics.set(r, 0, maxima[block]);
      statistics.set(r, 1, sums[block]);
      for (int c = 0; c < 20; ++c)
        products[r][c] += std::exp(maxima[block]) * product(r, c);
    }
    total += std::exp(maxima[block]) * sums[block];
    if (block > 0)
      tile.write(last ? 3 : 0, state);
    tile.run();
    state = tile.read<uint8_t>(0);
    if (last)
      expectNear(
          {tile, 0, F16, rowMajor(20)}, 2, 20,
          [&](int r, int c) { return products[r][c] / total; }, 0.001);
  }
}

TEST(Cast, RoundsAndCountsSaturation) {
  for (ScalarType from : {F8, F16, F32}) {
    for (ScalarType to : {F8, F16, F32}) {
      if (from == to)
        continue;
      TestTile tile(Kernel::cast(from, to, 50, -4));
      Operand x{tile, 1, from, rowMajor(50), from == F8 ? -4 : 0};
      Operand y{tile, 0, to, rowMajor(50), to == F8 ? -4 : 0};
      x.randomize(1, 50).set(0, 9, -16);
      EXPECT_EQ(tile.run(), to == F8);
      auto rounded = [&](int r, int c) {
        return std::ldexp(roundTo(to, std::ldexp(x(r, c), -y.scale)), y.scale);
      };
      expectNear(y, 1, 50, rounded, 0);
    }
  }
}

/// Checks that `kernel` moves a matrix from one order to another, and pads it.
void testReordering(const Kernel &kernel, int rows, int columns,
                    const Offset &from, ScalarType type, int paddedRows,
                    int paddedColumns, const Offset &to) {
  TestTile tile(kernel);
  auto x = Operand{tile, 1, F16, from}.randomize(rows, columns);
  tile.run();
  auto y = [&](int r, int c) {
    return r < rows && c < columns ? roundTo(type, x(r, c)) : 0;
  };
  expectNear({tile, 0, type, to}, paddedRows, paddedColumns, y, 0);
}

TEST(Cast, RegroupsPanels) {
  testReordering(parse("cast_panels_f8<rows 5, columns 48>"), 5, 48,
                 left(5, 16), F8, 5, 64, left(5, 32));
  testReordering(parse("cast_panels_f8<rows 5, columns 36, from_row_major 1>"),
                 5, 36, rowMajor(36), F8, 5, 64, left(5, 32));
  testReordering(parse("cast_panels_f8<rows 16, columns 192>"), 64, 48,
                 weight(64, 16), F8, 64, 48, weight(64, 32));
}

TEST(Reorder, PacksAndUnpacks) {
  testReordering(Kernel::packWeight(19, 36), 19, 36, rowMajor(36), F16, 32, 48,
                 weight(32, 16));
  testReordering(parse("pack_left_f16<rows 3, columns 21>"), 3, 21,
                 rowMajor(21), F16, 3, 32, left(3, 16));
  testReordering(parse("pack_transposed_weight_f16<rows 19, columns 36>"), 19,
                 36, rowMajor(36), F16, 32, 48, transposed(weight(48, 16)));
  testReordering(parse("unpack_transposed_left_f16<rows 19, columns 5>"), 19, 5,
                 transposed(left(5, 16)), F16, 19, 5, rowMajor(5));
}

TEST(Reorder, RearrangesWithAnyStrides) {
  TestTile tile(Kernel::rearrange(2, {{2, 0, 4}, {3, -2, 1}}));
  tile.write<int16_t>(1, {1, 2, 3, 4, 5});
  tile.run();
  EXPECT_THAT(tile.read<int16_t>(0), ElementsAre(5, 3, 1, -1, 5, 3, 1));
}

TEST(Copy, MovesAnyLengthAtAnyAlignment) {
  for (int alignment : {1, 2, 4, 8}) {
    for (int bytes : {1, 6, 8, 44, 48, 52, 248}) {
      TestTile tile(Kernel::copy(bytes, alignment));
      tile.registers[1] += alignment;
      std::vector<uint8_t> source(bytes);
      std::iota(source.begin(), source.end(), 0);
      tile.write(1, source);
      tile.run();
      EXPECT_EQ(tile.read<uint8_t>(0), source);
    }
  }
}

TEST(Copy, StridesAndFills) {
  TestTile strided(Kernel::copyStrided(2, 8, 16, 12, 4));
  strided.write<int32_t>(1, {1, 2, 3, 4, 5, 6});
  strided.run();
  EXPECT_THAT(strided.read<int32_t>(0), ElementsAre(1, 2, -1, 5, 6));
  TestTile fill(Kernel::fillZero(16));
  fill.run();
  EXPECT_THAT(fill.read<int64_t>(0), ElementsAre(0, 0));
}

} // namespace
