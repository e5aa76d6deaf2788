//===- RowsJson.cpp - The ROWS file ---------------------------------------===//

#include "tile/Target/Machine/ExchangeJson.h"

#include "JsonFiles.h"
#include "JsonSchema.h"

#include "llvm/ADT/DenseSet.h"

using namespace tile;
using enum JsonKind;

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

namespace {

class RowsReader final : public JsonVisitor {
  enum Node {
    Root,
    Phases,
    Phase,
    Rows,
    Row,
    Address,
    IncomingBase,
    Words,
    Word,
    M6,
    M6Value,
    Patches,
    Patch,
    WordOffset,
    Values,
    Value,
  };

public:
  static constexpr JsonNode kSchema[] = {
      {-1, "", Object},
      {Root, "phases", Array},
      {Phases, "", Object},
      {Phase, "rows", Object},
      {Rows, "", Object},
      {Row, "address", Integer},
      {Row, "incoming_base", Integer, /*optional=*/true},
      {Row, "words", Array},
      {Words, "", Integer},
      {Row, "m6", Array, /*optional=*/true},
      {M6, "", Integer},
      {Row, "patches", Array, /*optional=*/true},
      {Patches, "", Object},
      {Patch, "word_offset", Integer},
      {Patch, "values", Array},
      {Values, "", Integer},
  };

  llvm::Error enter(int node, StringRef key) override {
    if (node == Phase)
      phase = &phases.emplace_back();
    else if (node == Patch)
      row->patches.emplace_back();
    else if (node == Row)
      return startRow(key);
    return llvm::Error::success();
  }

  llvm::Error leave(int node) override {
    return node == Row     ? finishRow()
           : node == Phase ? finishPhase()
                           : llvm::Error::success();
  }

  llvm::Error visitInteger(int node, uint32_t value) override {
    if (node == Word)
      row->words.push_back(value);
    else if (node == Address)
      row->address = value;
    else if (node == IncomingBase)
      row->incomingBase = value;
    else if (node == M6Value)
      row->m6.push_back(value);
    else if (node == WordOffset)
      row->patches.back().wordOffset = value;
    else
      row->patches.back().values.push_back(value);
    return llvm::Error::success();
  }

  std::string describePlace() const override {
    if (!phase)
      return "";
    std::string place = "phase " + std::to_string(phases.size() - 1);
    return row ? place + ": tile " + std::to_string(row->tile) : place;
  }

  std::vector<PhaseRows> phases;

private:
  llvm::Error startRow(StringRef key) {
    uint32_t tile = 0;
    if (key.getAsInteger(10, tile))
      return makeError("\"{0}\" is not a tile number", key);
    if (llvm::Error error = checkTile(tile))
      return error;
    row = &phase->emplace_back(ExchangeRow{int(tile)});
    return llvm::Error::success();
  }

  llvm::Error finishRow() {
    if (row->words.empty())
      return makeError("the row has no words");
    llvm::DenseSet<uint64_t> patched;
    for (const RowPatch &patch : row->patches) {
      if (patch.wordOffset >= row->words.size())
        return makeError("a patch names word {0} of {1}", patch.wordOffset,
                         row->words.size());
      if (!patched.insert(patch.wordOffset).second)
        return makeError("word {0} has two patches", patch.wordOffset);
      if (patch.values.empty())
        return makeError("the patch of word {0} has no values",
                         patch.wordOffset);
    }
    row = nullptr;
    return llvm::Error::success();
  }

  llvm::Error finishPhase() {
    std::ranges::sort(*phase, {}, &ExchangeRow::tile);
    auto twice = std::ranges::adjacent_find(*phase, {}, &ExchangeRow::tile);
    if (twice != phase->end())
      return makeError("tile {0} has two rows", twice->tile);
    phase = nullptr;
    return llvm::Error::success();
  }

  PhaseRows *phase = nullptr;
  ExchangeRow *row = nullptr;
};

} // namespace

llvm::Expected<std::vector<PhaseRows>> tile::parseRows(StringRef json) {
  RowsReader reader;
  if (llvm::Error error = visitJson(json, RowsReader::kSchema, reader))
    return error;
  return std::move(reader.phases);
}

llvm::Expected<std::vector<PhaseRows>> tile::readRows(StringRef path) {
  return parseFile(path, parseRows);
}

//===----------------------------------------------------------------------===//
// Writing, with a line for each row
//===----------------------------------------------------------------------===//

static void printRow(const ExchangeRow &row, llvm::raw_ostream &os) {
  os << "\n\"" << row.tile << "\":{\"address\":" << row.address
     << ",\"words\":";
  printList(row.words, os);
  if (!row.m6.empty())
    printList(row.m6, os << ",\"m6\":");
  if (row.incomingBase != 0)
    os << ",\"incoming_base\":" << row.incomingBase;
  if (!row.patches.empty()) {
    os << ",\"patches\":[";
    llvm::interleave(
        row.patches, os,
        [&](const RowPatch &patch) {
          os << "{\"word_offset\":" << patch.wordOffset << ",\"values\":";
          printList(patch.values, os);
          os << '}';
        },
        ",");
    os << ']';
  }
  os << '}';
}

void tile::printRows(ArrayRef<PhaseRows> phases, llvm::raw_ostream &os) {
  auto printPhase = [&](const PhaseRows &rows) {
    os << "\n{\"rows\":{";
    llvm::interleave(
        rows, os, [&](const ExchangeRow &row) { printRow(row, os); }, ",");
    os << "}}";
  };
  os << "{\"phases\":[";
  llvm::interleave(phases, os, printPhase, ",");
  os << "]}\n";
}

llvm::Error tile::writeRows(ArrayRef<PhaseRows> phases, StringRef path) {
  return writeJson(path, [&](llvm::raw_ostream &os) { printRows(phases, os); });
}
