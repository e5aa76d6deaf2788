//===- AllocateRegisters.cpp - Gives each value its registers -------------===//

#include "Coalescing.h"
#include "Counts.h"
#include "Spiller.h"
#include "tile/Dialect/Worker/IR/Instructions.h"
#include "tile/Dialect/Worker/Transforms/DeadCode.h"
#include "tile/Dialect/Worker/Transforms/Passes.h"
#include "tile/Target/Machine/CallingConvention.h"

namespace tile::worker {
#define GEN_PASS_DEF_ALLOCATEREGISTERSPASS
#include "tile/Dialect/Worker/Transforms/Passes.h.inc"
} // namespace tile::worker

using namespace mlir;
using namespace tile;
using namespace tile::worker;

//===----------------------------------------------------------------------===//
// Control
//===----------------------------------------------------------------------===//

/// The counter holds the trips that are left after the current one.
static void addCounter(LoopOp op) {
  auto yield = cast<YieldOp>(op.getBody()->getTerminator());
  if (yield.getCondition())
    return;
  InstructionBuilder builder(op.getLoc(), op);
  Trips trips = op.getTrips().getValue();
  --trips.constant;
  // Within another loop, a copy of the count would cost as much as its load.
  Value first = getLoopDepth(op->getBlock()) == 0
                    ? getSharedCount(builder, trips)
                    : builder.getCount(trips);
  if (isFixed(first))
    first = builder.move(first, File::M);
  SmallVector<Value> inits = op.getInits();
  inits.push_back(first);
  Control counted = rebuildWithInits(op, inits);
  op.replaceAllUsesWith(counted->getResults().drop_back());
  op.erase();

  builder.setInsertionPoint(yield);
  Value next = builder.addConstant(
      counted.getBody()->addArgument(first.getType(), first.getLoc()), -1);
  yield.getValuesMutable().append(next);
  yield.getConditionMutable().assign(next);
}

//===----------------------------------------------------------------------===//
// Allocation
//===----------------------------------------------------------------------===//

namespace {
/// Allocates the registers of the supervisor, or of one routine.
class Allocator {
public:
  explicit Allocator(Block &block)
      : block(block), isRoutine(isa<RoutineOp>(block.getParentOp())) {}

  LogicalResult run();

private:
  enum class Outcome { Done, Changed, Stuck };

  int getLimit(File file) const {
    return isRoutine         ? getNumAllocatable(file)
           : file == File::M ? tile::abi::kLinkRegister
                             : 0;
  }
  Outcome runRound();

  Block &block;
  bool isRoutine;
  Spiller spiller;
};
} // namespace

Allocator::Outcome Allocator::runRound() {
  Liveness liveness(block);
  if (liveness.ops.empty())
    return Outcome::Done;
  std::optional<RegisterGroups> groups = coalesce(liveness);
  if (!groups)
    return Outcome::Changed;
  auto spill = [&] {
    if (!isRoutine || !spiller.rewrite())
      return Outcome::Stuck;
    removeDeadCode(block);
    return Outcome::Changed;
  };

  for (File file : {File::M, File::A})
    if (isRoutine)
      spiller.relieve(liveness, *groups, file, getLimit(file));
  if (spill() == Outcome::Changed)
    return Outcome::Changed;

  std::vector<int> numbers(groups->groups.size());
  bool isComplete = true;
  for (File file : {File::M, File::A, File::Slot}) {
    SmallVector<int> positions;
    std::vector<Demand> demands;
    for (auto [position, group] : llvm::enumerate(groups->groups))
      if (group.file == file && !group.members.empty()) {
        positions.push_back(position);
        demands.push_back(group.demand);
      }
    Colouring colouring = colour(demands, getLimit(file));
    isComplete &= colouring.isComplete();
    for (auto [position, demand, number] :
         llvm::zip_equal(positions, demands, colouring.numbers)) {
      numbers[position] = number;
      if (number < 0 && isRoutine && file != File::Slot)
        spiller.makeRoom(liveness, *groups, file, demand);
    }
  }
  if (!isComplete)
    return spill();

  for (Value value : liveness.values) {
    auto [group, offset] = groups->locate(value);
    value.setType(getRegisterType(value).withNumber(numbers[group] + offset));
  }
  for (Operation *op : liveness.ops)
    op->removeDiscardableAttr(kPreferenceName);
  return Outcome::Done;
}

LogicalResult Allocator::run() {
  // Far more than any kernel has needed, in case a round undoes the last.
  constexpr int kMostRounds = 500;
  Outcome outcome = Outcome::Changed;
  for (int round = 0; round < kMostRounds && outcome == Outcome::Changed;
       ++round)
    outcome = runRound();
  if (outcome == Outcome::Done)
    return success();
  return block.getParentOp()->emitOpError(
      "needs more registers and spill slots than there are");
}

static LogicalResult checkSelected(Operation *op) {
  bool isSelected =
      isa<Control, YieldOp, RoutineOp, RunOp, FixedOp, JoinOp, SplitOp, MoveOp,
          Instruction>(op) &&
      llvm::all_of(op->getResultTypes(), llvm::IsaPred<RegisterType>);
  if (!isSelected)
    return op->emitOpError(
        "is no instruction; run convert-vector-to-worker first");
  auto control = dyn_cast<Control>(op);
  if (control && !op->getParentOfType<RoutineOp>() &&
      (isa<WhenOp>(op)
           ? !cast<WhenOp>(op).getCondition()
           : !cast<YieldOp>(control.getBody()->back()).getCondition()))
    return op->emitOpError("needs a register, as the supervisor runs it");
  return success();
}

namespace {
struct AllocateRegistersPass
    : worker::impl::AllocateRegistersPassBase<AllocateRegistersPass> {
  void runOnOperation() override {
    Block &supervisor = *getOperation().getBody();
    if (supervisor
            .walk([](Operation *op) -> WalkResult { return checkSelected(op); })
            .wasInterrupted())
      return signalPassFailure();
    for (RoutineOp routine : supervisor.getOps<RoutineOp>()) {
      routine.walk([](WhenOp op) { getOrAddCondition(op); });
      routine.walk(addCounter);
      // The schedule of a `rpt` is proved to fit.
      routine.walk([](Control op) {
        if (!isa<RepeatOp>(op))
          carryInSlots(op);
      });
      if (failed(Allocator(*routine.getBody()).run()))
        return signalPassFailure();
    }
    if (failed(Allocator(supervisor).run()))
      signalPassFailure();
  }
};
} // namespace
