//===- Scheduler.cpp - Who issues in each cycle ---------------------------===//

#include "Scheduler.h"

#include "CopyLoop.h"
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

private:
  Context *getSuccessor(Context *worker) {
    return ++worker == tile.workers.end() ? tile.workers.begin() : worker;
  }
  Context *issueWorkers(Context *first);
  void issueTeam(Team team);
  void issueSupervisor();
  void issueLikewise(ipu::Opcode opcode);
  bool hasArrived();
  int64_t getNextEvent() const;

  Tile &tile;
  Context &supervisor;
  Decoder &supervisorCode, &workerCode;
  std::optional<uint32_t> returnAddress;
  int64_t limit, deadline;
  bool takesShortCuts;
};

} // namespace

inline void Scheduler::issueTeam(Team team) {
  uint32_t pc = team.front()->pc;
  const Issue &issue = workerCode.fetch(*team.front(), pc);
  if (LLVM_UNLIKELY(team.front()->refetch) && pc % ipu::kBundleBytes &&
      issue.bytes == ipu::kBundleBytes) {
    for (Context *worker : team) {
      worker->refetch = false;
      worker->ready += ipu::kRoundCycles;
    }
    return;
  }
  bool isRepeating = team.front()->repeat.count;
  if (isRepeating && !issue.repeatable)
    fail("rpt", "a body holds only bundles, and no control or system "
                "instruction");

  for (Context *worker : team) {
    worker->next = pc + issue.bytes;
    worker->jumped = false;
  }
  issue.execute(team);
  tile.counters.inferred += issue.inferred * team.size();
  tile.counters.amp += issue.amp * team.size();
  int cycles = issue.cycles;
  for (Context *worker : team) {
    Repeat &repeat = worker->repeat;
    bool loops = isRepeating && worker->next == repeat.end && --repeat.count;
    worker->pc = loops ? repeat.first : worker->next;
    worker->ready += cycles;
    worker->refetch = worker->jumped || cycles > ipu::kRoundCycles;
  }
  if (issue.opcode == ipu::Opcode::Rpt && tile.mode == Mode::TimingOnly)
    repeatInClosedForm(team, workerCode, deadline);
}

/// Issues for `first`, and for the workers in the next slots that are at the
/// same point. Returns the last of them, to whose slot the time has moved.
inline Context *Scheduler::issueWorkers(Context *first) {
  std::array<Context *, kNumWorkers> members = {first};
  int size = 1;
  int most =
      takesShortCuts && deadline - tile.now >= kNumWorkers ? kNumWorkers : 1;
  for (Context *other = getSuccessor(first);
       size < most && other->pc == first->pc &&
       other->ready == tile.now + size && other->active &&
       other->refetch == first->refetch &&
       !other->repeat.count == !first->repeat.count;
       other = getSuccessor(other))
    members[size++] = other;

  Context *last = members[size - 1];
  try {
    issueTeam(Team(members.data(), size));
    tile.now += size - 1;
    if (last->repeat.count && last->pc == last->repeat.first && takesShortCuts)
      repeatInStep(*last, workerCode, deadline);
  } catch (const Violation &) {
    tile.now = tile.current->ready;
    throw;
  }
  return tile.current = last;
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

/// Goes on with the loads of weights that follow one. No worker is active, and
/// they name no register, so they take a cycle each.
void Scheduler::issueLikewise(ipu::Opcode opcode) {
  for (const Context &worker : tile.workers)
    if (worker.released > tile.now)
      return;
  while (tile.now + 1 < deadline) {
    const Issue *issue = supervisorCode.tryFetch(supervisor, supervisor.pc);
    if (!issue || issue->opcode != opcode || issue->reads || issue->inferred)
      return;
    ++tile.now;
    issue->main.run(supervisor, issue->main);
    supervisor.pc += issue->bytes;
  }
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
  if (issue.main.run)
    issue.main.run(supervisor, issue.main);
  tile.counters.inferred += issue.inferred;
  tile.dataflow.inputs |= issue.reads & ~tile.dataflow.outputs;
  tile.dataflow.outputs |= issue.writes;
  supervisor.pc = supervisor.next;
  constexpr uint32_t kWritable = (1 << ipu::kNumWritableM) - 1;
  for (uint32_t rest = issue.writes & kWritable; rest; rest &= rest - 1)
    tile.resultReady[std::countr_zero(rest)] = tile.now + ipu::kResultCycles;
  if (takesShortCuts && (issue.opcode == ipu::Opcode::Ld64putcs ||
                         issue.opcode == ipu::Opcode::Ld128putcs))
    issueLikewise(issue.opcode);
  if (!supervisor.jumped)
    return;
  supervisor.ready = tile.now + ipu::kBranchCycles;
  tile.lastTarget = supervisor.pc;
  if (issue.opcode == ipu::Opcode::Brnzdec && takesShortCuts &&
      supervisor.pc != returnAddress)
    copyInClosedForm(tile, supervisorCode, issue, deadline);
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
    tile.current = owner;
    if (owner->active) {
      isIdle = tile.now < owner->ready;
      if (!isIdle)
        owner = issueWorkers(owner);
    } else if (tile.now < std::max(supervisor.ready, owner->released)) {
      isIdle = true;
    } else {
      tile.current = &supervisor;
      if (hasArrived())
        return *std::exchange(tile.stop, std::nullopt);
      isIdle = takesShortCuts && tile.isSupervisorWaiting();
      if (int64_t before = tile.now; !isIdle) {
        issueSupervisor();
        if (tile.now != before)
          owner = &tile.workers[tile.now % kNumWorkers];
      }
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
  try {
    return Scheduler(tile, returnAddress, limit).run();
  } catch (Violation &violation) {
    const Context &culprit = *tile.current;
    tile.fault = {violation.rule, std::move(violation.text), tile.now,
                  std::nullopt, culprit.pc};
    if (!culprit.isSupervisor())
      tile.fault.worker = culprit.number;
    return {Stop::Kind::Fault, tile.now, culprit.pc};
  }
}
