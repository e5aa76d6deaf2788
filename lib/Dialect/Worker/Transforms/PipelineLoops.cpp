//===- PipelineLoops.cpp - Overlaps the trips of innermost loops ----------===//

#include "LoopBody.h"
#include "Ordering.h"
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
constexpr int kMostIdleBundles = 3;

/// The value from outside that the body reads least often, and that count.
static std::pair<Value, int> findRarestInvariant(const LoopBody &body,
                                                 File file) {
  std::pair<Value, int> rarest = {nullptr, kMostInstructions};
  for (auto [atom, number] : body.atoms) {
    int uses = body.problem.values[number].uses.size();
    RegisterType type = getRegisterType(atom.first);
    if (body.isInvariant(atom.first) && type.getFile() == file &&
        type.getWidth() <= 2 && uses < rarest.second)
      rarest = {atom.first, uses};
  }
  return rarest;
}

/// Has the main lane fetch `value` for each instruction that reads it.
static void reloadInLoop(const LoopBody &body, Value value) {
  InstructionBuilder builder(value.getLoc(), body.block->getParentOp());
  Operation *source = value.getDefiningOp();
  Value slot;
  if (!isRematerializable(source) || getLane(source) != ipu::Lane::Main)
    slot = builder.move(value, File::Slot);
  for (Operation *op : body.ops) {
    if (!llvm::is_contained(op->getOperands(), value))
      continue;
    builder.setInsertionPoint(op);
    auto copy = dyn_cast<MoveOp>(op);
    if (copy && slot && copy.getType() == value.getType())
      copy.setOperand(slot);
    else
      op->replaceUsesOfWith(
          value, slot ? builder.move(slot, getRegisterType(value).getFile())
                      : builder.clone(*source)->getResult(0));
  }
}

/// Frees a register of `file`, if the main lane can spare at most so many
/// slots.
static bool freeRegister(const LoopBody &body, File file, int slots) {
  auto [value, uses] = findRarestInvariant(body, file);
  if (!value || uses > slots)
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

  for (int idle = 0; idle <= kMostIdleBundles && !isTooLong();) {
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
      // So that no read-only register counts as a value of a loop's body.
      routine.walk([&](FixedOp op) {
        op->moveBefore(routine.getBody(), routine.getBody()->begin());
      });
      routine.walk([](Block *block) { orderForPressure(*block); });
      routine.walk(pipeline);
      removeDeadCode(*routine.getBody());
    }
  }
};
} // namespace
