//===- ProblemCompiler.cpp - From a PROBLEM file to a ROWS file -----------===//

#include "tile/Scheduler/ProblemCompiler.h"

#include "Window.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Target/ExchangeJson.h"

#include "llvm/Support/JSON.h"

using namespace tile;
using namespace tile::scheduler;

constexpr int kReportVersion = 1;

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
          "of executable memory at {3:x}; lower --row-address or "
          "set --max-row-bytes",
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
                       "--row-address or set --max-row-bytes",
                       index, *clash, rowBytes[*clash], address);
  }
  return llvm::Error::success();
}

static llvm::json::Value describe(const ExchangePhase &phase,
                                  const ScheduledPhase &scheduled) {
  const PhaseReport &report = scheduled.report;
  const Schedule &schedule = scheduled.schedule;
  return llvm::json::Object{
      {"name", phase.name},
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

llvm::Error tile::compileProblem(StringRef problemPath, StringRef rowsPath,
                                 const ProblemCompilerOptions &options) {
  uint32_t address = options.rowAddress;
  if (address % kRowAlignment != 0 || address < kSramBegin ||
      address >= kInterleavedBegin)
    return makeError("the row address must be a multiple of {0} from {1:x} to "
                     "below {2:x}, not {3:x}",
                     kRowAlignment, kSramBegin, kInterleavedBegin, address);
  llvm::Expected<ExchangeProblem> problem = readProblem(problemPath);
  if (!problem)
    return problem.takeError();
  auto scheduled = schedulePhases(problem->phases, options.scheduler);
  if (!scheduled)
    return addContext(scheduled.takeError(), problemPath);

  std::vector<PhaseRows> rows;
  llvm::json::Array reports;
  for (auto [index, phase, result] :
       llvm::enumerate(problem->phases, *scheduled)) {
    if (llvm::Error error =
            checkRoomForRows(phase, result.report.rowBytes, address))
      return addContext(std::move(error),
                        problemPath + ": " + describePhase(phase, index));
    // The scheduler has built these rows before.
    rows.push_back(llvm::cantFail(assembleRows(
        getTimedRows(result.schedule, phase), address, phase.iterations)));
    reports.push_back(describe(phase, result));
  }

  llvm::json::Value report = llvm::json::Object{{"version", kReportVersion},
                                                {"phases", std::move(reports)}};
  if (!options.reportPath.empty())
    if (llvm::Error error =
            writeFile(options.reportPath, [&](llvm::raw_ostream &os) {
              os << llvm::formatv("{0:2}\n", report);
            }))
      return error;
  return writeRows(rows, rowsPath);
}
