//===- Bundle.cpp - Pairs main and aux instructions -----------------------===//

#include "tile/Dialect/Worker/IR/Instructions.h"
#include "tile/Dialect/Worker/Transforms/Passes.h"

namespace tile::worker {
#define GEN_PASS_DEF_BUNDLEPASS
#include "tile/Dialect/Worker/Transforms/Passes.h.inc"
} // namespace tile::worker

using namespace mlir;
using namespace tile;
using namespace tile::worker;

namespace {
/// Times the ops of one block. Memory is reached only by the main lane and the
/// accumulators only by the aux lane, so order within a lane protects both.
class Bundler {
public:
  void run(Block &block);

private:
  struct Register {
    int lastRead = 0, lastWritten = 0;
  };
  /// What comes first at one time.
  enum Rank { Main, Aux, Regrouping };

  void forEachRegister(ValueRange values,
                       llvm::function_ref<void(Register &)> visit);
  int getEarliest(Operation *op);
  void place(Operation *op, int time);

  DenseMap<std::pair<int, int>, Register> registers;
  DenseMap<Operation *, std::pair<int, Rank>> places;
  /// The last time that each lane is in use, and that either is.
  std::array<int, 2> lanes = {};
  int end = 0;
};
} // namespace

void Bundler::forEachRegister(ValueRange values,
                              llvm::function_ref<void(Register &)> visit) {
  for (Value value : values) {
    RegisterType type = getRegisterType(value);
    for (int unit : llvm::seq(type.getWidth()))
      visit(registers[{int(type.getFile()), type.getNumber() + unit}]);
  }
}

int Bundler::getEarliest(Operation *op) {
  int time = lanes[int(getLane(op))] + 1;
  forEachRegister(op->getOperands(), [&](Register &operand) {
    time = std::max(time, operand.lastWritten + 1);
  });
  forEachRegister(op->getResults(), [&](Register &result) {
    time = std::max({time, result.lastRead, result.lastWritten + 1});
  });
  // A pair exists only once both its halves do.
  for (Value operand : op->getOperands())
    time = std::max(time, places.lookup(operand.getDefiningOp()).first + 1);
  // Last of all, a loop's decrement can be part of its branch.
  auto yield = dyn_cast<YieldOp>(op->getBlock()->back());
  if (yield && llvm::is_contained(op->getResults(), yield.getCondition()))
    time = std::max(time, end);
  return time;
}

void Bundler::place(Operation *op, int time) {
  places[op] = {time, getLane(op) == ipu::Lane::Main ? Main : Aux};
  lanes[int(getLane(op))] = time;
  end = std::max(end, time);
  forEachRegister(op->getOperands(), [&](Register &operand) {
    operand.lastRead = std::max(operand.lastRead, time);
  });
  forEachRegister(op->getResults(),
                  [&](Register &result) { result.lastWritten = time; });
}

void Bundler::run(Block &block) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  for (Operation *op : ops) {
    if (isa<JoinOp, SplitOp, FixedOp>(op)) {
      int time = 0;
      for (Value operand : op->getOperands())
        time = std::max(time, places.lookup(operand.getDefiningOp()).first);
      places[op] = {time, Regrouping};
    } else if (!isIssued(op) || !canBundle(op)) {
      places[op] = {++end, Main};
      lanes = {end, end};
    } else if (getBundleStart(op) == op) {
      Operation *last = getBundleEnd(op);
      int time = std::max(getEarliest(op), getEarliest(last));
      place(op, time);
      place(last, time);
    }
  }

  llvm::stable_sort(ops, [&](Operation *a, Operation *b) {
    return places.at(a) < places.at(b);
  });
  for (Operation *op : ops)
    op->moveBefore(&block, block.end());
  for (auto [first, second] : llvm::zip(ops, llvm::drop_begin(ops)))
    if (places.at(second).second == Aux &&
        places.at(first).first == places.at(second).first)
      setBundled(first, true);
}

namespace {
struct BundlePass : worker::impl::BundlePassBase<BundlePass> {
  void runOnOperation() override {
    WalkResult checked = getOperation().walk([](Operation *op) -> WalkResult {
      for (Type type : op->getResultTypes())
        if (auto registers = dyn_cast<RegisterType>(type);
            !registers || !registers.isAllocated())
          return op->emitOpError(
              "has no register; run worker-allocate-registers "
              "first");
      return success();
    });
    if (checked.wasInterrupted())
      return signalPassFailure();
    for (RoutineOp routine : getOperation().getOps<RoutineOp>())
      routine.walk([](Block *block) { Bundler().run(*block); });
  }
};
} // namespace
