//===- GemmTest.cpp - The AMP kernels against plain loops -----------------===//

#include "TestCompiler.h"
#include "TestTile.h"
#include "tile/Target/Layout/FloatFormats.h"
#include "tile/Target/Layout/StorageOrder.h"

#include <random>

using namespace tile;
using namespace tile::planner;
using namespace tile::test;

namespace {

/// The types of the operands and of the sums.
struct GemmTest
    : TestCompiler,
      testing::WithParamInterface<std::pair<ScalarType, ScalarType>> {};

using GemmLimitsTest = TestCompiler;

int64_t inLeftOrder(int64_t row, int64_t column, int64_t rows, int64_t grain) {
  return (column / grain * rows + row) * grain + column % grain;
}

int64_t inWeightOrder(int64_t row, int64_t column, int64_t rows,
                      int64_t grain) {
  return ((column / 16 * (rows / grain) + row / grain) * 16 + column % 16) *
             grain +
         row % grain;
}

// Small integers keep every sum exact, in any order and in every type.
TEST_P(GemmTest, MultipliesEveryShapeInTheCyclesOfItsFormula) {
  auto [type, sumType] = GetParam();
  int64_t grain = getGrain(type);
  std::mt19937 random(1);
  auto draw = [&](int low, int high) {
    return low + int(random() % (high - low + 1));
  };

  for (int round = 0; round < 150; ++round) {
    Gemm gemm{.type = type,
              .rows = 1 + round / 3,
              .inner = grain * draw(1, 9),
              .columns = 16 * draw(1, 4),
              .result = {0},
              .left = {1},
              .weights = {2},
              .interleaved = draw(0, 1) == 1,
              // The least of these needs no check for overflow.
              .fp8Scale = type == ScalarType::F8 ? 3 * draw(-2, 1) / 2 - 1 : 0,
              .sumType = sumType};
    // Row-major order then comes near the reach of strides, or beyond it.
    if (round % 30 == 0 && round > 0) {
      gemm.rows = 84 + round / 10;
      gemm.inner = grain * 32;
      gemm.columns = 16;
    }
    gemm.leftGrain = round % 3 == 0                             ? gemm.inner
                     : round % 3 == 1 && type == ScalarType::F8 ? 16
                                                                : grain;
    if (sumType == ScalarType::F16 && draw(0, 3) == 0)
      gemm.bias = {3};
    gemm.hasWholeRows = round % 4 == 1;
    int64_t rows = gemm.rows, inner = gemm.inner, columns = gemm.columns;
    SCOPED_TRACE(testing::Message() << rows << "x" << inner << "x" << columns
                                    << " at a grain of " << gemm.leftGrain);
    ASSERT_TRUE(compiler.hasKernel(gemm));

    Buffers buffers(4);
    auto makeOperand = [&](int buffer, ScalarType element, int64_t size) {
      std::vector<float> values(size);
      for (float &value : values)
        value = draw(-2, 2);
      buffers[buffer].resize(size * getByteSize(element));
      encodeFloats(element, values, buffers[buffer].data(),
                   element == ScalarType::F8 ? gemm.fp8Scale : 0);
      return values;
    };
    buffers[0].assign(rows * columns * getByteSize(sumType), 0xFF);
    std::vector<float> left = makeOperand(1, type, rows * inner);
    std::vector<float> weights = makeOperand(2, type, inner * columns);
    std::vector<float> bias = makeOperand(3, ScalarType::F16, columns);

    Calls calls;
    compiler.appendCalls(gemm, calls);
    runCalls(calls, buffers);

    std::vector<float> found(rows * columns), wanted(rows * columns);
    decodeFloats(sumType, buffers[0].data(), found);
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        float &sum = wanted[inLeftOrder(row, column, rows,
                                        gemm.hasWholeRows ? columns : 16)];
        sum = gemm.bias ? bias[column] : 0;
        for (int64_t k = 0; k < inner; ++k)
          sum += left[inLeftOrder(row, k, rows, gemm.leftGrain)] *
                 weights[inWeightOrder(k, column, inner, grain)];
      }
    }
    ASSERT_EQ(found, wanted);
  }
}

TEST_F(GemmLimitsTest, KnowsWhichLeftOperandsAreTooFarApart) {
  auto hasKernel = [&](int64_t rows, int64_t inner, int64_t leftGrain) {
    return compiler.hasKernel({.type = ScalarType::F8,
                               .rows = rows,
                               .inner = inner,
                               .columns = 16,
                               .leftGrain = leftGrain});
  };
  EXPECT_TRUE(hasKernel(4096, 4096, 32));
  EXPECT_TRUE(hasKernel(256, 4096, 16));
  EXPECT_FALSE(hasKernel(257, 4096, 16));
  EXPECT_TRUE(hasKernel(4096, 4096, 4096));
  EXPECT_FALSE(hasKernel(4096, 4128, 4128));
  EXPECT_FALSE(hasKernel(6, 128, 64));
}

INSTANTIATE_TEST_SUITE_P(
    Types, GemmTest,
    testing::Values(std::pair(ScalarType::F8, ScalarType::F16),
                    std::pair(ScalarType::F16, ScalarType::F16),
                    std::pair(ScalarType::F16, ScalarType::F32),
                    std::pair(ScalarType::F32, ScalarType::F32)));

} // namespace
