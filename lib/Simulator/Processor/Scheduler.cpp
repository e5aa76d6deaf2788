//===- Scheduler.cpp - Who issues in each cycle ---------------------------===//

#include "Scheduler.h"

#include "Repeats.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::processor;

namespace {

class Scheduler {
public:
  Scheduler(Tile &tile, std::optional<uint32_t> returnAddress, int64_t limit)
      : tile(tile), supervisor(tile.supervisor),
        supervisorCode(Decoder::get(tile, /*supervisor=*/true)),
        workerCode(Decoder::get(tile, /*supervisor=*/false)),
        returnAddress(returnAddress), limit(limit),
        takesShortCuts(tile.mode != Mode::Plain) {
    if (llvm::AddOverflow(tile.now, limit, deadline))
      deadline = INT64_MAX;
  }

  Stop run();

  /// Whose turn the current cycle is, or was.
  const Context &getCurrentContext() const {
    return supervisorsTurn == tile.now ? supervisor
                                       : tile.workers[tile.now % kNumWorkers];
  }

private:
  void issueWorker(Context &worker);
  void issueSupervisor();
  bool hasArrived();
  int64_t getNextEvent() const;

  Tile &tile;
  Context &supervisor;
  Decoder &supervisorCode, &workerCode;
  std::optional<uint32_t> returnAddress;
  int64_t limit, deadline;
  bool takesShortCuts;
  /// The last cycle that was the supervisor's.
  int64_t supervisorsTurn = -1;
};

} // namespace

inline void Scheduler::issueWorker(Context &worker) {
  const Issue &issue = workerCode.fetch(worker, worker.pc);
  if (LLVM_UNLIKELY(worker.refetch) && worker.pc % ipu::kBundleBytes &&
      issue.bytes == ipu::kBundleBytes) {
    worker.refetch = false;
    return;
  }
  Repeat &repeat = worker.repeat;
  bool isRepeating = repeat.count;
  if (isRepeating && !issue.repeatable)
    fail("rpt", "a body holds only bundles, and no control or system "
                "instruction");

  worker.next = worker.pc + issue.bytes;
  worker.jumped = false;
  issue.execute(worker);
  tile.counters.inferred += issue.inferred;
  tile.counters.amp += issue.amp;
  if (isRepeating && worker.next == repeat.end && --repeat.count)
    worker.next = repeat.first;
  worker.pc = worker.next;
  worker.ready = tile.now + issue.cycles;
  worker.refetch = worker.jumped || issue.cycles > ipu::kRoundCycles;

  if (!repeat.count || worker.pc != repeat.first || !takesShortCuts)
    return;
  if (tile.mode == Mode::TimingOnly && !isRepeating)
    repeatInClosedForm(worker, workerCode, deadline);
  if (repeat.count)
    repeatInStep(worker, workerCode, deadline);
}

/// Stops the run if the supervisor has branched to where it should end.
bool Scheduler::hasArrived() {
  if (!supervisor.jumped)
    return false;
  bool halts = tile.onCard && supervisor.pc == 0;
  if (!halts && supervisor.pc != returnAddress)
    return false;
  if (tile.numActive)
    fail("launch", "the supervisor returned while a worker is active");
  supervisor.jumped = false;
  tile.stop = Stop{halts ? Stop::Kind::Halt : Stop::Kind::Return, tile.now,
                   supervisor.pc};
  return true;
}

void Scheduler::issueSupervisor() {
  const Issue &issue = supervisorCode.fetch(supervisor, supervisor.pc);
  for (uint32_t rest = issue.reads; rest; rest &= rest - 1) {
    if (tile.now < tile.resultReady[std::countr_zero(rest)]) {
      supervisor.ready = tile.now + ipu::kRoundCycles;
      return;
    }
  }

  supervisor.next = supervisor.pc + issue.bytes;
  supervisor.jumped = false;
  tile.failedSync.reset();
  issue.main.run(supervisor, issue.main);
  tile.counters.inferred += issue.inferred;
  supervisor.pc = supervisor.next;
  constexpr uint32_t kWritable = (1 << ipu::kNumWritableM) - 1;
  for (uint32_t rest = issue.writes & kWritable; rest; rest &= rest - 1)
    tile.resultReady[std::countr_zero(rest)] = tile.now + ipu::kResultCycles;
  if (supervisor.jumped)
    supervisor.ready = tile.now + ipu::kBranchCycles;
}

/// A cycle before which nothing happens.
int64_t Scheduler::getNextEvent() const {
  int64_t next = deadline;
  if (tile.numActive < kNumWorkers && !tile.isSupervisorWaiting())
    next = std::min(next, supervisor.ready);
  for (const Context &worker : tile.workers)
    if (worker.active)
      next = std::min(next, worker.ready);
  return next;
}

Stop Scheduler::run() {
  Context *owner = &tile.workers[tile.now % kNumWorkers];
  for (;;) {
    bool isIdle = false;
    if (owner->active) {
      isIdle = tile.now < owner->ready;
      if (!isIdle)
        issueWorker(*owner);
    } else if (tile.now < std::max(supervisor.ready, owner->released)) {
      isIdle = true;
    } else {
      supervisorsTurn = tile.now;
      if (hasArrived())
        return *std::exchange(tile.stop, std::nullopt);
      isIdle = takesShortCuts && tile.isSupervisorWaiting();
      if (!isIdle)
        issueSupervisor();
      if (tile.stop) {
        ++tile.now;
        return *std::exchange(tile.stop, std::nullopt);
      }
    }
    if (tile.now >= deadline)
      fail("limit", "no return after {0} cycles", limit);

    ++tile.now;
    if (++owner == tile.workers.end()) {
      owner = tile.workers.begin();
      // Looking ahead once a round is soon enough.
      if (isIdle && takesShortCuts) {
        tile.now = std::max(tile.now, getNextEvent());
        owner += tile.now % kNumWorkers;
      }
    }
  }
}

Stop processor::schedule(Tile &tile, std::optional<uint32_t> returnAddress,
                         int64_t limit) {
  Scheduler scheduler(tile, returnAddress, limit);
  try {
    return scheduler.run();
  } catch (Violation &violation) {
    const Context &culprit = scheduler.getCurrentContext();
    tile.fault = {violation.rule, std::move(violation.text), tile.now,
                  std::nullopt, culprit.pc};
    if (!culprit.isSupervisor())
      tile.fault.worker = culprit.number;
    return {Stop::Kind::Fault, tile.now, culprit.pc};
  }
}
