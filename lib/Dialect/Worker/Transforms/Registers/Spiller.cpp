//===- Spiller.cpp - Takes values out of registers ------------------------===//

#include "Spiller.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::worker;

static SmallVector<OpOperand *> getUses(Value value) {
  return llvm::to_vector(llvm::make_pointer_range(value.getUses()));
}

SmallVector<Value, 2> worker::storeInSlots(InstructionBuilder &builder,
                                           Value value) {
  SmallVector<Value, 2> slots = {value};
  if (getRegisterType(value).getWidth() > 2) {
    auto [low, high] = builder.split(value);
    slots = {low, high};
  }
  for (Value &slot : slots)
    slot = builder.move(slot, File::Slot);
  return slots;
}

Value worker::loadFromSlots(InstructionBuilder &builder, ArrayRef<Value> slots,
                            File file) {
  Value low = builder.move(slots.front(), file);
  return slots.size() == 1 ? low
                           : builder.join(low, builder.move(slots[1], file));
}

//===----------------------------------------------------------------------===//
// Carried values
//===----------------------------------------------------------------------===//

static void carryInSlot(Control op, unsigned number) {
  Value argument = op.getBody()->getArgument(number);
  File file = getRegisterType(argument).getFile();
  InstructionBuilder builder(op.getLoc(), op);
  for (Operation *user : {op.getOperation(), op.getBody()->getTerminator()}) {
    builder.setInsertionPoint(user);
    user->setOperand(number,
                     builder.move(user->getOperand(number), File::Slot));
  }
  // Each user fetches the value for itself.
  for (Value value : {argument, Value(op->getResult(number))}) {
    value.setType(op->getOperand(number).getType());
    for (OpOperand *use : getUses(value)) {
      builder.setInsertionPoint(getBundleStart(use->getOwner()));
      use->set(builder.move(value, file));
    }
  }
}

void worker::carryInSlots(Control op) {
  constexpr int kWorkingRegisters = 2;
  for (File file : {File::M, File::A}) {
    int room = getNumAllocatable(file) - kWorkingRegisters;
    // The counter comes last, and is the first to get a register.
    for (BlockArgument argument : llvm::reverse(op.getBody()->getArguments())) {
      RegisterType type = getRegisterType(argument);
      if (type.getFile() != file)
        continue;
      room -= type.getWidth();
      if (room < 0)
        carryInSlot(op, argument.getArgNumber());
    }
  }
}

//===----------------------------------------------------------------------===//
// Choosing
//===----------------------------------------------------------------------===//

static bool isReload(Operation *op) {
  auto move = dyn_cast_or_null<MoveOp>(op);
  return move && move.getSource().getType().getFile() == File::Slot;
}

/// The values of one file that could be spilled, and the pressure on that file.
class Spiller::Choice {
public:
  Choice(Spiller &spiller, const Liveness &liveness,
         const RegisterGroups &groups, File file);

  /// Chooses the value that is cheapest to do without at `time`, if any is.
  bool chooseAt(int time);

  std::vector<int> pressure;

private:
  struct Candidate {
    Value value;
    /// Spilled, it would hold no register at the times [begin, end), but for
    /// those just before its uses.
    int begin, end;
    SmallVector<int, 4> uses;
    double cost = 0;
  };

  Spiller &spiller;
  std::vector<Candidate> candidates;
  /// For each time, how many moves follow it, and the block that it is in.
  std::vector<int> movesAfter;
  std::vector<Block *> blocks;
};

static double getFrequency(Block *block) {
  constexpr double kTripsOfALoop = 8;
  return std::pow(kTripsOfALoop, getLoopDepth(block));
}

Spiller::Choice::Choice(Spiller &spiller, const Liveness &liveness,
                        const RegisterGroups &groups, File file)
    : pressure(liveness.getTime(liveness.ops.back()) + 1), spiller(spiller),
      movesAfter(pressure.size()), blocks(pressure.size()) {
  for (const RegisterGroups::Group &group : groups.groups)
    if (group.file == file)
      for (const llvm::BitVector &occupied : group.demand.occupied)
        for (unsigned time : occupied.set_bits())
          ++pressure[time];
  for (Operation *op : llvm::reverse(liveness.ops)) {
    int time = liveness.getTime(op);
    blocks[time - 1] = op->getBlock();
    if (isReload(op) || isRematerializable(op))
      movesAfter[time - 1] = movesAfter[time] + 1;
  }

  for (Value value : liveness.values) {
    RegisterType type = getRegisterType(value);
    if (type.getFile() != file || type.isAllocated())
      continue;
    Operation *source = value.getDefiningOp();
    bool isStored = !isReload(source) && !isRematerializable(source);
    Candidate candidate{value, liveness.getStart(value) + isStored, 0};
    if (isa_and_nonnull<JoinOp, SplitOp>(source))
      --candidate.begin;
    candidate.cost = isStored * getFrequency(value.getParentBlock());
    for (OpOperand &use : value.getUses()) {
      candidate.end =
          std::max(candidate.end, liveness.getEnd(use, value.getParentBlock()));
      candidate.uses.push_back(liveness.getTime(use.getOwner()));
      candidate.cost += getFrequency(use.getOwner()->getBlock());
    }
    llvm::sort(candidate.uses);
    if (candidate.begin < candidate.end)
      candidates.push_back(std::move(candidate));
  }
}

