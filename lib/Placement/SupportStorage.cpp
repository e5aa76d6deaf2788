//===- SupportStorage.cpp - The room for code and rows --------------------===//

#include "tile/Placement/SupportStorage.h"

#include "SupervisorCosts.h"

#include "tile/Target/Machine/Instruction.h"
#include "tile/Target/Supervisor/HostProgram.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/MathExtras.h"

#include <bitset>

using namespace tile;

/// Typical row bytes: a message takes a `send` and a delay or a `sendoff`, and
/// a reception opens the mux, sets the pointer and often closes the mux.
constexpr int kBytesPerRow = 16;
constexpr int kBytesPerSend = 8;
constexpr int kBytesPerReception = 12;

std::vector<SupportSizes> tile::getSupportOfCalls(const Program &program) {
  SupportSizes common;
  for (const Program::Repeat &repeat : program.repeats)
    common.outerLoops = std::max(common.outerLoops, repeat.depth);
  std::vector<SupportSizes> sizes(program.numTiles, common);
  // The tiles that hold each kernel and each table.
  using Holders = std::bitset<kNumTiles>;
  std::vector<Holders> ofKernel(program.kernels.size());
  llvm::DenseMap<ArrayRef<int32_t>, Holders> ofTable;
  for (const Program::Step &step : program.steps) {
    if (!step.calls)
      continue;
    for (const CallGroup &group : *step.calls) {
      const CompiledKernel &kernel = program.getKernel(step, group);
      int64_t callBytes = getCallCost(program, step, group).bytes;
      Holders &hasKernel = ofKernel[step.kernels[group.kernel]];
      Holders &hasTable = ofTable[group.work];
      for (TileNumber tile : group.tiles) {
        SupportSizes &ofTile = sizes[tile];
        ofTile.program += callBytes;
        ofTile.framePages = std::max(ofTile.framePages, kernel.framePages);
        if (!hasKernel[tile])
          ofTile.kernels.push_back(4 * kernel.code.size());
        if (!hasTable[tile])
          ofTile.tables.push_back(4 * group.work.size());
        hasKernel[tile] = hasTable[tile] = true;
      }
    }
  }
  return sizes;
}

static void addHostPrograms(const Program &program,
                            MutableArrayRef<SupportSizes> sizes) {
  std::vector<host::Needs> needs(
      program.numTiles, {.entries = std::max<int>(program.cases.size(), 1),
                         .hasState = std::ranges::any_of(
                             program.buffers, &Program::Buffer::isState)});
  for (const Program::Buffer &buffer : program.buffers) {
    if (!buffer.isInput && !buffer.isResult)
      continue;
    // Parameters adjoin, except where the members of others lie between them.
    int members = std::max(buffer.members, 1);
    int ranges =
        members * (buffer.isInput + buffer.isResult + buffer.isPermanent());
    for (auto [tile, ofTile] : llvm::enumerate(needs)) {
      int64_t bytes = buffer.allocations.lookup(tile).bytes;
      ofTile.ranges += bytes != 0 ? ranges : 0;
      ofTile.outputBytes += buffer.isInput ? 0 : members * bytes;
    }
  }
  for (auto [ofTile, need] : llvm::zip_equal(sizes, needs)) {
    ofTile.hostProgram = host::getMostCodeBytes(need);
    ofTile.hostTables = host::estimateSpilledBytes(need);
  }
}

std::vector<SupportSizes>
tile::getSupportSizes(const Program &program,
                      ArrayRef<PhaseSummary> summaries) {
  std::vector<SupportSizes> sizes = getSupportOfCalls(program);
  addHostPrograms(program, sizes);
  int64_t common = supervisor::getStopCost().bytes;
  for (const Program::Repeat &repeat : program.repeats)
    common += supervisor::getBeginRepeatCost().bytes +
              supervisor::getEndRepeatCost().bytes +
              (repeat.condition ? supervisor::getTestCost().bytes : 0) +
              (repeat.depth > 0 ? supervisor::getSaveLoopCost().bytes +
                                      supervisor::getRestoreLoopCost().bytes
                                : 0);
  common += std::ssize(program.cases) * supervisor::getCaseCost().bytes;
  for (SupportSizes &ofTile : sizes)
    ofTile.program += common;

  for (unsigned phase : program.getPhases()) {
    PhaseSummary summary =
        summaries.empty() ? PhaseSummary() : summaries[phase];
    for (auto [ofTile, cost, logical] : llvm::zip(
             sizes, getArrivalCosts(program, program.steps[phase], summary),
             program.mapping)) {
      ofTile.program += cost.bytes;
      // An idle tile's row holds a return.
      if (summary.rows)
        ofTile.rows += llvm::alignTo(
            std::max(summary.rows->lookup(logical).bytes, 1U), kRowAlignment);
    }
  }
  return sizes;
}

std::vector<SupportSizes> tile::getLeastSupportSizes(const Program &program) {
  std::vector<SupportSizes> sizes = getSupportOfCalls(program);
  int64_t entry = supervisor::getEntryCost(/*hasMovingBase=*/false).bytes,
          sitOut = supervisor::getSitOutCost().bytes;
  for (unsigned phase : program.getPhases()) {
    std::bitset<kNumTiles> isActive;
    const TransferTable &table = *program.steps[phase].transfers;
    for (const TransferTable::Entry &transfer : table)
      isActive.set(transfer.source.tile);
    for (Endpoint destination : table.getDestinations())
      isActive.set(destination.tile);
    for (auto [tile, ofTile] : llvm::enumerate(sizes)) {
      ofTile.program += isActive[tile] ? entry : sitOut;
      // All phases may share one row.
      ofTile.rows = kRowAlignment;
    }
  }
  return sizes;
}

void tile::estimateRows(const Program &program,
                        MutableArrayRef<SupportSizes> sizes) {
  for (unsigned phase : program.getPhases()) {
    for (SupportSizes &ofTile : sizes)
      ofTile.rows += kBytesPerRow;
    const TransferTable &table = *program.steps[phase].transfers;
    for (const TransferTable::Entry &entry : table)
      sizes[entry.source.tile].rows += kBytesPerSend;
    for (Endpoint destination : table.getDestinations())
      sizes[destination.tile].rows += kBytesPerReception;
  }
}

SupportNeed::SupportNeed(ArrayRef<SupportSizes> sizes) {
  for (auto [number, ofTile] : llvm::enumerate(sizes))
    add(number, MemoryMap(ofTile));
}

void SupportNeed::add(int number, const MemoryMap &map) {
  end = std::max<int64_t>(end, llvm::alignTo(map.end, kExecutableElementBytes));
  if (map.executableEnd > executableEnd) {
    executableEnd = map.executableEnd;
    tile = number;
  }
}

uint32_t tile::getBuffersBegin(const Program &program, int tile) {
  uint32_t begin = kLoadableEnd;
  for (const Program::Buffer &buffer : program.buffers)
    if (uint32_t address = buffer.allocations.lookup(tile).address;
        address >= kStacksEnd)
      begin = std::min(begin, address);
  return begin;
}
