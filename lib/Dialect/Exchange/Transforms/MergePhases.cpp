//===- MergePhases.cpp - Moves phases into others -------------------------===//

#include "Finalists.h"
#include "PhaseEffects.h"

#include "tile/Dialect/Exchange/IR/Builders.h"
#include "tile/Dialect/Exchange/Transforms/Passes.h"
#include "tile/Placement/LiveBytes.h"

#include "mlir/IR/Threading.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>

namespace tile::exchange {
#define GEN_PASS_DEF_EXCHANGEMERGEPHASESPASS
#include "tile/Dialect/Exchange/Transforms/Passes.h.inc"
} // namespace tile::exchange

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

/// How many earlier phases one may rise into.
constexpr size_t kMaxHosts = 8;
/// A phase goes further than it must only for so many cycles, since its buffers
/// live longer and its host gets harder to schedule.
constexpr int64_t kMinExtraOverlap = 150;

namespace {
/// Ops that are to share a barrier. They are joined last, so that no table is
/// copied twice.
struct Phase {
  /// In order, with no call between them.
  SmallVector<PhaseOp, 2> ops;
  /// Its number in the program as it was read.
  int step;
  PhaseEffects effects;
};

/// Merges the phases of one block, in order.
class PhaseMerger {
public:
  /// What the blocks of a function share.
  struct Function {
    explicit Function(const FunctionProgram &program, bool mayRise);

    bool mayRise;
    LiveBytes memory;
    DenseMap<Value, unsigned> buffers;
    DenseMap<Operation *, int> steps;
    SymbolTableCollection symbols;
  };

  explicit PhaseMerger(Function &function) : function(function) {}

  void run(mlir::Block &block);

private:
  void add(Phase phase);
  void settleOpenPhase();
  bool rise(const Phase &phase, int64_t minOverlap);
  void merge(const Phase &guest, Phase &host);
  void joinSettled(size_t keep);
  bool canPassCalls(const Phase &phase, Operation *after, Operation *before);
  SmallVector<unsigned> getBuffers(const Phase &phase) const;

  Function &function;
  /// The last phases that stay where they are.
  std::deque<Phase> settled;
  /// The one after them, which may yet sink.
  std::optional<Phase> open;
};
} // namespace

PhaseMerger::Function::Function(const FunctionProgram &program, bool mayRise)
    : mayRise(mayRise), memory(program) {
  for (auto [number, op] : llvm::enumerate(program.bufferOps))
    buffers[BufferOp(op)] = number;
  for (auto [number, op] : llvm::enumerate(program.stepOps))
    steps[op] = number;
}

bool PhaseMerger::canPassCalls(const Phase &phase, Operation *after,
                               Operation *before) {
  for (Operation *op = after->getNextNode(); op != before;
       op = op->getNextNode())
    if (auto call = dyn_cast<exchange::CallOp>(op);
        call && llvm::any_of(phase.ops, [&](PhaseOp each) {
          return conflicts(each, call, function.symbols);
        }))
      return false;
  return true;
}

SmallVector<unsigned> PhaseMerger::getBuffers(const Phase &phase) const {
  llvm::SmallSetVector<unsigned, 8> numbers;
  for (PhaseOp op : phase.ops)
    for (Value buffer : op.getBuffers())
      numbers.insert(function.buffers.at(buffer));
  return llvm::to_vector(numbers);
}

/// Moves `guest` to where `host` is, keeping their order.
void PhaseMerger::merge(const Phase &guest, Phase &host) {
  function.memory.extend(getBuffers(guest), host.step);
  host.effects.add(guest.effects);
  PhaseOp first = host.ops.front();
  if (guest.step < host.step) {
    for (PhaseOp op : guest.ops)
      op->moveBefore(first);
    host.ops.insert(host.ops.begin(), guest.ops.begin(), guest.ops.end());
    return;
  }
  // After each move, `isBeforeInBlock` would number the whole block again.
  DenseSet<Operation *> passed;
  Operation *from = host.ops.back(), *to = PhaseOp(guest.ops.front());
  for (Operation *op = from; op != to; op = op->getNextNode())
    passed.insert(op);
  for (PhaseOp op : guest.ops) {
    for (Value buffer : op.getBuffers())
      if (passed.erase(buffer.getDefiningOp()))
        buffer.getDefiningOp()->moveBefore(first);
    op->moveAfter(host.ops.back());
    host.ops.push_back(op);
  }
}