bool Spiller::Choice::chooseAt(int time) {
  Candidate *best = nullptr;
  double bestMerit = 0;
  for (Candidate &candidate : candidates) {
    if (time < candidate.begin || time >= candidate.end)
      continue;
    const int *next = llvm::upper_bound(candidate.uses, time);
    int distance =
        (next == candidate.uses.end() ? candidate.end + 1 : *next) - time;
    // It would only be fetched again at once.
    if (distance <= 1 + movesAfter[time] && next != candidate.uses.end())
      continue;
    if (double merit = distance / candidate.cost; merit > bestMerit)
      std::tie(best, bestMerit) = std::pair(&candidate, merit);
  }
  if (!best)
    return false;

  spiller.chosen[best->value] = blocks[time];
  for (int freed = best->begin; freed < best->end; ++freed)
    if (!llvm::binary_search(best->uses, freed + 1))
      pressure[freed] -= getRegisterType(best->value).getWidth();
  best->end = 0;
  return true;
}

void Spiller::relieve(const Liveness &liveness, const RegisterGroups &groups,
                      File file, int limit) {
  Choice choice(*this, liveness, groups, file);
  for (auto [time, pressure] : llvm::enumerate(choice.pressure))
    while (pressure > limit && choice.chooseAt(time))
      ;
}

void Spiller::makeRoom(const Liveness &liveness, const RegisterGroups &groups,
                       File file, const Demand &demand) {
  Choice choice(*this, liveness, groups, file);
  SmallVector<int> times;
  for (const llvm::BitVector &occupied : demand.occupied)
    llvm::append_range(times, occupied.set_bits());
  llvm::stable_sort(times, [&](int a, int b) {
    return choice.pressure[a] > choice.pressure[b];
  });
  for (int time : times)
    if (choice.chooseAt(time))
      return;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

bool Spiller::isInnermostLoop(Block *block) {
  auto [known, isNew] = innermost.try_emplace(block);
  if (isNew)
    known->second = isa<LoopOp, RepeatOp>(block->getParentOp()) &&
                    block->getOps<Control>().empty();
  return known->second;
}

void Spiller::spill(Value value, Block *crowded) {
  auto uses = getUses(value);
  Operation *source = value.getDefiningOp();
  InstructionBuilder builder(value.getLoc(), value.getContext());
  SmallVector<Value, 2> slots;
  if (!isReload(source) && !isRematerializable(source)) {
    if (source)
      builder.setInsertionPointAfter(getBundleEnd(source));
    else
      builder.setInsertionPointToStart(value.getParentBlock());
    slots = storeInSlots(builder, value);
  }

  auto fetch = [&]() -> Value {
    if (slots.empty()) {
      Operation *copy = builder.clone(*source);
      setBundled(copy, false);
      return copy->getResult(0);
    }
    return loadFromSlots(builder, slots, getRegisterType(value).getFile());
  };

  DenseMap<Operation *, Value> fetched;
  for (OpOperand *use : uses) {
    // An innermost loop with room for the value fetches it once, beforehand.
    Block *block = use->getOwner()->getBlock();
    bool fetchesOnce = block != value.getParentBlock() && block != crowded &&
                       block->getParentOp()->getBlock() != crowded &&
                       isInnermostLoop(block);
    Operation *user =
        fetchesOnce ? block->getParentOp() : getBundleStart(use->getOwner());
    builder.setInsertionPoint(user);
    Value &copy = fetched[user];
    use->set(copy ? copy : copy = fetch());
  }
}

bool Spiller::rewrite() {
  for (auto &[value, crowded] : chosen)
    spill(value, crowded);
  return !std::exchange(chosen, {}).empty();
}
