//===- RowSharing.cpp - Rows that differ only in send addresses -----------===//

#include "tile/Scheduler/RowSharing.h"

#include "tile/Target/Machine/Instruction.h"

#include <map>

using namespace tile;

/// Returns `row` with zero in the address fields that a patch may change.
static std::vector<uint32_t> eraseSendAddresses(ArrayRef<uint32_t> row) {
  std::vector<uint32_t> words = row;
  size_t offset = 0;
  while (std::optional<Instruction> next = decode(row.drop_front(offset))) {
    if (next->directions != 0 && next->opcode != Opcode::SendOff)
      words[offset] &= ~kSendAddressMask;
    offset += next->getNumWords();
  }
  return words;
}

/// The words that `group` would patch with `row` among its members.
static SmallVector<uint32_t> getPatchedWords(const SharedRow &group,
                                             ArrayRef<uint32_t> first,
                                             ArrayRef<uint32_t> row) {
  SmallVector<uint32_t> words;
  for (uint32_t offset = 0; offset < row.size(); ++offset)
    if (row[offset] != first[offset] ||
        llvm::binary_search(group.patchedWords, offset))
      words.push_back(offset);
  return words;
}

std::vector<SharedRow> tile::findSharedRows(ArrayRef<ArrayRef<uint32_t>> rows,
                                            uint32_t maxPatchedWords) {
  std::vector<SharedRow> groups;
  std::map<std::vector<uint32_t>, SmallVector<size_t>> groupsOfShape;
  for (uint32_t index = 0; index < rows.size(); ++index) {
    auto tryToJoin = [&](size_t number) {
      SharedRow &group = groups[number];
      SmallVector<uint32_t> words =
          getPatchedWords(group, rows[group.members.front()], rows[index]);
      if (words.size() > maxPatchedWords)
        return false;
      group.members.push_back(index);
      group.patchedWords = std::move(words);
      return true;
    };
    SmallVector<size_t> &alike = groupsOfShape[eraseSendAddresses(rows[index])];
    if (llvm::none_of(alike, tryToJoin)) {
      alike.push_back(groups.size());
      groups.push_back({{index}, {}});
    }
  }
  std::erase_if(
      groups, [](const SharedRow &group) { return group.members.size() < 2; });
  return groups;
}
