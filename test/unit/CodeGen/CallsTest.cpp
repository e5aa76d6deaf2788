//===- CallsTest.cpp - Which calls a nest becomes -------------------------===//

#include "TestCompiler.h"

#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Support/Parallel.h"

using namespace tile;
using planner::Calls;
using planner::Nest;
using enum ScalarType;

using CallsTest = test::TestCompiler;

static Nest getFlat(ScalarType to, ScalarType from, int64_t elements) {
  return {.extents = {elements},
          .outputs = {{to, {0}, {1}}},
          .inputs = {{from, {1}, {1}}},
          .mayConstrainBanks = true};
}

static Nest getPartials(int64_t elements, int64_t partials) {
  return {.extents = {elements, partials},
          .numReductions = 1,
          .outputs = {{F16, {0}, {1, 0}}},
          .inputs = {{F16, {1}, {1, 0}}, {F16, {2}, {1, elements}}},
          .mayConstrainBanks = true};
}

TEST_F(CallsTest, SizesAndTypesShareOneCopy) {
  Calls halves = getCalls(compiler.getCopy(F16), getFlat(F16, F16, 4800));
  Calls longs = getCalls(compiler.getCopy(I64), getFlat(I64, I64, 333));
  ASSERT_EQ(halves.size(), 1U);
  ASSERT_EQ(longs.size(), 1U);
  EXPECT_EQ(halves[0].kernel, longs[0].kernel);
  EXPECT_NE(halves[0].work, longs[0].work);
}

