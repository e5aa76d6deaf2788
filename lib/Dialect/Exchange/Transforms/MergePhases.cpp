//===- MergePhases.cpp - Moves phases into others -------------------------===//

#include "Finalists.h"
#include "PhaseEffects.h"

#include "tile/Dialect/Exchange/IR/Builders.h"
#include "tile/Dialect/Exchange/Transforms/Passes.h"
#include "tile/Placement/LiveBytes.h"

#include "mlir/IR/Threading.h"
#include "llvm/ADT/SmallVectorExtras.h"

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
struct Phase {
  PhaseOp op;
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
  bool canPassCalls(const Phase &phase, Operation *after, Operation *before);
  SmallVector<unsigned> getBuffers(PhaseOp phase) const {
    return llvm::map_to_vector(phase.getBuffers(), [&](Value buffer) {
      return function.buffers.at(buffer);
    });
  }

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
        call && conflicts(phase.op, call, function.symbols))
      return false;
  return true;
}

/// Moves the transfers of `guest` to where `host` is, keeping their order.
void PhaseMerger::merge(const Phase &guest, Phase &host) {
  function.memory.extend(getBuffers(guest.op), host.step);
  host.effects.add(guest.effects);
  PhaseOp first = guest.op, second = host.op;
  if (guest.step > host.step) {
    std::swap(first, second);
    for (Value buffer : second.getBuffers())
      if (Operation *op = buffer.getDefiningOp();
          op->getBlock() == first->getBlock() && first->isBeforeInBlock(op))
        op->moveBefore(first);
  }

  PhaseBuilder transfers;
  transfers.append(first);
  transfers.append(second);
  OpBuilder builder(host.op);
  host.op = transfers.create(
      builder, builder.getFusedLoc({first.getLoc(), second.getLoc()}),
      (first.getName() + " + " + second.getName()).str());
  first.erase();
  second.erase();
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
    if (!canPassCalls(phase, host->op, best ? best->op : phase.op) ||
        !function.memory.canExtend(getBuffers(phase.op), host->step))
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
  if (settled.size() > kMaxHosts)
    settled.pop_front();
}

void PhaseMerger::add(Phase phase) {
  if (open && !open->effects.isChainedWith(phase.effects) &&
      canPassCalls(*open, open->op, phase.op)) {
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
      add({phase, function.steps.at(phase), PhaseEffects(phase)});
    } else if (auto repeat = dyn_cast<RepeatOp>(op)) {
      settleOpenPhase();
      settled.clear();
      PhaseMerger(function).run(*repeat.getBody());
    }
  }
  settleOpenPhase();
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
