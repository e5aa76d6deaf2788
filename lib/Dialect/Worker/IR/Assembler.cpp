//===- Assembler.cpp - From a finished kernel to machine code -------------===//
//
// The supervisor's code comes first, and then each routine's. Cycles are added
// up as words are written, so the formula describes exactly that code.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/Worker/IR/Assembler.h"
#include "tile/Dialect/Worker/IR/Instructions.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

static int getNumber(Value value) { return getRegisterType(value).getNumber(); }

static ipu::Argument getArgument(Value value) {
  using enum ipu::OperandKind;
  RegisterType type = getRegisterType(value);
  return {type.getFile() == File::M ? M
          : type.getWidth() == 1    ? A
                                    : A2,
          type.getNumber()};
}

static ipu::Instruction lower(Instruction op) {
  ipu::Instruction lowered{&op.getForm(), {}};
  unsigned reads = 0, writes = 0, immediates = 0;
  for (auto [operand, value] :
       llvm::zip_first(op.getForm().getOperands(), lowered.values)) {
    if (!ipu::isRegister(operand.kind))
      value = op.getIssue().immediates[immediates++];
    else if (operand.read)
      value = getNumber(op->getOperand(reads++));
    if (operand.written)
      value = getNumber(op->getResult(writes++));
  }
  return lowered;
}

static ipu::Instruction lower(MoveOp op) {
  Value from = op.getSource(), to = op.getResult();
  Opcode opcode = *getMoveOpcode(op.getSource().getType(), op.getType());
  if (opcode == Opcode::Atom)
    return *ipu::select(opcode, {getArgument(to), getArgument(from)});
  if (opcode == Opcode::Or || opcode == Opcode::Or64)
    return *ipu::select(
        opcode, {getArgument(to), getArgument(from), getArgument(from)});

  auto [data, slot] = op.getType().getFile() == File::Slot
                          ? std::pair(from, to)
                          : std::pair(to, from);
  int offset = tile::abi::kFramesBegin - tile::abi::kFirstWorkerBase +
               getNumber(slot) / kSlotsPerPage * tile::abi::kFramePageBytes +
               getNumber(slot) % kSlotsPerPage * 4;
  return *ipu::select(opcode,
                      {getArgument(data), ipu::m(ipu::kWorkerBaseRegister),
                       ipu::m(ipu::kZeroRegister),
                       offset / (4 * op.getType().getWidth())});
}

static ipu::Instruction lower(Operation *op) {
  auto move = dyn_cast<MoveOp>(op);
  return move ? lower(move) : lower(cast<Instruction>(op));
}

/// Appends `region` to what `outer` has done so far.
static CycleFormula &nest(CycleFormula &outer, CycleFormula region) {
  region.before = std::exchange(outer.perTrip, 0);
  return outer.within.emplace_back(std::move(region));
}

namespace {
/// Writes the code of the supervisor or of one routine, and times it.
class Writer {
public:
  explicit Writer(CompiledKernel &kernel) : kernel(kernel) {}
  virtual ~Writer() = default;

protected:
  void writeBlock(Block &block, CycleFormula &cycles);
  /// Writes one instruction or a bundle, and returns the first word's position.
  virtual size_t issue(ArrayRef<ipu::Instruction> group,
                       CycleFormula &cycles) = 0;
  /// The position of the next word, for a branch to go to.
  virtual size_t getLabel() { return kernel.code.size(); }
  /// Accounts for the branch just issued, which skips `region` or repeats it.
  virtual void timeSkip(CycleFormula &region) {}
  virtual void timeRepeat(CycleFormula &region) {}
  virtual void writeOther(Operation *op, CycleFormula &cycles) = 0;

  /// Adds the address of `target` to the word at `position`.
  void relocate(size_t position, size_t target, int shift) {
    kernel.code[position] += 4 * target >> shift;
    kernel.relocations.push_back({uint32_t(position), shift});
  }

  CompiledKernel &kernel;

private:
  void write(LoopOp op, CycleFormula &cycles);
  void write(WhenOp op, CycleFormula &cycles);

