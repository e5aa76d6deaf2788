//===- Addressing.cpp - Lets loads and stores add their own base ----------===//
//
// A pointer starts as an operand's address plus an offset. An access can make
// that addition itself, which saves each call a slot and takes a register.
//
//===----------------------------------------------------------------------===//

#include "Selector.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

namespace {
/// All the values that one pointer takes.
struct Pointer {
  /// Returns false if it is used for anything but accesses without a base.
  bool trace(Value first);
  /// Whether `value` moves by as much as the start does, on every path.
  bool holdsStartOnce(Value value) const;

  Instruction start;
  llvm::SmallSetVector<Value, 16> values;
  /// The operand that holds each access's base.
  SmallVector<OpOperand *> bases;
};
} // namespace

/// The base of the access that steps `use`, if there is one and it is zero.
static OpOperand *findFreeBase(OpOperand &use) {
  auto access = cast<Instruction>(use.getOwner());
  if (access->getNumResults() == 0 || access.getOpcode() == Opcode::Stm32step ||
      isMemoryEffectFree(access) || use.getOperandNumber() == 0 ||
      access.getTiedOperand(access->getResults().back()) != &use)
    return nullptr;
  OpOperand *base = &access->getOpOperand(use.getOperandNumber() - 1);
  return getRegisterType(base->get()).getNumber() == ipu::kZeroRegister
             ? base
             : nullptr;
}

bool Pointer::trace(Value first) {
  values.insert(first);
  for (size_t next = 0; next < values.size(); ++next) {
    for (OpOperand &use : values[next].getUses()) {
      Operation *user = use.getOwner();
      if (auto control = dyn_cast<Control>(
              isa<YieldOp>(user) ? user->getParentOp() : user)) {
        values.insert(control.getBody()->getArgument(use.getOperandNumber()));
        values.insert(control->getResult(use.getOperandNumber()));
        continue;
      }
      auto instruction = dyn_cast<Instruction>(user);
      if (!instruction)
        return false;
      if (OpOperand *base = findFreeBase(use))
        bases.push_back(base);
      else if (instruction.getOpcode() != Opcode::Add)
        return false;
      values.insert(user->getResults().back());
    }
  }
  return !bases.empty() &&
         llvm::all_of(llvm::drop_begin(values),
                      [&](Value value) { return holdsStartOnce(value); });
}

bool Pointer::holdsStartOnce(Value value) const {
  auto has = [&](Value other) { return values.contains(other); };
  auto result = dyn_cast<OpResult>(value);
  if (!result)
    return true;
  auto control = dyn_cast<Control>(result.getOwner());
  if (!control)
    return llvm::count_if(result.getOwner()->getOperands(), has) == 1;
  unsigned number = result.getResultNumber();
  return has(control->getOperand(number)) &&
         has(control.getBody()->getTerminator()->getOperand(number));
}

/// Whether `op` adds two words that it alone reads from the call's tables.
static bool isStart(Instruction op) {
  return op.getOpcode() == Opcode::Add && op->getNumOperands() == 2 &&
         llvm::all_of(op->getOperands(), [](Value value) {
           auto load = value.getDefiningOp<Instruction>();
           return load && load.getIssue().invariant && value.hasOneUse();
         });
}

/// A lookup adds its table's address, which is live anyway, for one access.
static void addInLookup(Instruction op) {
  if (op.getOpcode() != Opcode::Add || op->getNumOperands() != 2 ||
      !op->hasOneUse())
    return;
  OpOperand &pointer = *op->use_begin();
  Operation *access = pointer.getOwner();
  Value table = op->getOperand(0), offset = op->getOperand(1);
  if (!isa<Instruction>(access) || access->getBlock() != op->getBlock() ||
      table.getParentBlock() == op->getBlock() ||
      offset.getParentBlock() != op->getBlock() || !offset.hasOneUse())
    return;
  OpOperand *base = findFreeBase(pointer);
  if (!base || !access->getResults().back().use_empty())
    return;
  base->set(table);
  pointer.set(offset);
  op->erase();
}

void worker::useBaseRegisters(RoutineOp routine) {
  // Pace instructions have no base.
  if (llvm::any_of(routine->getParentOfType<KernelOp>().getOperandRules(),
                   [](const OperandRule &rule) { return rule.apartFrom >= 0; }))
    return;
  routine.walk(addInLookup);
  SmallVector<Pointer> pointers;
  DenseSet<OpOperand *> taken;
  auto take = [&](OpOperand *base) { return taken.insert(base).second; };
  routine.walk([&](Instruction op) {
    if (Pointer pointer{op}; isStart(op) && pointer.trace(op->getResult(0)) &&
                             llvm::all_of(pointer.bases, take))
      pointers.push_back(std::move(pointer));
  });

  // At worst all other integers are live at once, and each loop has a count and
  // a counter. But the outermost needs no count, the address of the arguments
  // dies early, and each pointer's two words now end in one register.
  int spare = getNumAllocatable(File::M) + 2 + pointers.size();
  routine.walk([&](Operation *op) {
    if (isa<LoopOp>(op))
      spare -= 2;
    if (isIssued(op))
      spare -= llvm::count_if(op->getResults(), [&](Value result) {
        return getRegisterType(result).getFile() == File::M &&
               llvm::none_of(pointers, [&](const Pointer &pointer) {
                 return pointer.values.contains(result);
               });
      });
  });
  for (Pointer &pointer : pointers) {
    if (--spare < 0)
      return;
    for (OpOperand *base : pointer.bases)
      base->set(pointer.start->getOperand(1));
    pointer.start->getResult(0).replaceAllUsesWith(
        pointer.start->getOperand(0));
    pointer.start->erase();
  }
}
