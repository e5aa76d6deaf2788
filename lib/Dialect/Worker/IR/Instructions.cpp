//===- Instructions.cpp - Making and querying instruction ops -------------===//

#include "tile/Dialect/Worker/IR/Instructions.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;
using ipu::OperandKind;

//===----------------------------------------------------------------------===//
// Forms
//===----------------------------------------------------------------------===//

static File getFile(OperandKind kind) {
  return ipu::isMRegister(kind) ? File::M : File::A;
}

static bool accepts(const ipu::Operand &operand, const Argument &argument) {
  if (!argument.value)
    return !ipu::isRegister(operand.kind) && operand.fits(argument.immediate);
  auto type = dyn_cast<RegisterType>(argument.value.getType());
  bool broadcasts = llvm::is_contained(
      {OperandKind::AB, OperandKind::ABL, OperandKind::ABU}, operand.kind);
  return type && type.getFile() == getFile(operand.kind) &&
         type.getWidth() == ipu::getNumRegisters(operand.kind) &&
         (broadcasts ? argument.broadcast == operand.kind
                     : !argument.broadcast);
}

std::optional<Issue> worker::findForm(Opcode opcode,
                                      ArrayRef<Argument> arguments,
                                      std::optional<File> file) {
  for (auto [number, form] : llvm::enumerate(ipu::getForms(opcode))) {
    const ipu::Operand &first = form.getOperands().front();
    auto reads = llvm::make_filter_range(form.getOperands(),
                                         std::mem_fn(&ipu::Operand::read));
    if ((file && first.written && getFile(first.kind) != *file) ||
        !llvm::equal(reads, arguments, accepts))
      continue;
    Issue issue{.form = uint8_t(number)};
    int32_t *immediate = issue.immediates.begin();
    for (const Argument &argument : arguments)
      if (!argument.value)
        *immediate++ = argument.immediate;
    return issue;
  }
  return std::nullopt;
}

OpOperand *Instruction::getTiedOperand(OpResult result) {
  unsigned reads = 0, writes = 0;
  for (const ipu::Operand &operand : getForm().getOperands()) {
    if (operand.written && writes++ == result.getResultNumber())
      return operand.read ? &(*this)->getOpOperand(reads) : nullptr;
    reads += operand.read && ipu::isRegister(operand.kind);
  }
  return nullptr;
}

