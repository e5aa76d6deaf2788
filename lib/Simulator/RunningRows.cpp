//===- RunningRows.cpp - A package's exchange rows as they run ------------===//

#include "tile/Simulator/RunningRows.h"

#include "ProgramRunner.h"
#include "tile/Target/Machine/Instruction.h"

using namespace tile;
using namespace tile::sim;

/// The words of a row, up to its return.
static Expected<std::vector<uint32_t>> readWords(int tile,
                                                 ArrayRef<uint32_t> memory) {
  for (size_t size = 0; size < memory.size();) {
    std::optional<Instruction> instruction = decode(memory.drop_front(size));
    if (!instruction)
      break;
    size += instruction->getNumWords();
    if (instruction->opcode == Opcode::Return)
      return memory.take_front(size).vec();
  }
  return breach("row", tile, "a row is not exchange code up to a return");
}

/// Adds a patch for each word that is no longer what it was in iteration 0.
static void addIteration(ExchangeRow &row, size_t iteration,
                         ArrayRef<uint32_t> words) {
  for (RowPatch &patch : row.patches)
    patch.values.push_back(words[patch.wordOffset]);
  if (words == ArrayRef(row.words))
    return;
  for (uint32_t offset = 0; offset < words.size(); ++offset) {
    if (words[offset] == row.words[offset] ||
        llvm::is_contained(
            llvm::map_range(row.patches, std::mem_fn(&RowPatch::wordOffset)),
            offset))
      continue;
    row.patches.push_back({offset, std::vector(iteration, row.words[offset])});
    row.patches.back().values.push_back(words[offset]);
  }
}

/// One row for each phase. An idle tile's has no words.
static Expected<std::vector<ExchangeRow>> followTile(LoadedTile &loaded) {
  CallOptions options{.timingOnly = true};
  ProgramRunner runner(loaded, options);
  if (Error error = runner.boot())
    return error;
  std::vector<ExchangeRow> rows;
  std::vector<size_t> iterations;
  while (true) {
    if (Error error = runner.resume(0))
      return error;
    std::optional<uint32_t> phase = runner.getPhase();
    if (!phase)
      return rows;
    if (*phase == rows.size()) {
      rows.emplace_back();
      iterations.push_back(0);
    }
    const RowCall &call = runner.getRowCall();
    if (call.words.front() == kReturnWord)
      continue;
    ExchangeRow &row = rows[*phase];
    if (call.outgoingBase != 0)
      row.m6.push_back(call.outgoingBase);
    if (size_t iteration = iterations[*phase]++) {
      addIteration(row, iteration, call.words.take_front(row.words.size()));
      continue;
    }
    row.tile = toLogical(loaded.tile);
    row.address = call.address;
    row.incomingBase = call.incomingBase;
    if (Error error = readWords(loaded.tile, call.words).moveInto(row.words))
      return error;
  }
}

Expected<std::vector<PhaseRows>> tile::getRunningRows(const Package &package) {
  Expected<Sram> sram = Sram::allocate();
  if (!sram)
    return sram.takeError();
  std::vector<LoadedTile> tiles = loadTiles(package, *sram);
  std::vector<std::vector<ExchangeRow>> rowsByTile(kNumTiles);
  if (Error error = checkEach(tiles.size(), [&](size_t index) {
        return followTile(tiles[index])
            .moveInto(rowsByTile[toLogical(tiles[index].tile)]);
      }))
    return error;

  std::vector<PhaseRows> phases;
  for (std::vector<ExchangeRow> &rows : rowsByTile) {
    phases.resize(std::max(phases.size(), rows.size()));
    for (auto [phase, row] : llvm::zip(phases, rows))
      if (!row.words.empty())
        phase.push_back(std::move(row));
  }
  return phases;
}
