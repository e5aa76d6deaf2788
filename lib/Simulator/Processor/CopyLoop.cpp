//===- CopyLoop.cpp - The supervisor's copy, all at once ------------------===//

#include "CopyLoop.h"

#include "tile/Target/ISA/Timing.h"

#include "llvm/ADT/STLExtras.h"

using namespace tile;
using namespace tile::processor;

/// The store waits a round for the load, and then comes the branch.
constexpr int kTripCycles = 1 + ipu::kRoundCycles + 1 + ipu::kBranchCycles;
constexpr uint32_t kLoopBytes = 12;

namespace {
/// The places of a copy loop's registers.
struct CopyLoop {
  int value, from, to, count;
};
} // namespace

/// Whether `op`, whose base is its source number `base`, accesses the word at
/// a pointer and then moves that to the next word.
static bool stepsByOneWord(const Operation &op, int base) {
  return op.sources[base] == ipu::kZeroRegister &&
         op.sources[base + 2] == ipu::kZeroRegister &&
         op.immediates[base + 2] == 1;
}

static std::optional<CopyLoop>
matchLoop(const Context &supervisor, Decoder &decoder, const Issue &branch) {
  const Issue *load = decoder.tryFetch(supervisor, supervisor.pc);
  if (!load || load->opcode != ipu::Opcode::Ld32step)
    return std::nullopt;
  const Issue *store = decoder.tryFetch(supervisor, supervisor.pc + 4);
  if (!store || store->opcode != ipu::Opcode::St32step ||
      decoder.tryFetch(supervisor, supervisor.pc + 8) != &branch ||
      !stepsByOneWord(load->main, 0) || !stepsByOneWord(store->main, 1))
    return std::nullopt;
  CopyLoop loop{store->main.sources[0], load->main.sources[1],
                store->main.sources[2], branch.main.sources[0]};
  uint32_t registers =
      1U << loop.value | 1U << loop.from | 1U << loop.to | 1U << loop.count;
  if (load->main.results[0] != loop.value || std::popcount(registers) != 4 ||
      registers >> ipu::kNumWritableM)
    return std::nullopt;
  return loop;
}

/// Whether copying word by word keeps every rule, and gives what memcpy does.
static bool isPlainCopy(const Tile &tile, llvm::AddressRange from,
                        llvm::AddressRange to) {
  llvm::AddressRange sram(kSramBegin, kSramEnd);
  uint32_t pc = tile.supervisor.pc;
  return (from.start() | to.start()) % 4 == 0 && sram.contains(from) &&
         sram.contains(to) && !to.intersects(from) &&
         !to.intersects({pc, pc + kLoopBytes}) &&
         (!tile.permittedStores || tile.permittedStores->contains(to));
}

void processor::copyInClosedForm(Tile &tile, Decoder &decoder,
                                 const Issue &branch, int64_t deadline) {
  Context &supervisor = tile.supervisor;
  // A slot that a worker has, or has just left, would delay the supervisor.
  if (tile.numActive || tile.observer ||
      llvm::any_of(tile.workers, [&](const Context &worker) {
        return worker.released > tile.now;
      }))
    return;
  std::optional<CopyLoop> loop = matchLoop(supervisor, decoder, branch);
  if (!loop)
    return;
  uint32_t &from = supervisor.registers[loop->from];
  uint32_t &to = supervisor.registers[loop->to];
  uint32_t &trips = supervisor.registers[loop->count];
  uint64_t bytes = uint64_t{4} * trips;
  int64_t cycles = int64_t{kTripCycles} * trips;
  if (trips == 0 || cycles > deadline - supervisor.ready ||
      !isPlainCopy(tile, {from, from + bytes}, {to, to + bytes}))
    return;
  std::memcpy(supervisor.at(to), supervisor.at(from), bytes);
  supervisor.registers[loop->value] =
      readBytes<uint32_t>(supervisor.at(from + bytes - 4));
  from += bytes;
  to += bytes;
  trips = 0;
  supervisor.ready += cycles;
}
