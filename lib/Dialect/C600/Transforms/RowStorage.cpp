//===- RowStorage.cpp - Where a tile keeps its rows -----------------------===//

#include "RowStorage.h"

#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Placement/SupportStorage.h"
#include "tile/Scheduler/RowSharing.h"

using namespace tile;
using namespace tile::c600;

static void addPatchTables(RowStorage &storage, const SharedRow &shared,
                           ArrayRef<Shared<Words>> rows) {
  auto addTable = [&](uint32_t row, auto getWord) {
    Words words;
    for (uint32_t offset : shared.patchedWords)
      words.push_back(getWord(offset));
    storage.patchTables.push_back({storage.end, std::move(words), row});
    return std::exchange(storage.end,
                         storage.end + 4 * shared.patchedWords.size());
  };
  uint32_t first = shared.members.front();
  uint32_t sites = addTable(first, [&](uint32_t offset) {
    return storage.entries[first].address + 4 * offset;
  });
  for (uint32_t member : shared.members) {
    RowEntry &entry = storage.entries[member];
    entry.patchedWords = shared.patchedWords.size();
    entry.sites = sites;
    entry.values = addTable(
        member, [&](uint32_t offset) { return (*rows[member])[offset]; });
  }
}

RowStorage c600::storeRows(ArrayRef<Shared<Words>> rows, uint32_t begin,
                           uint32_t maxPatchedWords) {
  SmallVector<ArrayRef<uint32_t>> words;
  for (const Shared<Words> &row : rows)
    words.push_back(*row);
  std::vector<SharedRow> groups = findSharedRows(words, maxPatchedWords);
  llvm::erase_if(groups, [&](const SharedRow &shared) {
    return getWordsSavedBySharing(shared.members.size(),
                                  words[shared.members.front()].size(),
                                  shared.patchedWords.size()) <= 0;
  });
  auto owners = llvm::to_vector(llvm::seq(rows.size()));
  for (const SharedRow &shared : groups)
    for (uint32_t member : shared.members)
      owners[member] = shared.members.front();

  RowStorage storage;
  storage.end = llvm::alignTo(begin, kRowAlignment);
  for (auto [row, owner] : llvm::enumerate(owners)) {
    if (owner != row) {
      storage.entries.push_back({storage.entries[owner].address});
      continue;
    }
    storage.entries.push_back({storage.end});
    storage.rows.push_back({storage.end, rows[row], row});
    storage.end += RowOp::getSize(words[row].size());
  }
  storage.rowsEnd = storage.end;
  for (const SharedRow &shared : groups)
    if (!shared.patchedWords.empty())
      addPatchTables(storage, shared, rows);
  return storage;
}