std::optional<Opcode> worker::getMoveOpcode(RegisterType from,
                                            RegisterType to) {
  File source = from.getFile(), target = to.getFile();
  int width = from.getWidth();
  bool usesM = source == File::M || target == File::M;
  if (width != to.getWidth() || width > (usesM ? 1 : 2))
    return std::nullopt;
  if (source == File::Slot && target != File::Slot)
    return width == 1 ? Opcode::Ld32 : Opcode::Ld64;
  if (source != File::Slot && target == File::Slot)
    return width == 1 ? Opcode::St32 : Opcode::St64;
  if (source == File::A && target == File::M)
    return Opcode::Atom;
  if (source != File::Slot && source == target)
    return width == 1 ? Opcode::Or : Opcode::Or64;
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

Instruction InstructionBuilder::issue(Opcode opcode,
                                      ArrayRef<Argument> arguments,
                                      std::optional<File> file) {
  std::optional<Issue> found = findForm(opcode, arguments, file);
  assert(found && "the instruction has no such form");
  OperationState state(getLoc(),
                       ("worker." + ipu::stringifyOpcode(opcode)).str());
  for (const Argument &argument : arguments)
    if (argument.value)
      state.addOperands(argument.value);
  for (const ipu::Operand &operand :
       ipu::getForms(opcode)[found->form].getOperands())
    if (operand.written)
      state.addTypes(getRegisters(getFile(operand.kind),
                                  ipu::getNumRegisters(operand.kind)));
  auto instruction = cast<Instruction>(Operation::create(state));
  instruction.getIssue() = *found;
  insert(instruction);
  return instruction;
}

Value InstructionBuilder::getFixed(File file, int number, int width) {
  return FixedOp::create(*this, getRegisters(file, width, number));
}

Value InstructionBuilder::getZero(File file, int width) {
  return getFixed(file, ipu::kNumRegisters - width, width);
}

Value InstructionBuilder::getConstant(File file, uint32_t bits) {
  constexpr uint32_t kLowBits = (1 << 20) - 1;
  if (bits == 0)
    return getZero(file);
  if (bits <= kLowBits)
    return compute(Opcode::Setzi, {bits}, file);
  if (file == File::M && llvm::isInt<16>(int32_t(bits)))
    return compute(Opcode::Add, {getZero(file), int32_t(bits)});
  return compute(Opcode::Or,
                 {getConstant(file, bits & kLowBits), bits & ~kLowBits});
}

Value InstructionBuilder::getWord(File file, int number) {
  Instruction load = issue(
      Opcode::Ld32,
      {getFixed(File::M, ipu::kVertexBaseRegister), getZero(File::M), number},
      file);
  load.getIssue().invariant = true;
  return load->getResult(0);
}

Value InstructionBuilder::getCount(Trips trips) {
  return trips.kind == Trips::Kind::Constant
             ? getConstant(File::M, trips.constant)
             : addConstant(getWord(File::M, trips.word), trips.constant);
}

Value InstructionBuilder::addConstant(Value value, int32_t constant) {
  if (constant == 0)
    return value;
  if (findForm(Opcode::Add, {value, constant}))
    return compute(Opcode::Add, {value, constant});
  return compute(Opcode::Add, {value, getConstant(File::M, constant)});
}

Value InstructionBuilder::move(Value value, File file) {
  RegisterType from = getRegisterType(value);
  RegisterType to = getRegisters(file, from.getWidth());
  if (getMoveOpcode(from, to))
    return MoveOp::create(*this, to, value);
  if (from.getFile() == File::Slot && file == File::Slot)
    return move(move(value, from.getWidth() == 1 ? File::M : File::A), file);
  if (from.getWidth() == 1)
    return move(move(value, File::Slot), file);
  auto [low, high] = split(value);
  low = move(low, file);
  return join(low, move(high, file));
}

Value InstructionBuilder::join(Value low, Value high) {
  RegisterType half = getRegisterType(low);
  if (half.isFixed() && getRegisterType(high).isFixed() &&
      half.getFile() == File::A && half.getWidth() == 1)
    return getZero(File::A, 2);
  return createOrFold<JoinOp>(getRegisters(half.getFile(), 2 * half.getWidth()),
                              low, high);
}

std::pair<Value, Value> InstructionBuilder::split(Value whole) {
  RegisterType type = getRegisterType(whole);
  if (type.isFixed())
    return {getZero(type.getFile()), getZero(type.getFile())};
  if (auto joined = whole.getDefiningOp<JoinOp>())
    return {joined.getLow(), joined.getHigh()};
  RegisterType half = getRegisters(type.getFile(), type.getWidth() / 2);
  auto halves = SplitOp::create(*this, half, half, whole);
  return {halves.getLow(), halves.getHigh()};
}

//===----------------------------------------------------------------------===//
// Bundles
//===----------------------------------------------------------------------===//

bool worker::isIssued(Operation *op) { return isa<MoveOp, Instruction>(op); }

ipu::Lane worker::getLane(Operation *op) {
  auto move = dyn_cast<MoveOp>(op);
  if (!move)
    return cast<Instruction>(op).getForm().lane;
  return move.getSource().getType().getFile() == File::A &&
                 move.getType().getFile() == File::A
             ? ipu::Lane::Aux
             : ipu::Lane::Main;
}

bool worker::canBundle(Operation *op) {
  return isa<MoveOp>(op) || cast<Instruction>(op).getForm().coissue;
}

void worker::setBundled(Operation *op, bool bundled) {
  if (auto move = dyn_cast<MoveOp>(op))
    move.setBundled(bundled);
  else
    cast<Instruction>(op).getIssue().bundled = bundled;
}

bool worker::isBundled(Operation *op) {
  if (auto move = dyn_cast<MoveOp>(op))
    return move.getBundled();
  auto instruction = dyn_cast<Instruction>(op);
  return instruction && instruction.getIssue().bundled;
}

Operation *worker::getBundleStart(Operation *op) {
  Operation *previous = op->getPrevNode();
  return previous && isBundled(previous) ? previous : op;
}

Operation *worker::getBundleEnd(Operation *op) {
  return isBundled(op) ? op->getNextNode() : op;
}

bool worker::isRematerializable(Operation *op) {
  auto instruction = dyn_cast_or_null<Instruction>(op);
  return instruction && op->getNumResults() == 1 &&
         (instruction.getIssue().invariant || isMemoryEffectFree(op)) &&
         llvm::all_of(op->getOperands(), [](Value operand) {
           return getRegisterType(operand).isFixed();
         });
}

static bool overlap(Type first, Type second) {
  auto a = dyn_cast<RegisterType>(first), b = dyn_cast<RegisterType>(second);
  return a && b && a.isAllocated() && b.isAllocated() &&
         a.getFile() == b.getFile() &&
         a.getNumber() < b.getNumber() + b.getWidth() &&
         b.getNumber() < a.getNumber() + a.getWidth();
}

LogicalResult worker::verifyBundle(Operation *op) {
  if (!isBundled(op))
    return success();
  Operation *next = op->getNextNode();
  // The next op has not been verified yet.
  if (next && isIssued(next) && !isBundled(next) &&
      failed(next->getName().verifyInvariants(next)))
    return failure();
  if (!next || !isIssued(next) || isBundled(next) || !canBundle(op) ||
      !canBundle(next) || getLane(op) != ipu::Lane::Main ||
      getLane(next) != ipu::Lane::Aux)
    return op->emitOpError("must start a bundle of one main and one aux "
                           "instruction, in that order");
  if (!op->getParentOfType<RoutineOp>())
    return op->emitOpError("cannot be bundled for the supervisor");
  for (Value result : op->getResults()) {
    if (llvm::is_contained(next->getOperands(), result))
      return next->emitOpError("cannot read a result of its own bundle");
    for (Type other : next->getResultTypes())
      if (overlap(result.getType(), other))
        return next->emitOpError("writes the same register as its partner");
  }
  return success();
}
