//===- Scheduler.cpp - Trying strategies on a phase -----------------------===//

#include "tile/Scheduler/Scheduler.h"

#include "Dispatcher.h"
#include "Events.h"
#include "Matching.h"
#include "Rationing.h"
#include "Search.h"
#include "Splitting.h"
#include "tile/Support/Error.h"

using namespace tile;
using namespace tile::scheduler;

/// Builds every row, and fills in all of the report but the lower bound.
static llvm::Expected<PhaseReport> measure(const Schedule &schedule,
                                           const ExchangePhase &phase) {
  std::vector<TileEvents> events = getEvents(schedule, phase);
  std::vector<std::optional<AddressSequence>> bases = getMovingBases(phase);
  PhaseReport report;
  report.rowBytes.resize(kNumTiles);
  for (int tile = 0; tile < kNumTiles; ++tile) {
    TimedRow row = getTimedRow(tile, events[tile], bases[tile], phase);
    if (!row.isActive())
      continue;
    llvm::Expected<BuiltRow> built = buildRow(row);
    if (!built)
      return built.takeError();
    for (const Instruction &instruction : built->instructions)
      report.rowBytes[tile] += 4 * instruction.getNumWords();
    uint32_t patched =
        llvm::count_if(built->addressSites, [&](const AddressSite &site) {
          return row.messages[site.message].address.moves();
        });
    report.maxRowBytes = std::max(report.maxRowBytes, report.rowBytes[tile]);
    report.maxPatchedWords = std::max(report.maxPatchedWords, patched);
    if (row.duration > report.horizon) {
      report.horizon = row.duration;
      report.lastTile = tile;
    }
  }
  return report;
}

PhaseReport tile::getReport(const Schedule &schedule,
                            const ExchangePhase &phase) {
  PhaseReport report = llvm::cantFail(measure(schedule, phase));
  report.lowerBound = getLowerBound(phase);
  return report;
}

llvm::Error scheduler::checkSchedulable(const ExchangePhase &phase) {
  if (llvm::Error error = verify(phase))
    return error;
  for (auto [index, transfer] : llvm::enumerate(phase.transfers))
    if (llvm::all_of(transfer.destinations, [&](const Destination &each) {
          return each.tile == transfer.source;
        }))
      return makeError("transfer {0}: tile {1} sends only to itself, which the "
                       "fabric cannot do; use a local copy",
                       index, transfer.source);
  return llvm::Error::success();
}

/// A later attempt must save a cycle for each so many bytes that it adds to the
/// largest row.
constexpr uint32_t kRowBytesPerCycle = 4;
/// Shorter jobs are not worth choosing one by one.
constexpr size_t kLongItems = 32;
/// A cycle of the horizon is worth the time to place so many jobs.
constexpr int64_t kJobsPerCycle = 256;
/// Phases with more jobs than this get only one or two attempts.
constexpr size_t kLargePhase = 250'000;
/// Among contended elements, each sender takes long to consider.
constexpr uint32_t kContendedLookahead = 8;
/// The most that an ordinary window saves a row against a paired one.
constexpr int64_t kBytesPerUnpairedWindow = 20;
constexpr int kMaxRationingRounds = 6;

/// Each channel keeps to its ring. This gives the smallest rows, and is hard to
/// beat on regular traffic.
constexpr Policy kRotation{
    .patience = 64, .pairedPatience = 16, .lookahead = 32};
constexpr Policy kStaggeredRotation{
    .patience = 64, .lookahead = 32, .staggered = true};
constexpr Policy kRotationByAddress{
    .patience = 64, .lookahead = 32, .byAddress = true};
/// Each channel takes whichever sender is readiest and busiest.
constexpr Policy kGreedy{
    .staged = false, .lookahead = 16, .urgency = 0.03, .favoursChains = true};
constexpr Policy kStagedGreedy{.lookahead = 16, .urgency = 0.1};
/// Each channel waits for as long as it takes, which never breaks a stream.
constexpr Policy kStrict{.patience = kMaxStart};
constexpr Policy kStrictByAddress{.patience = kMaxStart, .byAddress = true};

namespace {

/// One way of cutting a phase into jobs.
struct Workload {
  Workload(const ExchangePhase &phase, const JobOptions &options)
      : list(phase, options), layout(list) {
    for (const Job &job : list.jobs) {
      items += job.getItems();
      pairedItems += job.paired ? job.getItems() : 0;
    }
  }

  JobList list;
  ChannelList layout;
  size_t items = 0, pairedItems = 0;
  /// Whether some attempt has kept to the row budget and the room.
  bool fits = false;
  /// The rows of its attempt that came closest to fitting, if one did not fit.
  std::vector<uint32_t> oversizedRows;
};

/// Tries strategies, the likeliest first, until one comes close to the bound.
class Search {
public:
  Search(const ExchangePhase &phase, const SchedulerOptions &options,
         ArrayRef<uint32_t> room)
      : phase(phase), maxRowBytes(options.maxRowBytes.value_or(UINT32_MAX)),
        mayPair(options.mayPair), room(room), bound(getLowerBound(phase)) {}

