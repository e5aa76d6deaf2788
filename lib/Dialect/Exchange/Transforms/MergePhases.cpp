//===- MergePhases.cpp - Sinks phases into later ones ---------------------===//

#include "tile/Dialect/Exchange/IR/Builders.h"
#include "tile/Dialect/Exchange/Transforms/Passes.h"

namespace tile::exchange {
#define GEN_PASS_DEF_EXCHANGEMERGEPHASESPASS
#include "tile/Dialect/Exchange/Transforms/Passes.h.inc"
} // namespace tile::exchange

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

namespace {
/// The bytes of one phase's buffers that the calls after it touch.
class LaterAccesses {
public:
  explicit LaterAccesses(PhaseOp phase) : phase(phase) {}

  void add(exchange::CallOp call, SymbolTableCollection &symbols);
  /// Whether running the phase after the calls could change a result.
  bool dependOnPhase();

private:
  struct Access {
    int64_t begin, end;
    bool written;
  };

  bool conflicts(Endpoint at, uint32_t words, bool written) const;

  PhaseOp phase;
  /// By the phase's number for the buffer, and by tile.
  DenseMap<std::pair<unsigned, unsigned>, SmallVector<Access, 2>> accesses;
};

/// The buffers that a phase sends from and stores to.
struct PhaseEffects {
  explicit PhaseEffects(PhaseOp phase);

  SmallVector<Value> sent, stored;
};
} // namespace

void LaterAccesses::add(exchange::CallOp call, SymbolTableCollection &symbols) {
  SmallVector<worker::KernelOp> kernels = call.getKernelOps(symbols);
  OperandRange buffers = phase.getBuffers();
  for (const CallGroup &group : *call.getCalls())
    for (auto [operand, rule] :
         llvm::zip(group.operands, kernels[group.kernel].getOperandRules())) {
      auto found = llvm::find(buffers, call.getBuffers()[operand.buffer]);
      if (found == buffers.end())
        continue;
      for (TileNumber tile : group.tiles)
        accesses[{found - buffers.begin(), tile}].push_back(
            {operand.offset, operand.offset + operand.bytes, rule.written});
    }
}

bool LaterAccesses::conflicts(Endpoint at, uint32_t words, bool written) const {
  auto found = accesses.find({at.buffer, at.tile});
  return found != accesses.end() &&
         llvm::any_of(found->second, [&](Access access) {
           return (written || access.written) && at.offset < access.end &&
                  access.begin < at.offset + 4 * int64_t(words);
         });
}

bool LaterAccesses::dependOnPhase() {
  const TransferTable &table = *phase.getTransfers();
  return !accesses.empty() &&
         llvm::any_of(table, [&](const TransferTable::Entry &entry) {
           return conflicts(entry.source, entry.words, /*written=*/false) ||
                  llvm::any_of(table.getDestinations(entry), [&](Endpoint to) {
                    return conflicts(to, entry.words, /*written=*/true);
                  });
         });
}

PhaseEffects::PhaseEffects(PhaseOp phase) {
  const TransferTable &table = *phase.getTransfers();
  OperandRange buffers = phase.getBuffers();
  SmallVector<bool> isSent(buffers.size()), isStored(buffers.size());
  for (const TransferTable::Entry &entry : table)
    isSent[entry.source.buffer] = true;
  for (Endpoint destination : table.getDestinations())
    isStored[destination.buffer] = true;
  for (auto [number, buffer] : llvm::enumerate(buffers)) {
    if (isSent[number])
      sent.push_back(buffer);
    if (isStored[number])
      stored.push_back(buffer);
  }
}

/// Whether one phase sends from a buffer that the other stores to. Merged, they
/// would wait for each other on that buffer's elements.
static bool areChained(PhaseOp first, PhaseOp second) {
  auto intersect = [](ArrayRef<Value> a, ArrayRef<Value> b) {
    return std::ranges::find_first_of(a, b) != a.end();
  };
  PhaseEffects a(first), b(second);
  return intersect(a.stored, b.sent) || intersect(a.sent, b.stored);
}

/// The next phase of the block, if `phase` can join it.
static PhaseOp findTarget(PhaseOp phase, SymbolTableCollection &symbols) {
  LaterAccesses later(phase);
  for (Operation *op = phase->getNextNode(); op; op = op->getNextNode()) {
    if (auto next = dyn_cast<PhaseOp>(op))
      return later.dependOnPhase() || areChained(phase, next) ? nullptr : next;
    if (auto call = dyn_cast<exchange::CallOp>(op))
      later.add(call, symbols);
    else if (!isa<BufferOp, BindOp>(op))
      break;
  }
  return nullptr;
}

static PhaseOp merge(PhaseOp first, PhaseOp second) {
  PhaseBuilder transfers;
  transfers.append(first);
  transfers.append(second);
  OpBuilder builder(second);
  PhaseOp merged = transfers.create(
      builder, builder.getFusedLoc({first.getLoc(), second.getLoc()}),
      (first.getName() + " + " + second.getName()).str());
  first.erase();
  second.erase();
  return merged;
}

static void mergePhases(Block &block, SymbolTableCollection &symbols) {
  for (auto op = block.begin(); op != block.end();) {
    if (auto repeat = dyn_cast<RepeatOp>(*op))
      mergePhases(*repeat.getBody(), symbols);
    auto phase = dyn_cast<PhaseOp>(*op++);
    PhaseOp target = phase ? findTarget(phase, symbols) : nullptr;
    if (target)
      op = merge(phase, target)->getIterator();
  }
}

namespace {
struct MergePhasesPass
    : exchange::impl::ExchangeMergePhasesPassBase<MergePhasesPass> {
  void runOnOperation() override {
    if (getOperation()->hasAttr(
            ExchangeDialect::SupportEndAttrHelper::getNameStr()))
      return markAllAnalysesPreserved();
    SymbolTableCollection symbols;
    for (Block &block : getOperation().getBody())
      mergePhases(block, symbols);
  }
};
} // namespace
