//===- ProblemJson.cpp - The PROBLEM file ---------------------------------===//

#include "tile/Target/Machine/ExchangeJson.h"

#include "tile/Support/Json.h"

#include "JsonFiles.h"
#include "JsonSchema.h"

using namespace tile;
using enum JsonKind;

//===----------------------------------------------------------------------===//
// Reading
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

llvm::Expected<ExchangeProblem> tile::readProblem(StringRef path) {
  return parseFile(path, parseProblem);
}

//===----------------------------------------------------------------------===//
// Writing, with a line for each transfer
//===----------------------------------------------------------------------===//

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
    os << "\n{\"name\":" << dumpJson(phase.name) << ",\"transfers\":[";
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

llvm::Error tile::writeProblem(const ExchangeProblem &problem, StringRef path) {
  return writeJson(path,
                   [&](llvm::raw_ostream &os) { printProblem(problem, os); });
}