TEST_F(CallsTest, ConstrainsBanksOnlyWhereThatPays) {
  auto isApart = [&](const Nest &nest) {
    return getCalls(compiler.getCopy(F32), nest)[0]
               .kernel->operands[1]
               .apartFrom == 0;
  };
  Nest nest = getFlat(F32, F32, 2400);
  EXPECT_TRUE(isApart(nest));
  EXPECT_FALSE(isApart(getFlat(F32, F32, 24)));
  EXPECT_FALSE(isApart(getFlat(F32, F32, 60'000)));
  nest.inputs[0].place = {0, 16'000};
  EXPECT_FALSE(isApart(nest));
}

TEST_F(CallsTest, RunsIntoSlackInsteadOfCallingTwice) {
  Nest nest = getFlat(F8, F16, 1001);
  EXPECT_EQ(getCalls(compiler.getQuantize(0), nest).size(), 2U);
  nest.outputs[0].slack = 7;
  Calls calls = getCalls(compiler.getQuantize(0), nest);
  ASSERT_EQ(calls.size(), 1U);
  EXPECT_EQ(calls[0].operands[0].bytes, 1008);
}

TEST_F(CallsTest, SplitsALongReductionBehindTheScratchInUse) {
  Nest nest{.extents = {6000},
            .numReductions = 1,
            .outputs = {{F32, {planner::kScratchBuffer, 20}, {0}}},
            .inputs = {{F32, {0}, {0}}, {F32, {1}, {1}}}};
  Calls calls = getCalls(compiler.getSum(F32), nest);
  ASSERT_EQ(calls.size(), 2U);
  EXPECT_EQ(calls[0].operands[0].place.buffer, planner::kScratchBuffer);
  EXPECT_EQ(calls[0].operands[0].place.offset, 24);
  EXPECT_EQ(calls[1].operands[0].place.offset, 20);
}

TEST_F(CallsTest, MovesDataAtTheHardwaresRates) {
  auto getCycles = [&](const planner::Computation &computation, Nest nest) {
    int64_t once = getCost(getCalls(computation, nest)).cycles;
    nest.extents[0] *= 2;
    return getCost(getCalls(computation, nest)).cycles - once;
  };
  EXPECT_EQ(getCycles(compiler.getCopy(F8), getFlat(F8, F8, 9600)), 9600 / 8);
  EXPECT_EQ(getCycles(compiler.getQuantize(0), getFlat(F8, F16, 4608)),
            4608 / 8);
  Nest partials = getPartials(1152, 14);
  partials.extents[0] = 576;
  // With the seed, there are 15 terms.
  EXPECT_EQ(getCycles(compiler.getSum(F16), partials), 576 * (15 + 3) / 8);
  Nest transposition{.extents = {24, 96},
                     .outputs = {{F16, {0}, {96, 1}}},
                     .inputs = {{F16, {1}, {1, 48}}}};
  EXPECT_LE(getCycles(compiler.getCopy(F16), transposition), 0.85 * 24 * 96);
}

// Eight lanes take four slots to sum, three to drain, sixteen for the GELU and
// one to round. The bias takes none, as the drain leaves it for the next sum.
TEST_F(CallsTest, FusedBodiesRunNearTheirSlots) {
  const planner::Computation &fused = intern(R"(
    func.func @f(%bias: f16, %part: f16, %sum: f32 {mid.initial = 0.0 : f32})
        -> (f8E4M3FNUZ, f32) {
      %a = arith.constant 0.79788456 : f16
      %b = arith.constant 0.03567741 : f16
      %scale = arith.constant 0.125 : f32
      %term = arith.extf %part fastmath<ninf> : f16 to f32
      %next = arith.addf %sum, %term : f32
      %offset = arith.extf %bias fastmath<ninf> : f16 to f32
      %total = arith.addf %next, %offset : f32
      %x = arith.truncf %total fastmath<ninf> : f32 to f16
      %square = arith.mulf %x, %x fastmath<ninf> : f16
      %bent = arith.mulf %square, %b fastmath<ninf> : f16
      %slope = arith.addf %bent, %a fastmath<ninf> : f16
      %argument = arith.mulf %slope, %x fastmath<ninf> : f16
      %gate = math.tanh %argument fastmath<ninf> : f16
      %gated = arith.mulf %gate, %x fastmath<ninf> : f16
      %y = arith.addf %gated, %x fastmath<ninf> : f16
      %narrow = arith.scaling_truncf %y, %scale : f16, f32 to f8E4M3FNUZ
      return %narrow, %next : f8E4M3FNUZ, f32
    })");
  auto getCycles = [&](int64_t rows) {
    return getCost(getCalls(fused, {.extents = {rows, 48, 4},
                                    .numReductions = 1,
                                    .outputs = {{F8, {0}, {48, 1, 0}}},
                                    .inputs = {{F16, {1}, {0, 1, 0}},
                                               {F16, {2}, {48, 1, 9600}}}}))
        .cycles;
  };
  // Without interleaved memory, the parts' eight loads hold the sum up.
  EXPECT_LE(getCycles(80) - getCycles(40), 40 * 48 * (24 + 3) / 8);
}

TEST_F(CallsTest, SpreadsShortOuterLoopsOverTheWorkers) {
  auto getKernel = [&](int64_t rows) {
    return getCalls(compiler.getCopy(F32),
                    {.extents = {rows, 96},
                     .outputs = {{F32, {0}, {96, 1}}},
                     .inputs = {{F32, {1}, {128, 1}}}})[0]
        .kernel;
  };
  EXPECT_EQ(getKernel(3), getKernel(6));
  EXPECT_EQ(getKernel(3)->numWords, getKernel(1)->numWords);
  EXPECT_GT(getKernel(7)->numWords, getKernel(1)->numWords);
}

// No product of ways gives 5 x 7 blocks to six workers in fewer than 7 trips.
TEST_F(CallsTest, DealsToTwoTeams) {
  auto getCycles = [&](int64_t rows, int64_t blocks) {
    constexpr int64_t kTerms = 64, kPitch = 128;
    return getCost(getCalls(compiler.getSum(F16),
                            {.extents = {rows, blocks, 8, kTerms},
                             .numReductions = 1,
                             .outputs = {{F16, {0}, {kPitch, 8, 1, 0}}},
                             .inputs = {{F16, {1}, {kPitch, 8, 1, 0}},
                                        {F16, {2}, {kPitch, 8, 1, 1024}}}}))
        .cycles;
  };
  EXPECT_LT(getCycles(5, 7), (getCycles(6, 6) + getCycles(6, 7)) / 2);
}

TEST_F(CallsTest, EqualFunctionsAreOneComputation) {
  auto get = [&](StringRef name, StringRef op) {
    return &intern(("func.func @" + name + "(%x: f32) -> f32 { %y = " + op +
                    " %x : f32 return %y : f32 }")
                       .str());
  };
  EXPECT_EQ(get("f", "math.exp"), get("g", "math.exp"));
  EXPECT_NE(get("f", "math.exp"), get("f", "math.log"));
}

TEST_F(CallsTest, ThreadsGetTheSameKernels) {
  context.enableMultithreading();
  std::vector<Calls> calls(64);
  parallelFor(0, calls.size(), [&](size_t index) {
    calls[index] =
        getCalls(compiler.getSum(F16), getPartials(576, 2 + index % 4));
  });
  for (size_t index = 4; index < calls.size(); ++index) {
    EXPECT_EQ(calls[index][0].kernel, calls[index % 4][0].kernel);
    EXPECT_EQ(calls[index][0].work, calls[index % 4][0].work);
  }
  EXPECT_EQ(compiler.getSource(calls[0][0].kernel).getLabel(), "reduce_f16");
}

TEST_F(CallsTest, ReportsAKernelThatDoesNotCompile) {
  std::string errors;
  mlir::ScopedDiagnosticHandler handler(
      &context, [&](mlir::Diagnostic &error) { errors += error.str() + "\n"; });
  const planner::Computation &viaDouble = intern(R"(
    func.func @f(%x: f32) -> f32 {
      %wide = arith.extf %x : f32 to f64
      %sine = math.sin %wide : f64
      %y = arith.truncf %sine : f64 to f32
      return %y : f32
    })");
  EXPECT_TRUE(getCalls(viaDouble, getFlat(F32, F32, 64)).empty());
  EXPECT_TRUE(failed(compiler.getStatus()));
  EXPECT_NE(errors.find("could not compile a kernel for test"),
            std::string::npos);
}
