//===- Judge.cpp - Runs exchange rows against their problem ---------------===//
//
// Each word that is read is first labelled with its own tile and address. The
// rows then run on one memory, and the transfers one at a time on another.
//
//===----------------------------------------------------------------------===//

#include "tile/Simulator/Judge.h"

#include "Fabric/Phase.h"
#include "tile/Target/Machine/ExchangeJson.h"

#include <numeric>

using namespace tile;
using namespace tile::sim;

/// A label is the tile, then this many bits of word address.
constexpr int kLabelAddressBits = 18;

static std::string describeLabel(uint32_t label) {
  return llvm::formatv("the word from {0:x} on tile {1}",
                       4 * (label & ((1U << kLabelAddressBits) - 1)),
                       toLogical(label >> kLabelAddressBits));
}

static uint32_t getForIteration(ArrayRef<uint32_t> values, int iteration) {
  return values[values.size() == 1 ? 0 : iteration];
}

namespace {
class PhaseJudge {
public:
  PhaseJudge(const ExchangePhase &problem, const PhaseRows &rows,
             const Sram &actual, const Sram &expected)
      : problem(problem), rows(rows), actual(actual), expected(expected),
        calls(kNumTiles), words(kNumTiles), written(kNumTiles) {}

  Expected<Verdict> judge();

private:
  Error loadRows();
  Error enter(int iteration);
  Error compareWrittenWords();
  void label(int iteration) const;
  void runTransfers(int iteration) const;
  Error compareValues(int tile) const;
  Error judgeIteration(int iteration);

  const ExchangePhase &problem;
  const PhaseRows &rows;
  const Sram &actual, &expected;
  std::vector<RowCall> calls;
  /// Each tile's row as it is patched.
  std::vector<std::vector<uint32_t>> words;
  std::vector<AddressRanges> written;
  std::unique_ptr<Phase> phase;
};
} // namespace

Error PhaseJudge::loadRows() {
  auto fits = [&](ArrayRef<uint32_t> values) {
    return values.size() == 1 || values.size() == size_t(problem.iterations);
  };
  for (const ExchangeRow &row : rows) {
    if ((!row.m6.empty() && !fits(row.m6)) ||
        !llvm::all_of(row.patches,
                      [&](auto &patch) { return fits(patch.values); }))
      return makeError("tile {0}: m6 and each patch need one value, or one for "
                       "each of the {1} iterations",
                       row.tile, problem.iterations);
    int tile = toPhysical(row.tile);
    words[tile] = row.words;
    calls[tile] = {.address = row.address,
                   .words = words[tile],
                   .incomingBase = row.incomingBase};
  }
  if (Error error = Phase::decode(calls).moveInto(phase))
    return error;
  for (int tile = 0; tile < kNumTiles; ++tile)
    if (words[tile].size() > std::max(phase->getRow(tile).numWords, 1U))
      return breach("row", tile, "words follow the row's return");
  return Error::success();
}

Error PhaseJudge::enter(int iteration) {
  for (const ExchangeRow &row : rows) {
    int tile = toPhysical(row.tile);
    RowCall &call = calls[tile];
    if (!row.m6.empty())
      call.m6 = call.outgoingBase = getForIteration(row.m6, iteration);
    for (const RowPatch &patch : row.patches) {
      uint32_t &word = words[tile][patch.wordOffset];
      uint32_t value = getForIteration(patch.values, iteration);
      if (Error error = checkPatch(tile, word, value))
        return error;
      word = value;
      ++call.revision;
    }
  }
  return phase->bind(calls);
}

Error PhaseJudge::compareWrittenWords() {
  std::vector<std::vector<AddressRange>> destinations(kNumTiles);
  for (const Transfer &transfer : problem.transfers)
    for (const Destination &to : transfer.destinations)
      destinations[toPhysical(to.tile)].emplace_back(
          to.address, to.address + 4 * transfer.words);
  return checkEach(kNumTiles, [&](size_t tile) -> Error {
    written[tile] = unite(std::move(destinations[tile]));
    std::vector<AddressRange> stores;
    for (const Store &store : phase->getStores(tile))
      stores.push_back(store.getRange());
    AddressRanges stored = unite(std::move(stores));
    if (AddressRanges missed = subtract(written[tile], stored); !missed.empty())
      return breach("data", tile,
                    llvm::formatv("{0:x} is not written", missed[0].start()));
    if (AddressRanges extra = subtract(stored, written[tile]); !extra.empty())
      return breach("data", tile,
                    llvm::formatv("{0:x} is written, but is no destination",
                                  extra[0].start()));
    return Error::success();
  });
}

static void labelWords(const Sram &sram, int tile, uint32_t address,
                       uint32_t count) {
  uint32_t *first = sram.wordAt(tile, address);
  std::iota(first, first + count, tile << kLabelAddressBits | address / 4);
}

void PhaseJudge::label(int iteration) const {
  for (const Transfer &transfer : problem.transfers)
    labelWords(expected, toPhysical(transfer.source),
               transfer.address.at(iteration), transfer.words);
  for (int tile = 0; tile < kNumTiles; ++tile)
    for (auto [message, address] : llvm::zip_equal(
             phase->getRow(tile).messages, phase->getSourceAddresses(tile)))
      labelWords(actual, tile, address, message.getBytes() / 4);
}