  /// The loop's closing branch, where `brnzdec` has stood in for a decrement.
  std::optional<size_t> closingBranch;
};

class RoutineWriter final : public Writer {
public:
  using Writer::Writer;
  /// Returns the position of the entry.
  size_t write(RoutineOp op, CycleFormula &cycles);

private:
  size_t issue(ArrayRef<ipu::Instruction> group, CycleFormula &cycles) override;
  size_t getLabel() override;
  void writeOther(Operation *op, CycleFormula &cycles) override;

  bool inRepeat = false;
  /// The last word, if it is an aux instruction that could still get a partner.
  std::optional<ipu::Instruction> loneAux;
};

class SupervisorWriter final : public Writer {
public:
  using Writer::Writer;
  void write(KernelOp op);

private:
  size_t issue(ArrayRef<ipu::Instruction> group, CycleFormula &cycles) override;
  void timeSkip(CycleFormula &region) override;
  void timeRepeat(CycleFormula &region) override;
  void writeOther(Operation *op, CycleFormula &cycles) override;
  void wait(int64_t duration, CycleFormula &cycles);

  /// For each register, how long it is until it can be read without a stall.
  std::array<int64_t, ipu::kNumRegisters> pending = {};
  /// Where each routine's address is set.
  SmallVector<std::pair<RoutineOp, size_t>> entries;
};
} // namespace

//===----------------------------------------------------------------------===//
// Control
//===----------------------------------------------------------------------===//

/// Whether `op` only counts its loop down, at the very end of a trip.
static bool isClosingDecrement(Operation *op) {
  auto yield = dyn_cast<YieldOp>(getBundleEnd(op)->getNextNode());
  auto add = dyn_cast<Instruction>(op);
  return yield && add && add.getOpcode() == Opcode::Add &&
         op->getNumOperands() == 1 && add.getIssue().immediates[0] == -1 &&
         op->getResult(0) == yield.getCondition() &&
         getNumber(op->getOperand(0)) == getNumber(op->getResult(0)) &&
         llvm::all_of(op->getResult(0).getUses(), [&](OpOperand &use) {
           // `brnzdec` leaves no known value once the loop has ended.
           unsigned number = use.getOperandNumber();
           return use.getOwner() == yield &&
                  (number == yield.getValues().size() ||
                   yield->getParentOp()->getResult(number).use_empty());
         });
}

void Writer::writeBlock(Block &block, CycleFormula &cycles) {
  for (Operation &op : block) {
    if (auto loop = dyn_cast<LoopOp>(op)) {
      write(loop, cycles);
    } else if (auto when = dyn_cast<WhenOp>(op)) {
      write(when, cycles);
    } else if (!isIssued(&op)) {
      writeOther(&op, cycles);
    } else if (getBundleStart(&op) == &op) {
      SmallVector<ipu::Instruction, 2> group = {lower(&op)};
      if (isBundled(&op))
        group.push_back(lower(op.getNextNode()));
      if (!isa<LoopOp>(block.getParentOp()) || !isClosingDecrement(&op)) {
        issue(group, cycles);
        continue;
      }
      group[0] =
          *ipu::select(Opcode::Brnzdec, {getArgument(op.getResult(0)), 0});
      closingBranch = issue(group, cycles);
    }
  }
}

void Writer::write(LoopOp op, CycleFormula &cycles) {
  CycleFormula region{op.getTrips().getValue()};
  size_t top = getLabel();
  writeBlock(*op.getBody(), region);
  if (!closingBranch) {
    Value counter = cast<YieldOp>(op.getBody()->back()).getCondition();
    closingBranch =
        issue(*ipu::select(Opcode::Brpos, {getArgument(counter), 0}), region);
  }
  relocate(*std::exchange(closingBranch, std::nullopt), top, /*shift=*/2);
  timeRepeat(region);
  nest(cycles, std::move(region));
}

void Writer::write(WhenOp op, CycleFormula &cycles) {
  CycleFormula region{op.getTrips().getValue()};
  Opcode skip =
      region.trips.kind == Trips::Kind::AtLeast ? Opcode::Brneg : Opcode::Brpos;
  size_t branch =
      issue(*ipu::select(skip, {getArgument(op.getCondition()), 0}), cycles);
  writeBlock(*op.getBody(), region);
  relocate(branch, getLabel(), /*shift=*/2);
  timeSkip(region);
  nest(cycles, std::move(region));
}