  llvm::Expected<ScheduledPhase> run();

private:
  void tryOrders(Workload &workload);
  void trySplitting(Workload &workload);
  void tryRationing(const Workload &paired);
  void attempt(Workload &workload, Policy policy, int64_t ceiling = kMaxStart);
  void attempt(Workload &workload,
               function_ref<bool(int32_t, Timeline &)> placeJobs);
  void consider(Workload &workload, Schedule schedule, PhaseReport report);
  /// The bytes by which a row exceeds the budget or its room.
  int64_t getExcess(int tile, int64_t bytes) const {
    return bytes -
           (room.empty() ? maxRowBytes : std::min(maxRowBytes, room[tile]));
  }
  int64_t getMostExcess(ArrayRef<uint32_t> rowBytes) const;

  /// The horizon that is `fraction` above what is possible.
  int64_t getCeiling(double fraction) const {
    return int64_t(double(bound.cycles) * (1 + fraction)) + kLatency;
  }
  bool isWithin(double fraction) const {
    return best && best->report.horizon <= getCeiling(fraction);
  }
  /// Whether an order that seldom wins could gain enough for its time.
  bool isWorthMore(const Workload &workload) const {
    return !isWithin(0.03) &&
           (!best || kJobsPerCycle * (best->report.horizon - getCeiling(0)) >
                         std::ssize(workload.list.jobs));
  }

  const ExchangePhase &phase;
  uint32_t maxRowBytes;
  bool mayPair;
  ArrayRef<uint32_t> room;
  LowerBound bound;
  std::optional<ScheduledPhase> best;
  /// Of the attempts whose rows were too large, the one that came closest.
  std::optional<PhaseReport> closest;
  /// Likewise, of those that kept to the budget but not to the room.
  std::optional<ScheduledPhase> cramped;
};

} // namespace

int64_t scheduler::getCost(const PhaseReport &report) {
  return report.horizon + report.maxRowBytes / kRowBytesPerCycle;
}

int64_t Search::getMostExcess(ArrayRef<uint32_t> rowBytes) const {
  int64_t most = 0;
  for (auto [tile, bytes] : llvm::enumerate(rowBytes))
    most = std::max(most, getExcess(tile, bytes));
  return most;
}

void Search::consider(Workload &workload, Schedule schedule,
                      PhaseReport report) {
  int64_t excess = getMostExcess(report.rowBytes);
  if (excess == 0) {
    workload.fits = true;
    if (!best || getCost(report) < getCost(best->report))
      best = {std::move(schedule), std::move(report)};
    return;
  }
  if (workload.oversizedRows.empty() ||
      excess < getMostExcess(workload.oversizedRows))
    workload.oversizedRows = report.rowBytes;
  if (report.maxRowBytes > maxRowBytes) {
    if (!closest || report.maxRowBytes < closest->maxRowBytes)
      closest = std::move(report);
  } else if (!cramped || excess < getMostExcess(cramped->report.rowBytes)) {
    cramped = {std::move(schedule), std::move(report)};
  }
}

void Search::attempt(Workload &workload,
                     function_ref<bool(int32_t, Timeline &)> placeJobs) {
  if (isWithin(0.01))
    return;
  // Shared instructions may turn out misaligned, or too long. That is rare.
  for (bool sharesInstructions : {true, false}) {
    Timeline timeline(workload.list, sharesInstructions);
    if (!placeJobs(best ? best->report.horizon - 1 : kMaxStart, timeline))
      return;
    Schedule schedule = timeline.takeSchedule();
    llvm::Expected<PhaseReport> report = measure(schedule, phase);
    if (report || !sharesInstructions)
      return consider(workload, std::move(schedule),
                      llvm::cantFail(std::move(report)));
    llvm::consumeError(report.takeError());
  }
}

void Search::attempt(Workload &workload, Policy policy, int64_t ceiling) {
  if (workload.list.hasContention())
    policy.lookahead = std::min(policy.lookahead, kContendedLookahead);
  attempt(workload, [&](int32_t limit, Timeline &timeline) {
    return dispatch(workload.list, workload.layout, policy,
                    std::min<int64_t>(limit, ceiling), timeline);
  });
}

