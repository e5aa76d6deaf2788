//===- Coalescing.cpp - Ties values together, or copies them --------------===//

#include "Coalescing.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;

namespace {
/// An operand that must lie at `offset` in the registers of `whole`.
struct Tie {
  OpOperand *part;
  Value whole;
  int offset = 0;
};
} // namespace

static SmallVector<Tie> getTies(Operation *op) {
  SmallVector<Tie> ties;
  if (auto join = dyn_cast<JoinOp>(op)) {
    ties = {{&join.getLowMutable(), join},
            {&join.getHighMutable(), join, join.getType().getWidth() / 2}};
  } else if (auto instruction = dyn_cast<Instruction>(op)) {
    for (OpResult result : op->getResults())
      if (OpOperand *tied = instruction.getTiedOperand(result))
        ties.push_back({tied, result});
  } else if (auto control =
                 dyn_cast<Control>(isa<YieldOp>(op) ? op->getParentOp() : op)) {
    for (BlockArgument argument : control.getBody()->getArguments())
      ties.push_back({&op->getOpOperand(argument.getArgNumber()), argument});
  }
  return ties;
}

static Value copy(InstructionBuilder &builder, Value value) {
  return builder.move(value, getRegisterType(value).getFile());
}

/// Whether `use` reads a copy that was made for it alone, just before it.
static bool readsFreshCopy(OpOperand &use) {
  auto move = use.get().getDefiningOp<MoveOp>();
  Operation *user = getBundleStart(use.getOwner());
  if (!move || move->getBlock() != user->getBlock() || !move->hasOneUse())
    return false;
  return std::all_of(
      move->getIterator(), user->getIterator(),
      [](Operation &op) { return isa<MoveOp, JoinOp, SplitOp, FixedOp>(op); });
}

static void copyOperand(OpOperand &use) {
  Value value = use.get();
  InstructionBuilder builder(value.getLoc(), getBundleStart(use.getOwner()));
  use.set(copy(builder, value));
}

static void resolve(const Tie &tie) {
  Operation *op = tie.part->getOwner();
  if (!readsFreshCopy(*tie.part) || !isa<JoinOp, YieldOp>(op))
    return copyOperand(*tie.part);
  if (isa<JoinOp>(op))
    return copyOperand(op->getOpOperand(1 - tie.part->getOperandNumber()));
  // The old value is still needed when the new one arrives.
  Value old = tie.whole;
  InstructionBuilder builder(old.getLoc(), op->getBlock(),
                             op->getBlock()->begin());
  auto uses = llvm::to_vector(llvm::make_pointer_range(old.getUses()));
  Value saved = copy(builder, old);
  for (OpOperand *use : uses)
    use->set(saved);
}

std::optional<RegisterGroups> worker::coalesce(const Liveness &liveness) {
  RegisterGroups groups = liveness.getGroups();
  for (Operation *op : liveness.ops) {
    if (auto split = dyn_cast<SplitOp>(op)) {
      groups.tie(split.getLow(), split.getWhole());
      groups.tie(split.getHigh(), split.getWhole(),
                 split.getLow().getType().getWidth());
    } else if (auto control = dyn_cast<Control>(op)) {
      for (auto [argument, result] :
           llvm::zip_equal(control.getBody()->getArguments(), op->getResults()))
        groups.tie(argument, result);
    }
  }

  // Inner loops go first, so that copies end up outside them.
  SmallVector<std::pair<int, Tie>> ties;
  for (Operation *op : liveness.ops)
    for (const Tie &tie : getTies(op))
      ties.emplace_back(-getLoopDepth(op->getBlock()), tie);
  llvm::stable_sort(ties, llvm::less_first());

  SmallVector<Tie> broken;
  for (auto [negatedDepth, tie] : ties) {
    Value part = tie.part->get();
    if (getLoopDepth(part.getParentBlock()) < -negatedDepth ||
        !groups.tie(part, tie.whole, tie.offset))
      broken.push_back(tie);
  }
  if (broken.empty())
    return groups;
  llvm::for_each(broken, resolve);
  return std::nullopt;
}
