//===- DeadCode.cpp - Removes what no store depends on --------------------===//

#include "tile/Dialect/Worker/Transforms/DeadCode.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;

Control worker::rebuildWithInits(Control op, ValueRange inits) {
  op.getInitsMutable().assign(inits);
  auto rebuilt = cast<Control>(Operation::create(
      op.getLoc(), op->getName(), inits.getTypes(), op->getOperands(),
      op->getDiscardableAttrDictionary(), op->getPropertiesStorage(), {},
      /*numRegions=*/1));
  OpBuilder(op).insert(rebuilt);
  rebuilt->getRegion(0).takeBody(op->getRegion(0));
  return rebuilt;
}

static YieldOp getYield(Control op) {
  return cast<YieldOp>(op.getBody()->back());
}

namespace {
/// What is needed, found by walking back from the effects.
class Needs {
public:
  explicit Needs(Block &block);

  bool contains(Operation *op) const { return ops.contains(op); }
  bool contains(Value value) const { return values.contains(value); }

private:
  void add(Operation *op);
  void add(Value value) {
    if (value && values.insert(value).second)
      pending.push_back(value);
  }

  Block &root;
  DenseSet<Operation *> ops;
  DenseSet<Value> values;
  SmallVector<Value> pending;
};
} // namespace

void Needs::add(Operation *op) {
  if (!ops.insert(op).second)
    return;
  ValueRange operands = op->getOperands();
  if (auto control = dyn_cast<Control>(op)) {
    operands = operands.drop_front(op->getNumResults());
    ops.insert(getYield(control));
    add(getYield(control).getCondition());
  }
  for (Value operand : operands)
    add(operand);
  if (op->getBlock() != &root)
    add(op->getParentOp());
}

Needs::Needs(Block &block) : root(block) {
  block.walk([&](Operation *op) {
    if (isa<YieldOp>(op) ? !isa<Control>(op->getParentOp())
                         : !isa<Control>(op) && !wouldOpBeTriviallyDead(op))
      add(op);
  });
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    auto result = dyn_cast<OpResult>(value);
    if (!result && value.getParentBlock() == &root)
      continue;
    Operation *op =
        result ? result.getOwner() : value.getParentBlock()->getParentOp();
    add(op);
    auto control = dyn_cast<Control>(op);
    if (!control)
      continue;
    unsigned number = result ? result.getResultNumber()
                             : cast<BlockArgument>(value).getArgNumber();
    add(op->getOperand(number));
    // Only a loop passes what it yields to its own arguments.
    if (result || !isa<WhenOp>(op))
      add(getYield(control).getValues()[number]);
  }
}

/// Lets the users of what `op` passes through unchanged take it directly.
static void forwardUnchanged(Control op) {
  for (BlockArgument argument : op.getBody()->getArguments()) {
    unsigned number = argument.getArgNumber();
    if (getYield(op).getValues()[number] != argument)
      continue;
    argument.replaceAllUsesWith(op->getOperand(number));
    op->getResult(number).replaceAllUsesWith(op->getOperand(number));
  }
}

static void eraseCarried(Control op, const llvm::BitVector &dead) {
  SmallVector<Value> inits, yielded, results;
  llvm::BitVector live = dead;
  live.flip();
  for (unsigned number : live.set_bits()) {
    inits.push_back(op->getOperand(number));
    yielded.push_back(getYield(op).getValues()[number]);
    results.push_back(op->getResult(number));
  }
  getYield(op).getValuesMutable().assign(yielded);
  Control rebuilt = rebuildWithInits(op, inits);
  for (unsigned number : dead.set_bits())
    rebuilt.getBody()->getArgument(number).dropAllUses();
  rebuilt.getBody()->eraseArguments(dead);
  for (auto [old, result] : llvm::zip_equal(results, rebuilt->getResults()))
    old.replaceAllUsesWith(result);
  op->dropAllUses();
  op->erase();
}

static void sweep(Block &block, const Needs &needs) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (!needs.contains(&op)) {
      if (Operation *partner = getBundleStart(&op); partner != &op)
        setBundled(partner, false);
      op.dropAllDefinedValueUses();
      op.erase();
      continue;
    }
    auto control = dyn_cast<Control>(op);
    if (!control)
      continue;
    llvm::BitVector dead(op.getNumResults());
    for (BlockArgument argument : control.getBody()->getArguments()) {
      unsigned number = argument.getArgNumber();
      if (needs.contains(op.getResult(number)))
        continue;
      if (isa<WhenOp>(op) && needs.contains(argument))
        argument.replaceAllUsesWith(op.getOperand(number));
      dead[number] = isa<WhenOp>(op) || !needs.contains(argument);
    }
    Block *body = control.getBody();
    if (dead.any())
      eraseCarried(control, dead);
    sweep(*body, needs);
  }
}

void worker::removeDeadCode(Block &block) {
  block.walk(forwardUnchanged);
  sweep(block, Needs(block));
}
