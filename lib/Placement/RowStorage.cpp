//===- RowStorage.cpp - Where a tile keeps its rows -----------------------===//

#include "tile/Placement/RowStorage.h"

#include "tile/Scheduler/RowSharing.h"
#include "tile/Target/Machine/Instruction.h"
#include "tile/Target/Supervisor/ProgramBuilder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;

/// Whether storing a row once saves more than its tables and patching take.
static bool savesMemory(const SharedRow &shared, int64_t rowWords) {
  int64_t members = shared.members.size(), patched = shared.patchedWords.size();
  return 4 * (members - 1) * rowWords >
         4 * (members + 1) * patched +
             members * supervisor::getPatchCost(patched).bytes;
}

static RowStorage storeSharing(SupportSizes sizes,
                               ArrayRef<ArrayRef<uint32_t>> rows,
                               uint32_t maxPatchedWords) {
  std::vector<SharedRow> groups = findSharedRows(rows, maxPatchedWords);
  llvm::erase_if(groups, [&](const SharedRow &shared) {
    return !savesMemory(shared, rows[shared.members.front()].size());
  });
  auto owners = llvm::to_vector(llvm::seq(rows.size()));
  for (const SharedRow &shared : groups)
    for (uint32_t member : shared.members)
      owners[member] = shared.members.front();

  sizes.rows = 0;
  auto allocate = [&](uint32_t bytes) -> uint32_t {
    return std::exchange(sizes.rows, sizes.rows + bytes);
  };
  std::vector<RowEntry> entries(rows.size());
  std::vector<RowStorage::Block> stored;
  for (auto [row, owner] : llvm::enumerate(owners)) {
    if (owner == row) {
      entries[row].offset =
          allocate(llvm::alignTo(4 * rows[row].size(), kRowAlignment));
      stored.push_back({entries[row].offset, row});
    }
    entries[row].offset = entries[owner].offset;
  }

  std::vector<RowStorage::PatchTable> tables;
  for (const SharedRow &shared : groups) {
    uint32_t words = shared.patchedWords.size();
    if (words == 0)
      continue;
    auto addTable = [&](size_t row, bool holdsSites) {
      tables.push_back(
          {{allocate(4 * words), row}, shared.patchedWords, holdsSites});
      return tables.back().offset;
    };
    uint32_t sites = addTable(shared.members.front(), /*holdsSites=*/true);
    for (uint32_t member : shared.members) {
      entries[member] = {entries[member].offset, words, sites,
                         addTable(member, /*holdsSites=*/false)};
      sizes.program += supervisor::getPatchCost(words).bytes;
    }
  }
  return {std::move(entries), std::move(stored), std::move(tables), sizes,
          MemoryMap(sizes)};
}

RowStorage tile::storeRows(const SupportSizes &sizes,
                           ArrayRef<ArrayRef<uint32_t>> rows,
                           uint32_t buffersBegin, uint32_t maxPatchedWords) {
  RowStorage storage = storeSharing(sizes, rows, maxPatchedWords);
  for (uint32_t words : {1, 4, 16, 64, 256, 1 << 16}) {
    if (storage.map.fitsBelow(buffersBegin))
      break;
    if (words <= maxPatchedWords)
      continue;
    // The patches may push the program into a further element.
    if (RowStorage denser = storeSharing(sizes, rows, words);
        denser.map.end < storage.map.end)
      storage = std::move(denser);
  }
  return storage;
}
