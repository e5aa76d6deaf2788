//===- C600Ops.cpp - Builders and verifiers of the c600 dialect -----------===//
//
// Verifiers check single ops. Package::verify checks the memory map, and the
// simulator the rules of the fabric.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/C600/IR/C600Ops.h"

#include "tile/Support/Error.h"
#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

static LogicalResult report(Operation *op, llvm::Error error) {
  if (error)
    return op->emitOpError(toString(std::move(error)));
  return success();
}

static llvm::Error checkExecutable(uint32_t address, uint64_t bytes,
                                   uint32_t alignment) {
  if (address % alignment != 0)
    return makeError("must start at a multiple of {0}", alignment);
  if (address < kEntryPoint || address + bytes > kInterleavedBegin)
    return makeError("must lie in executable memory, from {0:X} to {1:X}",
                     kEntryPoint, kInterleavedBegin);
  return llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// What all tiles share
//===----------------------------------------------------------------------===//

ipu::AmpFlags c600::getAmpFlags(ModuleOp module) {
  auto ops = module.getOps<AmpFlagsOp>();
  if (ops.empty())
    return {};
  AmpFlagsOp op = *ops.begin();
  return {op.getF16(), op.getF8(), op.getF32()};
}

void c600::recordAmpFlags(ModuleOp module, const ipu::AmpFlags &flags) {
  for (auto op : llvm::make_early_inc_range(module.getOps<AmpFlagsOp>()))
    op.erase();
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  if (flags != ipu::AmpFlags())
    AmpFlagsOp::create(builder, module.getLoc(), flags.f16, flags.f8,
                       flags.f32);
}

LogicalResult AmpFlagsOp::verify() {
  auto module = cast<ModuleOp>((*this)->getParentOp());
  if (*module.getOps<AmpFlagsOp>().begin() != *this)
    return emitOpError("must be the only one in its module");
  return report(*this, getAmpFlags(module).verify());
}

void RoutineOp::build(OpBuilder &builder, OperationState &state,
                      const RoutineInfo &routine) {
  build(builder, state, routine.symbol,
        routine.isKernel() ? builder.getStringAttr(routine.label) : nullptr);
}

void BindingOp::build(OpBuilder &builder, OperationState &state, Role role,
                      StringRef name, Type hostType, mid::ViewAttr view,
                      Type deviceType, std::vector<Slice> slices) {
  build(builder, state, role, name, hostType, view,
        cast<RankedTensorType>(deviceType), /*position=*/{},
        /*members=*/{}, /*fp8_scale=*/{}, /*index_bound=*/{}, /*fan_in=*/{},
        /*numbers=*/{}, /*finite=*/{}, /*rounded=*/{}, /*value=*/{},
        std::move(slices));
}

LogicalResult BindingOp::verify() {
  if (!mid::getScalarType(getHostType()))
    return emitOpError() << "cannot bind host elements of type "
                         << getHostType();
  if (getNumbers() && !symbolizeNumberKind(*getNumbers()))
    return emitOpError() << "has no kind of numbers " << getNumbersAttr();
  if (!mid::hasLayout(getDeviceType()))
    return emitOpError("needs a device type with a layout");
  ElementsAttr value = getValueAttr();
  if (!value)
    return success();
  if (!isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(value) ||
      value.getElementType() != getHostType() ||
      value.getShapedType().getShape() != getView().getValue().getSourceShape())
    return emitOpError("needs a dense value of the host tensor's type");
  return success();
}

LogicalResult StepOp::verify() {
  Operation *before = (*this)->getPrevNode();
  while (before && !isa<StepOp>(before))
    before = before->getPrevNode();
  uint32_t expected = before ? cast<StepOp>(before).getNumber() + 1 : 0;
  if (getNumber() != expected)
    return emitOpError() << "must have the next number, " << expected;
  return success();
}

void StepOp::build(OpBuilder &builder, OperationState &state, uint32_t number,
                   const StepInfo &step) {
  build(builder, state, number, step.op, step.location,
        step.fault.empty() ? nullptr : builder.getStringAttr(step.fault),
        step.tensors.empty() ? nullptr
                             : builder.getStrArrayAttr(
                                   llvm::to_vector_of<StringRef>(step.tensors)),
        step.grids.empty() ? nullptr
                           : builder.getDenseI64ArrayAttr(step.grids));
}

StepInfo StepOp::getInfo() {
  StepInfo step{getSourceOp().str(), getSourceLocation().str(),
                getFault().value_or("").str()};
  if (ArrayAttr tensors = getTensorsAttr())
    for (StringRef name : tensors.getAsValueRange<StringAttr>())
      step.tensors.push_back(name.str());
  step.grids = getGrids().value_or(ArrayRef<int64_t>());
  return step;
}

void PhaseOp::build(OpBuilder &builder, OperationState &state, size_t number,
                    const PhaseInfo &phase) {
  build(builder, state, ("phase_" + Twine(number)).str(), phase.name,
        phase.step);
}

void BufferOp::build(OpBuilder &builder, OperationState &state,
                     const BufferInfo &buffer) {
  build(builder, state, buffer.name, buffer.location, buffer.firstStep,
        buffer.lastStep,
        buffer.layout.empty() ? nullptr : builder.getStringAttr(buffer.layout),
        buffer.extents);
}

LogicalResult BufferOp::verify() {
  if (!llvm::all_of(*getExtents(), std::mem_fn(&BufferExtent::isOnCard)))
    return emitOpError("must lie in the SRAM of tiles that exist");
  return success();
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

void TileOp::build(OpBuilder &builder, OperationState &state, uint32_t number,
                   uint32_t entry) {
  Properties &properties = state.getOrAddProperties<Properties>();
  properties.number = builder.getI32IntegerAttr(number);
  properties.entry = entry;
  state.addRegion()->emplaceBlock();
}

LogicalResult TileOp::verify() {
  if (getNumber() >= kNumTiles)
    return emitOpError() << "must have a number below " << kNumTiles;
  if (int64_t status = getStatus();
      status != 0 &&
      (status < kSramBegin || status + 4 * kStatusWords > kSramEnd))
    return emitOpError("must have its status in SRAM");
  for (Operation &op : *getBody())
    if (!isa<SegmentOp, ProgramOp, HostProgramOp, TimedRowOp, EncodedRowOp,
             CodeOp, RowOp>(op))
      return op.emitOpError("cannot be part of a tile");
  if (llvm::range_size(getOps<ProgramOp>()) > 1 ||
      llvm::range_size(getOps<HostProgramOp>()) > 1)
    return emitOpError("has more than one program");
  return report(*this, checkExecutable(getEntry(), 4, 4));
}

LogicalResult SegmentOp::verify() {
  int64_t address = getAddress(), size = getSize();
  if (size <= 0 || address < kSramBegin || address + size > kSramEnd)
    return emitOpError("must be a nonempty range of SRAM");
  if (4 * int64_t(getWords()->size()) > size)
    return emitOpError("has more words than fit in it");
  return success();
}

static llvm::Error checkPointers(const Command &command,
                                 const Command *repeat) {
  for (Pointer pointer : command.pointers) {
    uint64_t first = pointer.value, last = first;
    if (pointer.inRecord) {
      if (!repeat || repeat->pointers.empty())
        return makeError("uses a record outside a repeat that has one");
      first += repeat->pointers.front().value;
      last = first + uint64_t(repeat->stride) * (repeat->count - 1);
    }
    if (first < kSramBegin || last >= kSramEnd)
      return makeError("uses the address {0:X}, which is not in SRAM",
                       first < kSramBegin ? first : last);
  }
  return llvm::Error::success();
}

/// Whether the custom form can say `command`. Only the generic form can fail.
static bool isWellFormed(const Command &command, const Command *open,
                         size_t numSymbols) {
  switch (command.kind) {
  case Command::Kind::Call:
    return command.symbol < numSymbols;
  case Command::Kind::Exchange:
    return command.symbol < numSymbols && command.pointers.size() <= 1;
  case Command::Kind::Repeat:
    return command.pointers.size() <= 1;
  case Command::Kind::EndRepeat:
    return open && open->kind == Command::Kind::Repeat;
  case Command::Kind::Case:
    return !open && command.pointers.empty();
  case Command::Kind::EndCase:
    return open && open->kind == Command::Kind::Case;
  }
  return false;
}

/// Checks the command that begins a repeat or a case.
static llvm::Error checkBeginning(const Command &command) {
  bool isCase = command.kind == Command::Kind::Case;
  if (isCase && command.count > UINT8_MAX)
    return makeError("cannot have a case {0}", command.count);
  if (!isCase && (command.count == 0 || command.count > kMaxRepeatCount))
    return makeError("cannot repeat {0} times", command.count);
  if (command.stride > kSramEnd - kSramBegin)
    return makeError("has a record that is larger than SRAM");
  if (command.condition != 0 &&
      (command.condition < kSramBegin || command.condition >= kSramEnd))
    return makeError("tests a condition that is not in SRAM");
  return llvm::Error::success();
}

LogicalResult ProgramOp::verify() {
  using enum Command::Kind;
  SmallVector<const Command *> open = {nullptr};
  for (const Command &command : *getCommands()) {
    if (!isWellFormed(command, open.back(), getSymbols().size()))
      return emitOpError("has a malformed command");
    if (failed(report(*this, checkPointers(command, open.back()))))
      return failure();
    if (command.kind == EndRepeat || command.kind == EndCase)
      open.pop_back();
    if (command.kind != Repeat && command.kind != Case)
      continue;
    open.push_back(&command);
    if (failed(report(*this, checkBeginning(command))))
      return failure();
  }
  return open.back() ? emitOpError("has a repeat or a case without an end")
                     : success();
}

LogicalResult ProgramOp::verifySymbolUses(SymbolTableCollection &tables) {
  auto module = (*this)->getParentOfType<ModuleOp>();
  for (const Command &command : *getCommands()) {
    bool isCall = command.kind == Command::Kind::Call;
    if (!isCall && command.kind != Command::Kind::Exchange)
      continue;
    FlatSymbolRefAttr symbol = getSymbol(command);
    Operation *target = tables.lookupSymbolIn(module, symbol.getAttr());
    if (!isCall) {
      if (!isa_and_present<PhaseOp>(target))
        return emitOpError() << "enters " << symbol << ", which is not a phase";
      continue;
    }
    auto kernel = dyn_cast_if_present<worker::KernelOp>(target);
    if (!kernel)
      return emitOpError() << "calls " << symbol << ", which is not a kernel";
    if (failed(report(*this,
                      exchange::checkArguments(kernel, command.pointers.size(),
                                               *command.work))))
      return failure();
  }
  return success();
}

LogicalResult TimedRowOp::verifyEvents(Operation *op, const TimedRow &row) {
  if (!row.isActive())
    return op->emitOpError("must return at a positive time");
  if (!std::ranges::is_sorted(row.messages, {}, &TimedMessage::start) ||
      !std::ranges::is_sorted(row.baseWrites, {}, &TimedBaseWrite::start) ||
      !std::ranges::is_sorted(row.controls, {}, &TimedControl::time))
    return op->emitOpError("must list its events in order of time");
  if (row.duration > kMaxRowCycles)
    return op->emitOpError()
           << "must return within " << kMaxRowCycles << " cycles";
  auto isInRow = [&](int32_t time) {
    return 0 <= time && time <= row.duration;
  };
  if (!std::ranges::all_of(row.messages, isInRow, &TimedMessage::start) ||
      !std::ranges::all_of(row.baseWrites, isInRow, &TimedBaseWrite::start) ||
      !std::ranges::all_of(row.controls, isInRow, &TimedControl::time))
    return op->emitOpError("has an event before 0 or after its return");
  for (const TimedMessage &message : row.messages)
    if (message.items == 0 || message.items > kMaxMessageItems ||
        message.directions == 0 || message.directions > 3)
      return op->emitOpError()
             << "needs a direction and 1 to " << kMaxMessageItems
             << " items in the message at " << message.start;
  for (const TimedControl &event : row.controls)
    if (event.control.target > ReceiveRegister::Format)
      return op->emitOpError()
             << "writes no receive register at " << event.time;
  return success();
}

LogicalResult TimedRowOp::verify() { return verifyEvents(*this, *getEvents()); }

static LogicalResult verifyPhase(Operation *row, FlatSymbolRefAttr phase,
                                 SymbolTableCollection &tables) {
  if (!tables.lookupNearestSymbolFrom<PhaseOp>(row, phase))
    return row->emitOpError() << "is for " << phase << ", which is not a phase";
  return success();
}

LogicalResult TimedRowOp::verifySymbolUses(SymbolTableCollection &tables) {
  return verifyPhase(*this, getPhaseAttr(), tables);
}

static llvm::Error checkRow(ArrayRef<uint32_t> words) {
  size_t offset = 0;
  while (offset < words.size() && words[offset] != kReturnWord) {
    std::optional<Instruction> instruction = decode(words.drop_front(offset));
    if (!instruction)
      return makeError("holds {0:X}, which is no instruction", words[offset]);
    if (instruction->opcode == Opcode::SendPicP && offset % 2 != 0)
      return makeError("has a sendpicp at the odd word {0}", offset);
    offset += instruction->getNumWords();
  }
  if (offset + 1 != words.size())
    return makeError("must end with its only return");
  return llvm::Error::success();
}

LogicalResult EncodedRowOp::verify() {
  return report(*this, checkRow(*getWords()));
}

LogicalResult EncodedRowOp::verifySymbolUses(SymbolTableCollection &tables) {
  return verifyPhase(*this, getPhaseAttr(), tables);
}

llvm::Error CodeOp::check(uint32_t address, ArrayRef<uint32_t> words) {
  if (words.empty())
    return makeError("needs an instruction");
  return checkExecutable(address, 4 * words.size(), 4);
}

LogicalResult CodeOp::verify() {
  if (getHost() && getRoutine())
    return emitOpError("cannot be both a routine and the host program");
  return report(*this, check(getAddress(), *getWords()));
}

LogicalResult CodeOp::verifySymbolUses(SymbolTableCollection &tables) {
  FlatSymbolRefAttr routine = getRoutineAttr();
  if (routine && !tables.lookupNearestSymbolFrom<RoutineOp>(*this, routine))
    return emitOpError() << "is for " << routine << ", which is not a routine";
  return success();
}

llvm::Error RowOp::check(uint32_t address, ArrayRef<uint32_t> words) {
  if (llvm::Error error = checkRow(words))
    return error;
  return checkExecutable(address, 4 * words.size() + kFetchAheadBytes,
                         kRowAlignment);
}

uint32_t RowOp::getSize(size_t numWords) {
  return llvm::alignTo(4 * numWords, kRowAlignment);
}

LogicalResult RowOp::verify() {
  return report(*this, check(getAddress(), *getWords()));
}