void PhaseJudge::runTransfers(int iteration) const {
  std::vector<uint32_t> payload;
  for (const Transfer &transfer : problem.transfers) {
    const uint32_t *source = expected.wordAt(toPhysical(transfer.source),
                                             transfer.address.at(iteration));
    payload.assign(source, source + transfer.words);
    for (const Destination &to : transfer.destinations)
      llvm::copy(payload, expected.wordAt(toPhysical(to.tile), to.address));
  }
}

Error PhaseJudge::compareValues(int tile) const {
  for (AddressRange range : written[tile]) {
    const uint32_t *begin = expected.wordAt(tile, range.start());
    const uint32_t *end = begin + range.size() / 4;
    auto [wanted, found] =
        std::mismatch(begin, end, actual.wordAt(tile, range.start()));
    if (wanted != end)
      return breach("data", tile,
                    llvm::formatv("{0:x} holds {1} instead of {2}",
                                  range.start() + 4 * (wanted - begin),
                                  describeLabel(*found),
                                  describeLabel(*wanted)));
  }
  return Error::success();
}

Error PhaseJudge::judgeIteration(int iteration) {
  if (Error error = enter(iteration))
    return error;
  if (iteration == 0)
    if (Error error = compareWrittenWords())
      return error;
  label(iteration);
  phase->run(actual);
  runTransfers(iteration);
  return checkEach(kNumTiles, [&](size_t tile) { return compareValues(tile); });
}

Expected<Verdict> PhaseJudge::judge() {
  if (Error error = loadRows())
    return error;
  for (int iteration = 0; iteration < problem.iterations; ++iteration) {
    Error error = judgeIteration(iteration);
    if (error && problem.iterations > 1)
      return makeError("{0} (iteration {1})", llvm::toString(std::move(error)),
                       iteration);
    if (error)
      return error;
  }
  Verdict verdict{phase->getHorizon(), phase->getBusiest()};
  for (const ExchangeRow &row : rows) {
    verdict.rowBytes =
        std::max<int64_t>(verdict.rowBytes, 4 * row.words.size());
    verdict.patchedWords =
        std::max<int64_t>(verdict.patchedWords, row.patches.size());
  }
  return verdict;
}

Expected<Verdict> tile::judgePhase(const ExchangePhase &problem,
                                   const PhaseRows &rows) {
  Expected<Sram> actual = Sram::allocate();
  if (!actual)
    return actual.takeError();
  Expected<Sram> expected = Sram::allocate();
  if (!expected)
    return expected.takeError();
  return PhaseJudge(problem, rows, *actual, *expected).judge();
}

static void addToReport(const ExchangePhase &phase, const PhaseRows &rows,
                        const Verdict &verdict, Report &report) {
  report.phases.push_back(
      {phase.name, verdict.horizon, phase.iterations, verdict.busiest});
  report.exchangeCycles += phase.iterations * verdict.horizon;
  report.phaseOverheadCycles += phase.iterations * kPhaseOverheadCycles;
  report.cycles = report.exchangeCycles + report.phaseOverheadCycles;
  for (const ExchangeRow &row : rows)
    (phase.iterations > 1 ? report.repeatPatchWords
                          : report.oneTimePatchWords) += row.patches.size();
}

Expected<Report> tile::judgeRowsFile(StringRef rowsPath, StringRef problemPath,
                                     llvm::raw_ostream &os) {
  Expected<ExchangeProblem> problem = readProblem(problemPath);
  if (!problem)
    return problem.takeError();
  Expected<std::vector<PhaseRows>> solution = readRows(rowsPath);
  if (!solution)
    return solution.takeError();
  if (solution->size() != problem->phases.size())
    return makeError("{0} has {1} phases, but {2} has {3}", rowsPath,
                     solution->size(), problemPath, problem->phases.size());

  Report report;
  Error failures = Error::success();
  std::vector<int64_t> rowBytes(kNumTiles);
  for (auto [index, phase, rows] :
       llvm::enumerate(problem->phases, *solution)) {
    Expected<Verdict> verdict =
        rows.empty() || rows.back().tile < problem->tiles
            ? judgePhase(phase, rows)
            : makeError("tile {0} has a row, but the problem has {1} tiles",
                        rows.back().tile, problem->tiles);
    if (!verdict) {
      failures = joinErrors(
          std::move(failures),
          addContext(verdict.takeError(), describePhase(phase, index)));
      continue;
    }
    os << llvm::formatv("{0} ok horizon={1} row_bytes={2} patched_words={3} "
                        "iterations={4}\n",
                        describePhase(phase, index), verdict->horizon,
                        verdict->rowBytes, verdict->patchedWords,
                        phase.iterations);
    addToReport(phase, rows, *verdict, report);
    for (const ExchangeRow &row : rows)
      rowBytes[row.tile] += 4 * row.words.size();
  }
  if (failures)
    return failures;
  report.exchangeBytes = *llvm::max_element(rowBytes);
  return report;
}
