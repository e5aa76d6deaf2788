//===- VectorPaceOps.cpp - A team's pointers, side by side ----------------===//
//
// Unpacking, checking and advancing its pointers is most of a pace instruction.
// Here each worker has one lane of a vector for that.
//
//===----------------------------------------------------------------------===//

#include "Vectors.h"

#include "Addresses.h"

using namespace tile;
using namespace tile::processor;

using PerWorker = Words<8>;
constexpr uint32_t kItemBytes = sizeof(uint64_t);

/// Loads through the first pointer, and uses the others if asked to. Where a
/// rule may be broken, the plain handler finds out which.
template <bool LoadsSecond, bool Stores>
INLINE void pace(Team team, const Operation &shared) {
  const Tile &tile = *team.front()->tile;
  Operation op = shared;

  // Spare lanes repeat the first worker.
  auto read = [&](const Context *member, int source, int word) {
    return member->registers[op.sources[Stores + source] + word];
  };
  PerWorker low = read(team[0], 0, 0), high = read(team[0], 0, 1);
  PerWorker strides = read(team[0], 1, 0);
#pragma unroll
  for (size_t i = 1; i < kNumWorkers; ++i) {
    if (i == team.size())
      break;
    low[i] = read(team[i], 0, 0);
    high[i] = read(team[i], 0, 1);
    strides[i] = read(team[i], 1, 0);
  }

  const std::array<PerWorker, 3> at = unpack(std::array{low, high});
  std::array<PerWorker, 3> next = at;
  uint32_t flags = op.immediates[Stores + 2];
  Vec<int32_t, 8> doubtful = 0;
  auto use = [&](int pointer, uint32_t begin, uint32_t bytes) {
    doubtful |= at[pointer] - begin >= bytes || at[pointer] % kItemBytes != 0 ||
                isInCodeElement(at[pointer], team[0]->pc);
    next[pointer] += kItemBytes * getStride(strides, flags);
    flags >>= kSelectorBits;
  };
  [[clang::always_inline]] {
    use(0, kSramBegin, tile.loadWindowBytes);
    if (LoadsSecond) {
      use(1, kSramBegin, tile.loadWindowBytes);
      doubtful |= shareBank(at[0], at[1]);
    }
    if (Stores) {
      use(2, tile.storeWindowBegin, tile.storeWindowBytes);
      doubtful |= shareBank(at[0], at[2]);
    }
    if (LoadsSecond && Stores)
      doubtful |= shareBank(at[1], at[2]);
  }
  if (LLVM_UNLIKELY(any(doubtful) || flags))
    return runEach(team, shared);

  auto [nextLow, nextHigh] = pack(next);
  for (size_t i = 0; i < team.size(); ++i) {
    Context &worker = *team[i];
    auto first = readBytes<uint64_t>(worker.at(at[0][i]));
    auto second = LoadsSecond ? readBytes<uint64_t>(worker.at(at[1][i])) : 0;
    if (Stores)
      writeBytes(worker.at(at[2][i]), op.read<uint64_t>(worker, 0));
    if (LoadsSecond && Stores) {
      op.write(worker, std::array{first, second});
    } else {
      op.write(worker, first);
      if (LoadsSecond)
        op.write(worker, second, 1);
    }
    op.write(worker, PackedPointers{nextLow[i], nextHigh[i]}, Stores ? 1 : 2);
  }
}

TeamHandler processor::getVectorPaceHandler(ipu::Opcode opcode) {
  switch (opcode) {
  case ipu::Opcode::Ld2x64pace:
    return vectorize<pace<true, false>>();
  case ipu::Opcode::Ldst64pace:
    return vectorize<pace<false, true>>();
  case ipu::Opcode::Ld2xst64pace:
    return vectorize<pace<true, true>>();
  default:
    return nullptr;
  }
}
