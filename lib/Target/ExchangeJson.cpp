//===- ExchangeJson.cpp - The PROBLEM and ROWS files ----------------------===//

#include "tile/Target/ExchangeJson.h"

#include "JsonSchema.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/Gzip.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace tile;
using enum JsonKind;

static llvm::Error checkTile(uint32_t tile) {
  if (tile >= kNumTiles)
    return makeError("tile {0} does not exist; the tiles are 0 to {1}", tile,
                     kNumTiles - 1);
  return llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// Reading PROBLEM
//===----------------------------------------------------------------------===//

namespace {

class ProblemReader final : public JsonVisitor {
  enum Node {
    Root,
    Tiles,
    Phases,
    Phase,
    Name,
    Transfers,
    OneTransfer,
    Source,
    Words,
    Addresses,
    Address,
    Destinations,
    Pair,
    PairMember,
  };

public:
  static constexpr JsonNode kSchema[] = {
      {-1, "", Object},
      {Root, "tiles", Integer},
      {Root, "phases", Array},
      {Phases, "", Object},
      {Phase, "name", String, /*optional=*/true},
      {Phase, "transfers", Array},
      {Transfers, "", Object},
      {OneTransfer, "source", Integer},
      {OneTransfer, "words", Integer},
      {OneTransfer, "source_addresses", Array},
      {Addresses, "", Integer},
      {OneTransfer, "destinations", Array},
      {Destinations, "", Array},
      {Pair, "", Integer},
  };

  llvm::Error enter(int node, StringRef) override {
    numbers.clear();
    if (node == Phase)
      phase = &problem.phases.emplace_back();
    else if (node == OneTransfer)
      transfer = &phase->transfers.emplace_back();
    return llvm::Error::success();
  }

  llvm::Error leave(int node) override {
    if (node == Addresses)
      return takeAddresses();
    if (node == Pair)
      return takeDestination();
    if (node == Phase)
      phase = nullptr;
    else if (node == OneTransfer)
      transfer = nullptr;
    return llvm::Error::success();
  }

  llvm::Error visitInteger(int node, uint32_t value) override {
    switch (node) {
    case Tiles:
      if (value < 1 || value > kNumTiles)
        return makeError("\"tiles\" must be 1 to {0}, not {1}", kNumTiles,
                         value);
      problem.tiles = value;
      break;
    case Source:
      transfer->source = value;
      return checkTile(value);
    case Words:
      transfer->words = value;
      break;
    default:
      numbers.push_back(value);
    }
    return llvm::Error::success();
  }

  void visitString(int, StringRef value) override { phase->name = value; }

  std::string describePlace() const override {
    if (!phase)
      return "";
    std::string place = describePhase(*phase, problem.phases.size() - 1);
    if (transfer)
      place += ": transfer " + std::to_string(phase->transfers.size() - 1);
    return place;
  }

  ExchangeProblem problem;

private:
  llvm::Error takeAddresses() {
    if (numbers.empty())
      return makeError("\"source_addresses\" is empty");
    if (numbers.size() > 1) {
      if (phase->iterations > 1 && size_t(phase->iterations) != numbers.size())
        return makeError("it has {0} source addresses, but an earlier transfer "
                         "has {1}",
                         numbers.size(), phase->iterations);
      phase->iterations = numbers.size();
    }
    transfer->address = AddressSequence::get(numbers);
    return llvm::Error::success();
  }

  llvm::Error takeDestination() {
    if (numbers.size() != 2)
      return makeError("a destination must be [tile, address]");
    transfer->destinations.push_back({int(numbers[0]), numbers[1]});
    return checkTile(numbers[0]);
  }

  ExchangePhase *phase = nullptr;
  Transfer *transfer = nullptr;
  /// The innermost list, so far.
  SmallVector<uint32_t> numbers;
};

} // namespace

llvm::Expected<ExchangeProblem> tile::parseProblem(StringRef json) {
  ProblemReader reader;
  if (llvm::Error error = visitJson(json, ProblemReader::kSchema, reader))
    return error;
  for (auto [index, phase] : llvm::enumerate(reader.problem.phases))
    if (llvm::Error error = verify(phase, reader.problem.tiles))
      return addContext(std::move(error), describePhase(phase, index));
  return std::move(reader.problem);
}

//===----------------------------------------------------------------------===//
// Reading ROWS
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

//===----------------------------------------------------------------------===//
// Printing, with a line for each transfer or row
//===----------------------------------------------------------------------===//

static void printList(ArrayRef<uint32_t> values, llvm::raw_ostream &os) {
  os << '[';
  llvm::interleave(values, os, ",");
  os << ']';
}

static void printTransfer(const Transfer &transfer, int iterations,
                          llvm::raw_ostream &os) {
  os << "\n{\"source\":" << transfer.source << ",\"source_addresses\":";
  printList(transfer.address.expand(iterations), os);
  os << ",\"destinations\":[";
  llvm::interleave(
      transfer.destinations, os,
      [&](const Destination &destination) {
        os << '[' << destination.tile << ',' << destination.address << ']';
      },
      ",");
  os << "],\"words\":" << transfer.words << '}';
}

void tile::printProblem(const ExchangeProblem &problem, llvm::raw_ostream &os) {
  auto printPhase = [&](const ExchangePhase &phase) {
    os << "\n{\"name\":" << llvm::json::Value(llvm::json::fixUTF8(phase.name))
       << ",\"transfers\":[";
    llvm::interleave(
        phase.transfers, os,
        [&](const Transfer &each) {
          printTransfer(each, phase.iterations, os);
        },
        ",");
    os << "]}";
  };
  os << "{\"tiles\":" << problem.tiles << ",\"phases\":[";
  llvm::interleave(problem.phases, os, printPhase, ",");
  os << "]}\n";
}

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

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

template <typename T>
static llvm::Expected<T> readJson(StringRef path,
                                  llvm::Expected<T> (*parse)(StringRef)) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  llvm::Expected<T> result = parse((*file)->getBuffer());
  if (!result)
    return addContext(result.takeError(), path);
  return result;
}

static llvm::Error writeJson(StringRef path,
                             function_ref<void(llvm::raw_ostream &)> print) {
  if (!path.ends_with(".gz"))
    return writeFile(path, print);
  std::string text;
  llvm::raw_string_ostream textStream(text);
  print(textStream);
  return writeFile(path, [&](llvm::raw_ostream &os) { gzip(text, os); });
}

llvm::Expected<ExchangeProblem> tile::readProblem(StringRef path) {
  return readJson(path, parseProblem);
}

llvm::Expected<std::vector<PhaseRows>> tile::readRows(StringRef path) {
  return readJson(path, parseRows);
}

llvm::Error tile::writeProblem(const ExchangeProblem &problem, StringRef path) {
  return writeJson(path,
                   [&](llvm::raw_ostream &os) { printProblem(problem, os); });
}

llvm::Error tile::writeRows(ArrayRef<PhaseRows> phases, StringRef path) {
  return writeJson(path, [&](llvm::raw_ostream &os) { printRows(phases, os); });
}