//===----------------------------------------------------------------------===//
// Workers
//===----------------------------------------------------------------------===//

/// A bundle at 4 mod 8 can cost a slot more. Giving the lone instruction before
/// it a partner costs none.
size_t RoutineWriter::getLabel() {
  std::vector<uint32_t> &code = kernel.code;
  loneAux.reset();
  if (code.size() % 2 != 0) {
    bool isMain = ipu::decode(code.back())->form->lane == ipu::Lane::Main;
    code.back() |= ipu::kBundleBit;
    code.insert(code.end() - !isMain,
                encode(getNop(isMain ? ipu::Lane::Aux : ipu::Lane::Main)) |
                    ipu::kBundleBit);
  }
  return code.size();
}

size_t RoutineWriter::issue(ArrayRef<ipu::Instruction> group,
                            CycleFormula &cycles) {
  // A branch or a `rpt` reads nothing that the aux lane writes.
  if (const ipu::Form &form = *group.front().form;
      loneAux && group.size() == 1 && form.klass == ipu::Class::Control &&
      form.coissue) {
    ipu::Instruction aux = *loneAux;
    kernel.code.pop_back();
    cycles.perTrip -= aux.form->slots * ipu::kRoundCycles;
    return issue({group.front(), aux}, cycles);
  }
  bool isBundle = group.size() == 2;
  size_t position = isBundle ? getLabel() : kernel.code.size();
  int slots = 0;
  for (const ipu::Instruction &instruction : group) {
    kernel.code.push_back(encode(instruction) |
                          (isBundle ? ipu::kBundleBit : 0));
    slots = std::max(slots, instruction.form->slots);
  }
  loneAux.reset();
  if (inRepeat)
    getLabel();
  else if (const ipu::Form &form = *group.front().form;
           form.lane == ipu::Lane::Aux && form.coissue)
    loneAux = group.front();
  cycles.perTrip += slots * ipu::kRoundCycles;
  return position;
}

void RoutineWriter::writeOther(Operation *op, CycleFormula &cycles) {
  auto repeat = dyn_cast<RepeatOp>(op);
  if (!repeat)
    return;
  int bundles = llvm::count_if(*repeat.getBody(), [](Operation &inner) {
    return isIssued(&inner) && !isBundled(&inner);
  });
  issue(
      *ipu::select(Opcode::Rpt, {getArgument(repeat.getCount()), bundles - 1}),
      cycles);
  getLabel();
  llvm::SaveAndRestore within(inRepeat, true);
  writeBlock(*repeat.getBody(), nest(cycles, {repeat.getTrips().getValue()}));
}

size_t RoutineWriter::write(RoutineOp op, CycleFormula &cycles) {
  kernel.code.resize(llvm::alignTo(kernel.code.size(), 2),
                     encode(getNop(ipu::Lane::Main)));
  size_t entry = kernel.code.size();
  writeBlock(*op.getBody(), cycles);
  issue(*ipu::select(Opcode::Exitz, {ipu::m(ipu::kZeroRegister)}), cycles);
  return entry;
}

//===----------------------------------------------------------------------===//
// The supervisor
//===----------------------------------------------------------------------===//

void SupervisorWriter::wait(int64_t duration, CycleFormula &cycles) {
  cycles.perTrip += duration;
  for (int64_t &left : pending)
    left = std::max<int64_t>(left - duration, 0);
}

size_t SupervisorWriter::issue(ArrayRef<ipu::Instruction> group,
                               CycleFormula &cycles) {
  const ipu::Instruction &instruction = group.front();
  auto operands =
      llvm::zip_first(instruction.form->getOperands(), instruction.values);
  // A stall would take a whole round.
  for (auto [operand, value] : operands)
    while (operand.read && ipu::isRegister(operand.kind) &&
           pending[value] > 0) {
      kernel.code.push_back(encode(getNop(ipu::Lane::Main)));
      wait(1, cycles);
    }
  for (auto [operand, value] : operands)
    if (operand.written && value < ipu::kNumWritableM)
      pending[value] = ipu::kResultCycles;
  bool isCsr =
      llvm::is_contained({Opcode::Get, Opcode::Put}, instruction.getOpcode());
  wait(isCsr ? ipu::kCsrCycles : 1, cycles);
  kernel.code.push_back(encode(instruction));
  return kernel.code.size() - 1;
}

