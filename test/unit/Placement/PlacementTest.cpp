//===- PlacementTest.cpp - Tests of placement -----------------------------===//

#include "tile/Placement/Placement.h"

#include "TestProgram.h"
#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Supervisor/MemoryMap.h"

#include <gtest/gtest.h>
#include <random>

using namespace tile;

constexpr uint32_t kSupportEnd = 0x70000;

static Program::Buffer getParameter(int members) {
  return {.liveAtStart = true, .liveAtEnd = true, .members = members};
}

constexpr int kOverRead = 32;

static CompiledKernel getGemm() {
  CompiledKernel kernel;
  kernel.operands = {{.written = true, .interleaved = true},
                     {.read = true, .apartFrom = 0, .overRead = kOverRead},
                     {.read = true, .alignment = 16, .interleaved = true}};
  return kernel;
}

/// Layers on two tiles. Each multicasts a member of its own sequence to both,
/// and multiplies the last layer's result by it.
static void addLayers(TestProgram &program, int members, int rows,
                      ArrayRef<int> widths) {
  auto getBytes = [](int a, int b) { return Allocation{uint32_t(2 * a * b)}; };
  unsigned left =
      program.addBuffer(getBytes(rows, widths[0]), {.liveAtStart = true});
  for (auto [inner, columns] : llvm::zip(widths, widths.drop_front())) {
    uint32_t half = inner * columns;
    unsigned home = program.addBuffer({half}, getParameter(members));
    unsigned staged = program.addBuffer(getBytes(inner, columns));
    unsigned result = program.addBuffer(getBytes(rows, columns));
    TransferTable &table = program.addPhase({home, staged});
    for (TileNumber tile : {0, 1})
      table.add(half / 4, {tile, 0, 0},
                {{0, 1, tile * half}, {1, 1, tile * half}});
    program.addCall({0, 1}, getGemm(), {result, left, staged});
    left = result;
  }
  program.repeats.push_back({0, unsigned(program.steps.size()), members});
}

/// Runs the layers on tile 0, recording who wrote each word last, and checks
/// the GEMM's rules.
static void expectSound(const TestProgram &program) {
  std::vector<int> owners(kSramEnd / 4, -1);
  auto getRange = [&](unsigned buffer, int member) {
    auto [bytes, address, stride] =
        program.buffers[buffer].allocations.lookup(0);
    address += member * stride;
    return std::pair(address, address + bytes);
  };
  auto getWords = [&](unsigned buffer, int member) {
    auto [begin, end] = getRange(buffer, member);
    return MutableArrayRef(owners).slice(begin / 4, (end - begin) / 4);
  };
  auto write = [&](unsigned buffer, int member = 0) {
    auto [begin, end] = getRange(buffer, member);
    EXPECT_TRUE((begin >= program.supportEnd && end <= kLoadableEnd) ||
                (program.buffers[buffer].isTemporary() &&
                 ((begin >= kHostWindowBegin && end <= kHostWindowEnd) ||
                  (begin >= tile::abi::kFramesBegin &&
                   end + kOverRead <= kStacksEnd))));
    llvm::fill(getWords(buffer, member), buffer * 100 + member);
  };
  auto read = [&](unsigned buffer, int member = 0) {
    MutableArrayRef<int> words = getWords(buffer, member);
    EXPECT_EQ(llvm::count(words, buffer * 100 + member), words.size());
  };

  for (auto [number, buffer] : llvm::enumerate(program.buffers))
    for (int member = 0;
         buffer.liveAtStart && member < std::max(buffer.members, 1); ++member)
      write(number, member);
  for (int member = 0; member < program.repeats[0].count; ++member)
    for (const Program::Step &step : program.steps) {
      if (step.transfers) {
        write(step.buffers[1]);
        read(step.buffers[0], member);
        auto [begin, end] = getRange(step.buffers[0], member);
        uint32_t staged = getRange(step.buffers[1], 0).first;
        EXPECT_TRUE(getElement(end - 1) < getElement(staged) ||
                    getElement(staged + (end - begin) - 1) < getElement(begin));
        continue;
      }
      write(step.buffers[0]);
      llvm::for_each(step.buffers, read);
      auto [result, resultEnd] = getRange(step.buffers[0], 0);
      auto [left, leftEnd] = getRange(step.buffers[1], 0);
      uint32_t weights = getRange(step.buffers[2], 0).first;
      EXPECT_GE(std::min(result, weights), kInterleavedBegin);
      EXPECT_EQ(weights % 16, 0U);
      EXPECT_TRUE(getElement(resultEnd - 1) < getElement(left) ||
                  getElement(leftEnd + kOverRead - 1) < getElement(result));
    }
}

TEST(Placement, RandomLayersAreSound) {
  std::mt19937 random(1);
  int fitted = 0;
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    SmallVector<int> widths(2 + random() % 5);
    for (int &width : widths)
      width = 16 * (1 + random() % 14);
    TestProgram program(2);
    int members = 2 + random() % 4;
    addLayers(program, members, 1 + random() % 300, widths);
    if (place(program, kSupportEnd, kSupportEnd))
      continue;
    ++fitted;
    expectSound(program);
    EXPECT_FALSE(verifyPlacement(program));
  }
  EXPECT_GE(fitted, 25);
}

TEST(Placement, FillsMemoryToTheLastByte) {
  TestProgram program(1);
  program.addBuffer({10800}, getParameter(27));
  uint32_t rest = kLoadableEnd - kSupportEnd - 27 * 10800;
  // Largest first would leave no room for the third beside the second.
  SmallVector<unsigned> chain;
  for (uint32_t bytes : {rest - 40000, 40000U, 50000U, rest - 50000})
    chain.push_back(program.addBuffer({bytes}));
  unsigned window = program.addBuffer({kHostWindowEnd - kHostWindowBegin});
  unsigned spare = program.addBuffer({kStacksEnd - tile::abi::kFramesBegin});
  for (auto [from, to] : llvm::zip(chain, llvm::drop_begin(chain)))
    program.addCall({0}, getPlainKernel(4), {to, from, window, spare});
  EXPECT_FALSE(place(program, kSupportEnd, kSupportEnd));
  EXPECT_FALSE(verifyPlacement(program));

  program.addBuffer({8}, getParameter(0));
  std::optional<Overflow> overflow = place(program, kSupportEnd, kSupportEnd);
  ASSERT_TRUE(overflow);
  EXPECT_EQ(overflow->needed, overflow->available + 8);
}

TEST(Placement, GivesUpReserveForData) {
  TestProgram program(1);
  program.addBuffer({kLoadableEnd - 0x6C000}, getParameter(0));
  EXPECT_FALSE(place(program, 0x64000, 0x78000));
  EXPECT_EQ(program.supportEnd, 0x6C000U);
}

TEST(Placement, PutsAnElementsEdgeInsideABufferThatLoopsBack) {
  TestProgram program(2);
  unsigned buffer = program.addBuffer({2048});
  program.addPhase({buffer}).add(256, {0, 0, 0}, {{0, 0, 1024}, {1, 0, 1024}});
  EXPECT_FALSE(place(program, kSupportEnd, kSupportEnd));
  EXPECT_EQ(program.buffers[buffer].allocations.lookup(0).address,
            0x54000U - 1024);
}
