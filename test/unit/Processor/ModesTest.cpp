//===- ModesTest.cpp - The fast and timing-only modes against the plain ---===//

#include "RandomCase.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"
#include "gtest/gtest.h"

#include <cstdlib>

using namespace tile;
using namespace tile::processor;

/// TILE_SEEDS asks for a longer campaign.
static uint32_t getNumSeeds() {
  const char *seeds = std::getenv("TILE_SEEDS");
  return seeds ? std::strtoul(seeds, nullptr, 10) : 1000;
}

TEST(Modes, FastEqualsPlain) {
  uint32_t numReturned = 0;
  for (uint32_t seed = 0; seed < getNumSeeds(); ++seed) {
    SCOPED_TRACE(seed);
    Case call = makeRandomCase(seed);
    Outcome plain = runCase(call, Mode::Plain);
    Outcome fast = runCase(call, Mode::Fast);
    ASSERT_EQ(fast.problem, plain.problem);
    ASSERT_EQ(fast.cycles, plain.cycles);
    ASSERT_TRUE(fast.sram == plain.sram);
    if (plain.cycles) {
      ASSERT_EQ(fast.counters, plain.counters);
      ++numReturned;
    }
  }
  EXPECT_GT(numReturned, getNumSeeds() / 2);
}

TEST(Modes, TimingOnlyKeepsCyclesAndAddressRules) {
  auto isAboutValues = [](StringRef problem) {
    return problem.starts_with("[float]") || problem.starts_with("[operand]") ||
           problem.starts_with("[csr]");
  };
  uint32_t numBroken = 0;
  for (uint32_t seed = 0; seed < getNumSeeds(); ++seed) {
    SCOPED_TRACE(seed);
    Case call = makeRandomCase(seed, /*isWild=*/false);
    Outcome plain = runCase(call, Mode::Plain);
    if (isAboutValues(plain.problem))
      continue;
    Outcome timed = runCase(call, Mode::TimingOnly);
    ASSERT_EQ(timed.problem, plain.problem);
    ASSERT_EQ(timed.cycles, plain.cycles);
    if (plain.cycles) {
      ASSERT_EQ(timed.counters.inferred, plain.counters.inferred);
      ASSERT_EQ(timed.counters.amp, plain.counters.amp);
    }
    numBroken += StringRef(plain.problem).starts_with("[conflict]");
  }
  EXPECT_GT(numBroken, 0U);
}

TEST(Cases, SurvivePrinting) {
  Case call = makeRandomCase(1);
  call.registers = {{2, 0xFFFFFFFF}, {11, 4}};
  call.expect = {{0x60000, {1, 0xFE}}};
  call.cycles = 77;
  call.fault = "trap";
  call.note = "a \"note\"";
  call.source = "gelu";
  std::string text;
  llvm::raw_string_ostream os(text);
  printCase(call, os);
  EXPECT_TRUE(llvm::cantFail(parseCase(text)) == call);
}
