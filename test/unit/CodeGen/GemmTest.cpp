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

  for (int64_t rows = 1; rows <= 50; ++rows) {
    int64_t inner = grain * draw(1, 12), columns = 16 * draw(1, 9);
    int scale = type == ScalarType::F8 ? draw(-3, 3) : 0;
    SCOPED_TRACE(testing::Message() << rows << "x" << inner << "x" << columns);
    auto makeOperand = [&](int64_t size, std::vector<uint8_t> &bytes) {
      std::vector<float> values(size);
      for (float &value : values)
        value = draw(-2, 2);
      bytes.resize(size * getByteSize(type));
      encodeFloats(type, values, bytes.data(), scale);
      return values;
    };
    Buffers buffers(3);
    buffers[0].assign(rows * columns * getByteSize(sumType), 0xFF);
    std::vector<float> left = makeOperand(rows * inner, buffers[1]);
    std::vector<float> weights = makeOperand(inner * columns, buffers[2]);

    Calls calls;
    compiler.appendCalls(Gemm{type,
                              rows,
                              inner,
                              columns,
                              {0},
                              {1},
                              {2},
                              draw(0, 1) == 1,
                              scale,
                              sumType},
                         calls);
    runCalls(calls, buffers);

    std::vector<float> found(rows * columns), wanted(rows * columns);
    decodeFloats(sumType, buffers[0].data(), found);
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < columns; ++column)
        for (int64_t k = 0; k < inner; ++k)
          wanted[inLeftOrder(row, column, rows, 16)] +=
              left[inLeftOrder(row, k, rows, grain)] *
              weights[inWeightOrder(k, column, inner, grain)];
    ASSERT_EQ(found, wanted);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Types, GemmTest,
    testing::Values(std::pair(ScalarType::F8, ScalarType::F16),
                    std::pair(ScalarType::F16, ScalarType::F16),
                    std::pair(ScalarType::F16, ScalarType::F32),
                    std::pair(ScalarType::F32, ScalarType::F32)));

} // namespace