// Stalls are timed as on the way into a region and through it, so the formula
// holds if no region starts with one, and none follows a region that is
// skipped.

void SupervisorWriter::timeSkip(CycleFormula &region) {
  region.ifSkipped = ipu::kBranchCycles - 1;
}

void SupervisorWriter::timeRepeat(CycleFormula &region) {
  region.perTrip += ipu::kBranchCycles - 1;
  region.ifEntered = 1 - ipu::kBranchCycles;
}

void SupervisorWriter::writeOther(Operation *op, CycleFormula &cycles) {
  if (auto routine = dyn_cast<RoutineOp>(op))
    entries.emplace_back(
        routine,
        issue(*ipu::select(Opcode::Setzi, {getArgument(routine), 0}), cycles));
  auto run = dyn_cast<RunOp>(op);
  if (!run)
    return;
  auto routine = run.getEntry().getDefiningOp<RoutineOp>();
  bool keepsBlocks = routine.getBody()->getNumArguments() != 0;
  // Workers that keep their blocks all get the address as it is.
  issue(*ipu::select(Opcode::Runall,
                     {getArgument(run.getEntry()), getArgument(run.getTable()),
                      keepsBlocks ? 0 : kernel.numWords}),
        cycles);
  // The `sync` passes in the cycle after the last exit.
  kernel.code.push_back(
      encode(*ipu::select(Opcode::Sync, {ipu::zone::kLocal})));
  wait(ipu::kLaunchCycles - ipu::kRoundCycles + ipu::kSyncCycles, cycles);

  CompiledKernel discarded;
  RoutineWriter(discarded).write(
      routine, nest(cycles, {.isLaunch = true, .keepsBlocks = keepsBlocks}));
}

void SupervisorWriter::write(KernelOp op) {
  writeBlock(*op.getBody(), kernel.cycles);
  issue(*ipu::select(Opcode::Br, {ipu::m(tile::abi::kLinkRegister)}),
        kernel.cycles);
  kernel.cycles.perTrip += ipu::kBranchCycles - 1;
  for (auto [routine, position] : entries) {
    CycleFormula discarded;
    relocate(position, RoutineWriter(kernel).write(routine, discarded),
             /*shift=*/0);
  }
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

static bool isFinished(Operation *op) {
  auto isAllocated = [](Type type) {
    auto registers = dyn_cast<RegisterType>(type);
    return registers && registers.isAllocated();
  };
  return llvm::all_of(op->getResultTypes(), isAllocated) &&
         TypeSwitch<Operation *, bool>(op)
             .Case([](LoopOp loop) {
               return !!cast<YieldOp>(loop.getBody()->back()).getCondition();
             })
             .Case([](WhenOp when) { return !!when.getCondition(); })
             .Case<RoutineOp, RunOp, RepeatOp, YieldOp, FixedOp, JoinOp,
                   SplitOp, MoveOp, Instruction>([](auto) { return true; })
             .Default(false);
}

FailureOr<CompiledKernel> worker::assemble(KernelOp op) {
  CompiledKernel kernel{op.getLabel().str(), op.getOperandRules(),
                        int(op.getWords())};
  WalkResult checked = op.getBody()->walk([&](Operation *inner) -> WalkResult {
    if (!isFinished(inner))
      return inner->emitOpError("cannot be encoded; select instructions and "
                                "allocate registers first");
    for (Value result : inner->getResults())
      if (getRegisterType(result).getFile() == File::Slot)
        kernel.framePages =
            std::max(kernel.framePages, getNumber(result) / kSlotsPerPage + 1);
    return success();
  });
  if (checked.wasInterrupted())
    return failure();
  SupervisorWriter(kernel).write(op);
  return kernel;
}