void Search::tryOrders(Workload &workload) {
  const JobList &list = workload.list;
  const ChannelList &layout = workload.layout;
  if (layout.isTangled)
    trySplitting(workload);
  if (list.jobs.size() > kLargePhase) {
    attempt(workload, kRotation, getCeiling(0.15));
    if (!isWithin(0.15))
      attempt(workload, kGreedy);
  } else {
    attempt(workload, kRotation);
    if (layout.sharesPairedSenders && !layout.isTangled && !isWithin(0.03))
      attempt(workload, kStaggeredRotation);
    if (!layout.isInAddressOrder && !layout.isTangled && isWorthMore(workload))
      attempt(workload, kRotationByAddress);
    if (list.dependencies.empty() && !layout.isTangled)
      attempt(workload, [&](int32_t limit, Timeline &timeline) {
        return placeByMatching(list, layout, limit, timeline);
      });
    if (layout.hasSeveralStages && !layout.isTangled && isWorthMore(workload))
      attempt(workload, kStagedGreedy);
    // The orders above know nothing of elements and dependencies.
    if (list.hasContention() ? !isWithin(0.03) : isWorthMore(workload))
      attempt(workload, kGreedy);
    if (list.receivers.size() == list.jobs.size() && !layout.isTangled)
      trySplitting(workload);
  }
  if (!workload.fits && !workload.oversizedRows.empty())
    for (const Policy &policy : {kRotationByAddress, kStrict, kStrictByAddress})
      attempt(workload, policy);
}

void Search::trySplitting(Workload &workload) {
  if (workload.items < kLongItems * workload.list.jobs.size())
    return;
  auto aimAt = [&](int64_t aim) {
    attempt(workload, [&](int32_t limit, Timeline &timeline) {
      return placeBySplitting(workload.list, aim, limit, timeline);
    });
  };
  aimAt(getCeiling(0.01));
  // Where lanes are short, more patience lets more tiles share a message.
  if (best && !isWithin(0.03))
    aimAt((getCeiling(0) + best->report.horizon) / 2);
}

/// Unpairs windows of the tiles whose rows were too long, in rounds that expect
/// ever fewer bytes from each, until the rows fit.
void Search::tryRationing(const Workload &paired) {
  std::vector<uint32_t> rows = paired.oversizedRows;
  std::vector<int64_t> windows(kNumTiles);
  llvm::BitVector unpaired(phase.transfers.size());
  for (int round = 0;
       round < kMaxRationingRounds && !rows.empty() && !isWithin(0.03);
       ++round) {
    for (auto [tile, bytes] : llvm::enumerate(rows))
      if (int64_t excess = getExcess(tile, bytes); excess > 0)
        windows[tile] +=
            llvm::divideCeil(excess << round, kBytesPerUnpairedWindow);
    llvm::BitVector before =
        std::exchange(unpaired, chooseUnpaired(paired.list, windows));
    if (unpaired == before)
      continue;
    Workload rationed(phase, {.unpaired = unpaired});
    if (rationed.pairedItems == 0)
      return;
    tryOrders(rationed);
    if (rationed.fits)
      return;
    rows = std::move(rationed.oversizedRows);
  }
}

/// No schedule without pairing takes fewer cycles.
static int64_t getMostWordsReceived(const ExchangePhase &phase) {
  std::vector<int64_t> words(kNumTiles);
  for (const Transfer &transfer : phase.transfers)
    for (const Destination &destination : transfer.destinations)
      words[destination.tile] += transfer.words;
  return std::ranges::max(words);
}

llvm::Expected<ScheduledPhase> Search::run() {
  Workload paired(phase, {.pair = mayPair});
  tryOrders(paired);
  if (paired.pairedItems > 0)
    tryRationing(paired);
  // Ordinary windows take fewer controls, and never wait for a change of
  // leader.
  if (paired.pairedItems > 0 && !isWithin(0.03) &&
      (!best ||
       getMostWordsReceived(phase) + kLatency < best->report.horizon)) {
    Workload ordinary(phase, {.pair = false});
    tryOrders(ordinary);
  }

  if (!best)
    best = std::move(cramped);
  if (best) {
    best->report.lowerBound = bound;
    return std::move(*best);
  }
  if (!closest)
    return makeError("it would take more than {0} cycles", kMaxStart);
  int tile =
      std::ranges::max_element(closest->rowBytes) - closest->rowBytes.begin();
  size_t numTransfers =
      llvm::count_if(phase.transfers, [&](const Transfer &transfer) {
        return transfer.source == tile ||
               llvm::any_of(
                   transfer.destinations,
                   [&](const Destination &each) { return each.tile == tile; });
      });
  return makeError("no schedule that was tried keeps every row within {0} "
                   "bytes. In the most compact, tile {1} needs {2} bytes for "
                   "the {3} transfers that it takes part in; raise the limit, "
                   "or use fewer and longer transfers",
                   maxRowBytes, tile, closest->maxRowBytes, numTransfers);
}

llvm::Expected<ScheduledPhase>
scheduler::search(const ExchangePhase &phase, const SchedulerOptions &options,
                  ArrayRef<uint32_t> room) {
  return Search(phase, options, room).run();
}

llvm::Expected<ScheduledPhase>
tile::schedulePhase(const ExchangePhase &phase,
                    const SchedulerOptions &options) {
  if (llvm::Error error = checkSchedulable(phase))
    return error;
  return search(phase, options);
}
