//===- ProblemCompiler.cpp - From a PROBLEM file to a ROWS file -----------===//

#include "tile/Scheduler/ProblemCompiler.h"

#include "Coalescing.h"
#include "Jobs.h"
#include "Search.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/Json.h"
#include "tile/Support/Parallel.h"
#include "tile/Target/Machine/ExchangeJson.h"

using namespace tile;
using namespace tile::scheduler;

constexpr int kReportVersion = 1;

/// Returns the bytes that each tile's row may take from `address`, up to the
/// first element that the tile uses or that is not executable.
static std::vector<uint32_t> getRoomForRows(const ExchangePhase &phase,
                                            uint32_t address) {
  std::vector<ElementMask> blocked(kNumTiles, 1U << kNumExecutableElements);
  for (const Transfer &transfer : phase.transfers) {
    blocked[transfer.source] |=
        getElements(transfer.address, transfer.words, phase.iterations);
    for (const Destination &each : transfer.destinations)
      blocked[each.tile] |= getElements(each.address, transfer.words);
  }
  std::vector<uint32_t> room;
  int first = getElement(address);
  uint32_t begin = address + kFetchAheadBytes;
  for (ElementMask elements : blocked) {
    uint32_t end =
        getElementBegin(first + llvm::countr_zero(elements >> first));
    room.push_back(std::max(begin, end) - begin);
  }
  return room;
}

/// No element from which a row is fetched may be sent from or stored to.
static llvm::Error checkRoomForRows(const ExchangePhase &phase,
                                    ArrayRef<uint32_t> rowBytes,
                                    uint32_t address) {
  std::vector<ElementMask> fetched(kNumTiles);
  for (auto [tile, bytes] : llvm::enumerate(rowBytes)) {
    if (bytes == 0)
      continue;
    if (uint64_t(address) + bytes + kFetchAheadBytes > kInterleavedBegin)
      return makeError(
          "the {0}-byte row of tile {1} at {2:x} runs past the end "
          "of executable memory at {3:x}; lower --row-address",
          bytes, tile, address, kInterleavedBegin);
    fetched[tile] = getElements(address, (bytes + kFetchAheadBytes) / 4);
  }

  for (auto [index, transfer] : llvm::enumerate(phase.transfers)) {
    std::optional<int> clash;
    if (fetched[transfer.source] &
        getElements(transfer.address, transfer.words, phase.iterations))
      clash = transfer.source;
    for (const Destination &each : transfer.destinations)
      if (fetched[each.tile] & getElements(each.address, transfer.words))
        clash = each.tile;
    if (clash)
      return makeError("transfer {0}: on tile {1} it uses an SRAM element that "
                       "holds the {2}-byte row at {3:x}; choose another "
                       "--row-address",
                       index, *clash, rowBytes[*clash], address);
  }
  return llvm::Error::success();
}

static Json describe(const ExchangePhase &phase,
                     const ScheduledPhase &scheduled) {
  const PhaseReport &report = scheduled.report;
  const Schedule &schedule = scheduled.schedule;
  return {{"name", phase.name},
          {"horizon", report.horizon},
          {"last_tile", report.lastTile},
          {"lower_bound", report.lowerBound.cycles},
          {"bound_tile", report.lowerBound.tile},
          {"bound_resource", getName(report.lowerBound.resource)},
          {"row_bytes", report.maxRowBytes},
          {"patched_words", report.maxPatchedWords},
          {"transfers", phase.transfers.size()},
          {"messages", schedule.messages.size()},
          {"paired_messages",
           llvm::count_if(schedule.messages,
                          std::mem_fn(&ScheduledMessage::paired))},
          {"base_writes", schedule.baseWrites.size()}};
}

namespace {

struct CompiledPhase {
  PhaseRows rows;
  Json report;
};

} // namespace

static llvm::Expected<CompiledPhase>
compilePhase(const ExchangePhase &listed,
             const ProblemCompilerOptions &options) {
  if (llvm::Error error = checkSchedulable(listed))
    return error;
  std::vector<uint32_t> room = getRoomForRows(listed, options.rowAddress);

  // Messages and the report speak of the transfers as they were listed.
  CompiledPhase best;
  std::optional<int64_t> bestCost;
  auto attempt = [&](const ExchangePhase &phase) -> llvm::Error {
    llvm::Expected<ScheduledPhase> result =
        search(phase, options.scheduler, room);
    if (!result)
      return result.takeError();
    if (llvm::Error error = checkRoomForRows(listed, result->report.rowBytes,
                                             options.rowAddress))
      return error;
    if (bestCost && *bestCost <= getCost(result->report))
      return llvm::Error::success();
    bestCost = getCost(result->report);
    // The scheduler has built these rows before.
    best.rows =
        llvm::cantFail(assembleRows(getTimedRows(result->schedule, phase),
                                    options.rowAddress, phase.iterations));
    best.report = describe(listed, *result);
    return llvm::Error::success();
  };

  std::optional<ExchangePhase> coalesced = coalesce(listed);
  std::string failure =
      llvm::toString(attempt(coalesced ? *coalesced : listed));
  // Coalescing can lose: a multicast waits for all its receivers at once, and a
  // longer loopback may need a relay.
  if (coalesced &&
      (!bestCost || *bestCost > getLowerBound(listed).cycles + kLatency))
    llvm::consumeError(attempt(listed));
  if (!bestCost)
    return makeError("{0}", failure);
  return best;
}

llvm::Error tile::compileProblem(llvm::MemoryBufferRef problemFile,
                                 StringRef rowsPath,
                                 const ProblemCompilerOptions &options) {
  uint32_t address = options.rowAddress;
  if (address % kRowAlignment != 0 || address < kSramBegin ||
      address >= kInterleavedBegin)
    return makeError("--row-address must be a multiple of {0} from {1:x} to "
                     "below {2:x}, not {3:x}",
                     kRowAlignment, kSramBegin, kInterleavedBegin, address);
  StringRef problemPath = problemFile.getBufferIdentifier();
  llvm::Expected<ExchangeProblem> problem =
      parseProblem(problemFile.getBuffer());
  if (!problem)
    return addContext(problem.takeError(), problemPath);

  ArrayRef<ExchangePhase> phases = problem->phases;
  std::vector<CompiledPhase> compiled(phases.size());
  std::vector<std::string> failures(phases.size());
  parallelFor(0, phases.size(), [&](size_t index) {
    failures[index] = llvm::toString(
        compilePhase(phases[index], options).moveInto(compiled[index]));
  });

  std::vector<PhaseRows> rows;
  Json::array_t reports;
  for (auto [index, result] : llvm::enumerate(compiled)) {
    if (!failures[index].empty())
      return makeError("{0}: {1}: {2}", problemPath,
                       describePhase(phases[index], index), failures[index]);
    rows.push_back(std::move(result.rows));
    reports.push_back(std::move(result.report));
  }

  Json report = {{"version", kReportVersion}, {"phases", std::move(reports)}};
  if (!options.reportPath.empty())
    if (llvm::Error error = writeJsonFile(options.reportPath, report))
      return error;
  return writeRows(rows, rowsPath);
}
