//===- PipelineLoops.cpp - Overlaps the trips of innermost loops ----------===//

#include "LoopBody.h"
#include "Ordering.h"
#include "Pacing.h"
#include "PairLoads.h"
#include "Registers/Spiller.h"
#include "tile/Dialect/Worker/IR/Instructions.h"
#include "tile/Dialect/Worker/Transforms/DeadCode.h"
#include "tile/Dialect/Worker/Transforms/Passes.h"

namespace tile::worker {
#define GEN_PASS_DEF_PIPELINELOOPSPASS
#include "tile/Dialect/Worker/Transforms/Passes.h.inc"
} // namespace tile::worker

using namespace mlir;
using namespace tile;
using namespace tile::worker;

/// A longer body gains too little for the search and the code that it takes.
constexpr int kMostInstructions = 128;

/// How far above its least interval a loop may end up.
static int getMostIdleBundles(int interval) { return 3 + interval / 12; }

/// The loads that it takes to fetch `value`.
static int countLoads(Value value) {
  return llvm::divideCeil(getRegisterType(value).getWidth(), 2);
}

/// The value from outside that is cheapest to fetch for each of its uses, and
/// the loads that this takes.
static std::pair<Value, int> findRarestInvariant(const LoopBody &body,
                                                 File file) {
  llvm::MapVector<Value, int> loads;
  for (Operation &op : body.block->without_terminator())
    for (Value value :
         llvm::SetVector<Value>(llvm::from_range, op.getOperands()))
      if (body.isInvariant(value) && !isFixed(value) &&
          getRegisterType(value).getFile() == file)
        loads[value] += countLoads(value);
  if (loads.empty())
    return {};
  return *llvm::min_element(loads, llvm::less_second());
}

/// Has the main lane fetch `value` for each op that reads it.
static void reloadInLoop(const LoopBody &body, Value value) {
  InstructionBuilder builder(value.getLoc(), body.block->getParentOp());
  Operation *source = value.getDefiningOp();
  SmallVector<Value, 2> slots;
  if (!isRematerializable(source) || getLane(source) != ipu::Lane::Main)
    slots = storeInSlots(builder, value);
  for (Operation &op : body.block->without_terminator()) {
    if (!llvm::is_contained(op.getOperands(), value))
      continue;
    builder.setInsertionPoint(&op);
    auto copy = dyn_cast<MoveOp>(op);
    if (copy && !slots.empty() && copy.getType() == value.getType())
      copy.setOperand(slots.front());
    else
      op.replaceUsesOfWith(
          value, slots.empty()
                     ? builder.clone(*source)->getResult(0)
                     : loadFromSlots(builder, slots,
                                     getRegisterType(value).getFile()));
  }
}

/// Frees a register of `file`, if the main lane can spare at most so many
/// slots.
static bool freeRegister(const LoopBody &body, File file, int slots) {
  auto [value, loads] = findRarestInvariant(body, file);
  if (!value || loads > slots)
    return false;
  reloadInLoop(body, value);
  return true;
}

static void pipeline(LoopOp loop) {
  Trips trips = loop.getTrips().getValue();
  if (!loop.getBody()->getOps<Control>().empty() ||
      (trips.kind == Trips::Kind::Constant &&
       (trips.constant < kMostStages || trips.constant > ipu::kMaxRepeatCount)))
    return;
  auto isTooLong = [&] {
    return llvm::count_if(*loop.getBody(), [](Operation &op) {
             return isIssued(&op);
           }) > kMostInstructions;
  };

  for (int idle = 0; !isTooLong();) {
    std::optional<LoopBody> body = LoopBody::get(loop);
    if (!body || body->ops.empty())
      return;
    const LoopProblem &problem = body->problem;
    auto isCrowded = [&](File file) {
      return problem.getPressure(file) > getNumSchedulable(file);
    };
    if (isCrowded(File::A) || isCrowded(File::M)) {
      if (!freeRegister(*body, isCrowded(File::A) ? File::A : File::M,
                        kMostInstructions))
        return;
      continue;
    }
    if (idle > getMostIdleBundles(problem.getLeastInterval()))
      return;
    int interval = problem.getLeastInterval() + idle;
    if (std::optional<LoopSchedule> schedule = scheduleLoop(problem, interval))
      return expandLoop(*body, *schedule);
    if (!freeRegister(*body, File::A,
                      interval - problem.countInLane(ipu::Lane::Main)))
      ++idle;
  }
}

namespace {
struct PipelineLoopsPass
    : worker::impl::PipelineLoopsPassBase<PipelineLoopsPass> {
  void runOnOperation() override {
    for (RoutineOp routine : getOperation().getOps<RoutineOp>()) {
      WalkResult isScheduled = routine.walk([](Operation *op) {
        return isBundled(op) ? WalkResult::interrupt() : WalkResult::advance();
      });
      if (isScheduled.wasInterrupted())
        continue;
      routine.walk(paceRow);
      // So that no read-only register counts as a value of a loop's body.
      routine.walk([&](FixedOp op) {
        op->moveBefore(routine.getBody(), routine.getBody()->begin());
      });
      routine.walk(pairLoads);
      routine.walk([](Block *block) { orderForPressure(*block); });
      routine.walk(pipeline);
      removeDeadCode(*routine.getBody());
    }
  }
};
} // namespace