/// Replaces adjacent `ops` by one.
static void join(MutableArrayRef<PhaseOp> ops) {
  PhaseBuilder transfers;
  SmallVector<Location> locations;
  SmallVector<StringRef> names;
  for (PhaseOp op : ops) {
    transfers.append(op);
    locations.push_back(op.getLoc());
    names.push_back(op.getName());
  }
  OpBuilder builder(ops.back());
  transfers.create(builder, builder.getFusedLoc(locations),
                   llvm::join(names, " + "));
  for (PhaseOp op : ops)
    op.erase();
}

/// Finishes all settled phases but the last `keep`.
void PhaseMerger::joinSettled(size_t keep) {
  for (; settled.size() > keep; settled.pop_front())
    if (settled.front().ops.size() > 1)
      join(settled.front().ops);
}

/// Merges `phase` into the settled one that it overlaps best, if it can reach
/// one that it overlaps by `minOverlap` cycles.
bool PhaseMerger::rise(const Phase &phase, int64_t minOverlap) {
  if (!function.mayRise)
    return false;
  SmallVector<Phase *> hosts;
  for (Phase &host : llvm::reverse(settled)) {
    if (phase.effects.isChainedWith(host.effects))
      break;
    if (int64_t overlap = phase.effects.getOverlap(host.effects);
        overlap >= minOverlap) {
      hosts.push_back(&host);
      minOverlap = overlap + kMinExtraOverlap;
    }
    if (!phase.effects.commutesWith(host.effects))
      break;
  }

  // Each of those is further away than the last, and better.
  Phase *best = nullptr;
  for (Phase *host : hosts) {
    if (!canPassCalls(phase, host->ops.back(),
                      (best ? *best : phase).ops.front()) ||
        !function.memory.canExtend(getBuffers(phase), host->step))
      break;
    best = host;
  }
  if (best)
    merge(phase, *best);
  return best;
}

void PhaseMerger::settleOpenPhase() {
  if (open && !rise(*open, /*minOverlap=*/0))
    settled.push_back(std::move(*open));
  open.reset();
  joinSettled(/*keep=*/kMaxHosts);
}

void PhaseMerger::add(Phase phase) {
  if (open && !open->effects.isChainedWith(phase.effects) &&
      canPassCalls(*open, open->ops.back(), phase.ops.front())) {
    // The two can share a barrier, so one leaves only for more idle ports.
    int64_t wanted = phase.effects.getOverlap(open->effects) + kMinExtraOverlap;
    if (phase.effects.commutesWith(open->effects) && rise(phase, wanted))
      return;
    if (!rise(*open, wanted))
      merge(*open, phase);
  } else {
    settleOpenPhase();
  }
  open = std::move(phase);
}

void PhaseMerger::run(mlir::Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto phase = dyn_cast<PhaseOp>(op)) {
      add({{phase}, function.steps.at(phase), PhaseEffects(phase)});
    } else if (isa<RepeatOp, CaseOp>(op)) {
      settleOpenPhase();
      joinSettled(/*keep=*/0);
      PhaseMerger(function).run(op.getRegion(0).front());
    }
  }
  settleOpenPhase();
  joinSettled(/*keep=*/0);
}

namespace {
struct MergePhasesPass
    : exchange::impl::ExchangeMergePhasesPassBase<MergePhasesPass> {
  using Base::Base;

  void runOnOperation() override {
    auto programs =
        getFinalists(getOperation(), FunctionProgram::Stage::Unplaced);
    if (failed(programs))
      return signalPassFailure();
    parallelForEach(&getContext(), *programs, [&](FunctionProgram &program) {
      if (program.supportEnd)
        return;
      PhaseMerger::Function function(program, rise);
      PhaseMerger(function).run(program.function.front());
    });
  }
};
} // namespace
