//===- SharedRows.cpp - Foresees which rows tiles will share --------------===//

#include "SharedRows.h"

#include "tile/Support/Parallel.h"

using namespace tile;
using namespace tile::exchange;

SharedRows::SharedRows(const Program &program, ArrayRef<PhaseOutcome> outcomes)
    : program(program),
      sizes(getSupportSizes(program, getSummaries(program, outcomes))),
      phases(outcomes.size()) {
  SmallVector<unsigned> steps = program.getPhases();
  parallelFor(0, steps.size(), [&](size_t index) {
    ExchangePhase phase = program.resolve(program.steps[steps[index]]);
    phases[index] = llvm::cantFail(
        assembleRows(getTimedRows(*outcomes[index].schedule, phase), kStacksEnd,
                     phase.iterations));
  });
}

std::vector<RowStorage>
SharedRows::store(function_ref<uint32_t(int tile)> getBuffersBegin) const {
  std::vector<SmallVector<ArrayRef<uint32_t>>> rowsOfLogical(
      kNumTiles, SmallVector<ArrayRef<uint32_t>>(phases.size(), kReturnWord));
  for (auto [index, rows] : llvm::enumerate(phases))
    for (const ExchangeRow &row : rows)
      rowsOfLogical[row.tile][index] = row.words;
  std::vector<RowStorage> storages;
  storages.reserve(sizes.size());
  for (auto [tile, logical] : llvm::enumerate(program.mapping))
    storages.push_back(
        storeRows(sizes[tile], rowsOfLogical[logical], getBuffersBegin(tile)));
  return storages;
}

SupportNeed SharedRows::getLeastNeed() const {
  SupportNeed need;
  for (auto [tile, storage] :
       llvm::enumerate(store([&](int) { return program.supportEnd; })))
    need.add(tile, storage.map);
  return need;
}

std::vector<AllocationTable> SharedRows::getPatches() const {
  std::vector<AllocationTable> patches(phases.size());
  for (auto [logical, storage] : llvm::zip(
           program.mapping,
           store([&](int tile) { return getBuffersBegin(program, tile); })))
    for (auto [table, entry] : llvm::zip(patches, storage.entries))
      table.reserve(logical, 4 * entry.patchedWords);
  return patches;
}
