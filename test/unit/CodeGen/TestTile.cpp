//===- TestTile.cpp - Runs calls on the simulated processor ---------------===//

#include "TestTile.h"

#include "tile/Simulator/Processor/Processor.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/MathExtras.h"

#include <gtest/gtest.h>

#include <cstring>

using namespace tile;
using planner::Call;

static constexpr uint32_t kReturnAddress = kSramBegin;
static constexpr uint32_t kCodeAddress = kSramBegin + 8;
static constexpr uint32_t kTableAddress =
    tile::abi::kFramesBegin +
    tile::abi::kMaxFramePages * tile::abi::kFramePageBytes;
/// Each buffer has interleaved elements of its own, which meets every rule.
static constexpr uint32_t kBuffersAddress = 0x80000, kElementBytes = 0x8000;

namespace {
class TestTile {
public:
  uint8_t *at(uint32_t address) { return &sram[address - kSramBegin]; }
  /// Returns the addresses of the operands' words that it stores.
  llvm::DenseSet<uint32_t> run(const Call &call, ArrayRef<uint32_t> operands);
  /// Workers seldom reach a common word at the same time, so a race would not
  /// show in the results.
  void expectNoSharedWords(const Call &call, ArrayRef<uint32_t> operands);

private:
  void load(const Call &call);

  std::vector<uint8_t> sram = std::vector<uint8_t>(kSramEnd - kSramBegin, 0xFF);
  processor::Processor processor{sram.data(), processor::Mode::Fast,
                                 /*onCard=*/false};
};
} // namespace

void TestTile::load(const Call &call) {
  std::vector<uint32_t> code = call.kernel->code;
  for (Relocation relocation : call.kernel->relocations)
    code[relocation.word] += kCodeAddress >> relocation.shift;
  std::memcpy(at(kCodeAddress), code.data(), 4 * code.size());
  std::memcpy(at(kTableAddress), call.work.data(), 4 * call.work.size());
}

llvm::DenseSet<uint32_t> TestTile::run(const Call &call,
                                       ArrayRef<uint32_t> operands) {
  load(call);
  llvm::AddressRanges readable, writable;
  readable.insert(
      {tile::abi::kArgumentsBegin, kTableAddress + 4 * call.work.size()});
  writable.insert({tile::abi::kArgumentsBegin, kTableAddress});
  processor.start(kCodeAddress, 0);
  processor.setRegister(tile::abi::kWorkTableRegister, kTableAddress);
  processor.setRegister(tile::abi::kLinkRegister, kReturnAddress);
  processor.setRegister(tile::abi::kStackRegister, tile::abi::kArgumentsBegin);
  for (auto [index, address, operand, rule] :
       llvm::enumerate(operands, call.operands, call.kernel->operands)) {
    EXPECT_EQ(address % rule.alignment, 0U);
    processor.setRegister(tile::abi::kFirstOperandRegister + index, address);
    uint64_t end = llvm::alignTo(address + operand.bytes + rule.overRead, 4);
    readable.insert({address, end});
    if (rule.written)
      writable.insert({address, end});
  }

  processor.restrictStores(&writable);
  int strayLoads = 0;
  llvm::DenseSet<uint32_t> stored;
  processor.observeAccesses([&](uint32_t address, uint32_t size, bool isStore) {
    if (isStore && address >= kBuffersAddress)
      for (uint32_t offset = 0; offset < size; offset += 4)
        stored.insert(address + offset);
    strayLoads += !readable.contains({address, address + size});
  });
  processor::Stop stop = processor.run(kReturnAddress, 100'000'000);
  processor.restrictStores(nullptr);
  EXPECT_EQ(stop.kind, processor::Stop::Kind::Return)
      << processor.getFault().str();
  EXPECT_EQ(strayLoads, 0);
  EXPECT_EQ(stop.cycle, call.kernel->cycles.evaluate(call.work));
  return stored;
}

void TestTile::expectNoSharedWords(const Call &call,
                                   ArrayRef<uint32_t> operands) {
  std::vector<uint8_t> before = sram;
  llvm::DenseSet<uint32_t> taken;
  for (int worker = 0; worker < kNumWorkers; ++worker) {
    Call alone = call;
    for (int other = 0; other < kNumWorkers; ++other)
      if (other != worker)
        alone.work[other * call.kernel->numWords] = -1;
    for (uint32_t word : run(alone, operands))
      ASSERT_TRUE(taken.insert(word).second) << "two workers store one word";
  }
  llvm::copy(before, sram.begin());
}

void test::runCalls(const planner::Calls &calls, Buffers &buffers) {
  // Buffers are aligned no further than some kernel asks. Scratch comes last.
  std::vector<uint32_t> addresses(buffers.size() + 1, 8);
  auto getAddress = [&](planner::Place place) -> uint32_t & {
    return place.buffer == planner::kScratchBuffer ? addresses.back()
                                                   : addresses[place.buffer];
  };
  for (const Call &call : calls)
    for (auto [operand, rule] : llvm::zip(call.operands, call.kernel->operands))
      if (rule.alignment > 8)
        getAddress(operand.place) = 0;

  TestTile tile;
  uint32_t free = kBuffersAddress;
  for (auto [address, buffer] : llvm::zip(addresses, buffers)) {
    address += free;
    free = llvm::alignTo(address + buffer.size() + 64, kElementBytes);
    ASSERT_LT(free, kSramEnd);
    llvm::copy(buffer, tile.at(address));
  }
  addresses.back() += free;

  for (const Call &call : calls) {
    SmallVector<uint32_t> operands;
    for (auto [place, bytes] : call.operands) {
      if (place.buffer != planner::kScratchBuffer)
        ASSERT_LE(place.offset + bytes, std::ssize(buffers[place.buffer]));
      ASSERT_GE(place.offset, 0);
      operands.push_back(getAddress(place) + place.offset);
    }
    // Only the table of a nest can make a worker idle.
    if (!StringRef(call.kernel->label).starts_with("gemm"))
      tile.expectNoSharedWords(call, operands);
    tile.run(call, operands);
  }
  for (auto [address, buffer] : llvm::zip(addresses, buffers))
    std::copy_n(tile.at(address), buffer.size(), buffer.begin());
}
