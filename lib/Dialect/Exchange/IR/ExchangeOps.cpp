//===- ExchangeOps.cpp - Builders and verifiers of the exchange ops -------===//

#include "tile/Dialect/Exchange/IR/ExchangeOps.h"

#include "tile/Support/Error.h"
#include "tile/Target/Layout/Limits.h"
#include "tile/Target/Machine/Machine.h"

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

/// Reports at an op without printing it, since its table may be huge.
static InFlightDiagnostic emitTableError(Operation *op) {
  return emitError(op->getLoc()) << "'" << op->getName() << "' op ";
}

/// The op behind `value`, if it is a buffer. One that is used too early has not
/// been verified yet, and may lack its kind.
static BufferOp findBufferOp(Value value) {
  auto buffer = value.getDefiningOp<BufferOp>();
  return buffer && buffer.getKindAttr() ? buffer : nullptr;
}

namespace {
/// Checks what a phase or a call does to its buffers.
class AccessChecker {
public:
  explicit AccessChecker(Operation *user) : user(user) {}

  LogicalResult resolveBuffers() {
    auto repeat = dyn_cast<RepeatOp>(user->getParentOp());
    for (Value operand : user->getOperands()) {
      BufferOp buffer = findBufferOp(operand);
      if (!buffer)
        return emitTableError(user) << "uses a value that is not the result "
                                       "of 'exchange.buffer'";
      if (std::optional<uint32_t> members = buffer.getMembers();
          members &&
          (!repeat || repeat.getCondition() || repeat.getCount() != *members))
        return emitTableError(user)
               << "uses a sequence of " << *members
               << " members outside a repeat of that count";
      tables.push_back(&*buffer.getAllocations());
      readOnly.push_back(buffer.getKind() == BufferKind::Parameter);
      isSequence.push_back(buffer.getMembers().has_value());
    }
    return success();
  }

  /// `what` and `index` name the table's line. Tables have millions of lines,
  /// so this is inlined and its diagnostics are not.
  LLVM_ATTRIBUTE_ALWAYS_INLINE LogicalResult check(const char *what,
                                                   size_t index, int tile,
                                                   CallOperand ref,
                                                   int64_t bytes, int alignment,
                                                   bool written) {
    auto complain = [&](auto... parts) {
      return report(what, index, parts...);
    };
    if (ref.buffer >= tables.size())
      return complain("names a buffer that is not an operand");
    int64_t size = tables[ref.buffer]->lookup(tile).bytes;
    if (size == 0 || ref.offset + bytes > size)
      return complain(written ? "writes" : "reads", " bytes [", ref.offset,
                      ", ", ref.offset + bytes, ") of a buffer that has ", size,
                      " on tile ", tile);
    if (ref.offset % alignment != 0)
      return complain("has offset ", ref.offset,
                      ", which is not a multiple of ", alignment);
    if (written && readOnly[ref.buffer])
      return complain("writes to a parameter");
    // Only the addresses that a row sends from can move.
    if (written && isa<PhaseOp>(user) && isSequence[ref.buffer])
      return complain("writes to a sequence");
    return success();
  }

private:
  template <typename... Parts>
  LLVM_ATTRIBUTE_NOINLINE LogicalResult report(const char *what, size_t index,
                                               Parts... parts) {
    return emitTableError(user).append(what, " ", index, " ", parts...);
  }

  Operation *user;
  SmallVector<const AllocationTable *> tables;
  SmallVector<bool> readOnly, isSequence;
};
} // namespace

//===----------------------------------------------------------------------===//
// BufferOp
//===----------------------------------------------------------------------===//

void BufferOp::build(OpBuilder &builder, OperationState &state, BufferKind kind,
                     AllocationTable allocations, bool interleaved,
                     std::optional<uint32_t> members) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.kind = builder.getAttr<BufferKindAttr>(kind);
  properties.allocations = std::move(allocations);
  if (interleaved)
    properties.interleaved = builder.getUnitAttr();
  if (members)
    properties.members = builder.getI32IntegerAttr(*members);
  state.addTypes(builder.getType<BufferType>());
}

void BufferOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  if (getKind() != BufferKind::Temporary)
    setName(getResult(), stringifyBufferKind(getKind()));
}

static LogicalResult verifyAddress(BufferOp op, int tile,
                                   Allocation allocation) {
  auto complain = [&] { return emitTableError(op) << "on tile " << tile; };
  if ((allocation.address != 0) != op.getAllocations()->isPlaced())
    return emitTableError(op) << "has addresses on only some of its tiles";
  if ((allocation.stride != 0) != (allocation.address && op.getMembers()))
    return complain() << " must have a stride exactly if it is a placed "
                         "sequence";
  if (!allocation.address)
    return success();
  if (allocation.stride && allocation.stride < allocation.bytes)
    return complain() << " has members that overlap";

  int64_t begin = allocation.address;
  int64_t end = begin + allocation.bytes +
                int64_t(op.getMembers().value_or(1) - 1) * allocation.stride;
  if (begin < kHostWindowBegin || end > kLoadableEnd)
    return complain() << " lies outside the memory for data";
  if (op.getInterleaved() && begin < kInterleavedBegin)
    return complain() << " lies outside the interleaved region";
  if (begin < kHostWindowEnd && op.getKind() != BufferKind::Temporary)
    return complain() << " lies in the host window, which only temporaries "
                         "may borrow";
  return success();
}

LogicalResult BufferOp::verify() {
  if (getMembers() && getKind() == BufferKind::Temporary)
    return emitTableError(*this)
           << "is a sequence, so it cannot be a temporary";
  if (getKind() != BufferKind::Temporary &&
      isa<RepeatOp>((*this)->getParentOp()))
    return emitTableError(*this) << "in a repeat must be a temporary";
  if (getKind() == BufferKind::Parameter && isa<CaseOp>((*this)->getParentOp()))
    return emitTableError(*this) << "in a case cannot be a parameter";
  const AllocationTable &table = *getAllocations();
  if (int numTiles = mid::getNumTiles(*this); table.getTileLimit() > numTiles)
    return emitTableError(*this) << "lists tile " << table.getTileLimit() - 1
                                 << ", but only " << numTiles << " are in use";
  for (int tile = 0; tile < table.getTileLimit(); ++tile)
    if (Allocation allocation = table.lookup(tile);
        allocation.bytes && failed(verifyAddress(*this, tile, allocation)))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// BindOp
//===----------------------------------------------------------------------===//

void BindOp::build(OpBuilder &builder, OperationState &state, BufferKind kind,
                   std::optional<uint32_t> position, StringRef name,
                   Type hostType, Value buffer, Type deviceType) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.kind = builder.getAttr<BufferKindAttr>(kind);
  if (position)
    properties.position = builder.getI32IntegerAttr(*position);
  properties.name = builder.getStringAttr(name);
  properties.host_type = TypeAttr::get(hostType);
  if (buffer) {
    state.addOperands(buffer);
    properties.device_type = TypeAttr::get(deviceType);
  }
}

/// Checks that the buffer is of the binding's kind and has its members.
static LogicalResult verifyRole(BindOp op, BufferOp buffer) {
  // A result may also be read from where an argument was written.
  bool isOutput = op.getKind() == BufferKind::Output;
  bool isReadBack = isOutput && buffer.getKind() != BufferKind::Temporary &&
                    !buffer.getMembers();
  if (buffer.getKind() != op.getKind() && !isReadBack)
    return op.emitOpError()
           << "of kind " << stringifyBufferKind(op.getKind())
           << " cannot use this " << stringifyBufferKind(buffer.getKind())
           << " buffer";
  bool isSequence = buffer.getMembers().has_value();
  if (op.getFirstMember().has_value() != isSequence ||
      op.getMemberCount().has_value() != isSequence)
    return op.emitOpError("must name members exactly if its buffer is a "
                          "sequence");
  if (isSequence &&
      *op.getFirstMember() + *op.getMemberCount() > *buffer.getMembers())
    return op.emitOpError()
           << "names members past the sequence's " << *buffer.getMembers();
  return success();
}

static LogicalResult verifyPacking(BindOp op, BufferOp buffer) {
  auto host = cast<ShapedType>(op.getHostType());
  auto device = cast<ShapedType>(*op.getDeviceType());
  std::optional<ScalarType> element =
      mid::getScalarType(device.getElementType());
  if (!mid::hasLayout(device) || !element)
    return op.emitOpError("needs a device type with a layout and an element "
                          "type of the card");

  ArrayRef<int64_t> viewed = host.getShape();
  if (mid::ViewAttr view = op.getViewAttr()) {
    if (view.getValue().getSourceShape() != viewed)
      return op.emitOpError("has a view of another shape than the host's");
    viewed = view.getValue().getShape();
  }
  uint64_t stored = llvm::SaturatingMultiply<uint64_t>(
      device.getNumElements(), op.getMemberCount().value_or(1));
  if (uint64_t(tile::getNumElements(viewed)) != stored)
    return op.emitOpError()
           << "has " << tile::getNumElements(viewed)
           << " elements on the host and " << stored << " on the device";

  for (Piece piece : mid::getLayout(device).getPieces()) {
    int64_t needed = piece.size() * getByteSize(*element);
    int64_t size = buffer.getAllocations()->lookup(piece.tile).bytes;
    if (needed > size)
      return op.emitOpError()
             << "needs " << needed << " bytes on tile " << piece.tile
             << ", where its buffer has " << size;
  }
  return success();
}

LogicalResult BindOp::verify() {
  if (getKind() == BufferKind::Temporary)
    return emitOpError("must be an input, a parameter, state or an output");
  bool isConstant = !getPosition();
  if (getKind() == BufferKind::State && (getPosition() || !getBuffer()))
    return emitOpError("of state needs a buffer, and has no position");
  if (isConstant && getKind() != BufferKind::Parameter &&
      getKind() != BufferKind::State)
    return emitOpError("needs a position, unless it is a constant parameter");
  auto host = cast<ShapedType>(getHostType());
  if (!mid::getScalarType(host.getElementType()))
    return emitOpError("has a host type whose elements are not supported");
  bool isEmpty = !getBuffer() && llvm::is_contained(host.getShape(), 0);
  if (!isEmpty && !isValidShape(host.getShape()))
    return emitOpError() << "needs a host tensor of 1 to " << kMaxElements
                         << " elements";
  if (ElementsAttr value = getValueAttr();
      value && (!isConstant || value.getType() != host))
    return emitOpError("may have a value only as a constant of the host type");
  if (static_cast<bool>(getBuffer()) != getDeviceType().has_value())
    return emitOpError("must have both a buffer and a device type, or neither");
  if (!getBuffer()) {
    if (isEmpty)
      return success();
    if (getKind() == BufferKind::Output)
      return emitOpError("of an output needs a buffer");
    // A package describes an unused tensor as one shard.
    if (host.getNumElements() > kMaxShardElements)
      return emitOpError() << "of an unused tensor can have at most "
                           << kMaxShardElements << " elements";
    return success();
  }
  BufferOp buffer = findBufferOp(getBuffer());
  if (!buffer)
    return emitOpError("uses a value that is not the result of "
                       "'exchange.buffer'");
  return failure(failed(verifyRole(*this, buffer)) ||
                 failed(verifyPacking(*this, buffer)));
}

//===----------------------------------------------------------------------===//
// PhaseOp
//===----------------------------------------------------------------------===//

void PhaseOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                    ValueRange buffers, Shared<TransferTable> transfers) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.name = builder.getStringAttr(name);
  properties.transfers = std::move(transfers);
  state.addOperands(buffers);
}

/// Checks that the messages carry as many words as the transfers need. The
/// fabric's rules depend on addresses, and are checked when rows are made.
static LogicalResult verifyCoverage(PhaseOp op) {
  const TransferTable &table = *op.getTransfers();
  std::vector<int64_t> delivered(table.size());
  for (auto [index, message] : llvm::enumerate(op.getSchedule()->messages)) {
    if (message.transfer >= table.size() || message.words == 0 ||
        int64_t(message.offset) + message.words > table[message.transfer].words)
      return emitTableError(op)
             << "message " << index << " sends words that no transfer has";
    int64_t receivers = message.receivers.empty()
                            ? table[message.transfer].numDestinations
                            : message.receivers.size();
    delivered[message.transfer] += receivers * message.words;
  }
  for (auto [index, entry] : llvm::enumerate(table))
    if (delivered[index] < int64_t(entry.words) * entry.numDestinations)
      return emitTableError(op)
             << "has a schedule that leaves out part of transfer " << index;
  return success();
}

LogicalResult PhaseOp::verify() {
  AccessChecker checker(*this);
  if (failed(checker.resolveBuffers()))
    return failure();
  constexpr size_t kMaxBuffers = 1 << 8 * sizeof(Endpoint::buffer);
  if (getNumOperands() > kMaxBuffers)
    return emitTableError(*this)
           << "can use at most " << kMaxBuffers << " buffers";
  const TransferTable &table = *getTransfers();
  std::vector<size_t> lastTransferTo(kNumTiles, table.size());
  for (auto [index, entry] : llvm::enumerate(table)) {
    auto complain = [&] {
      return emitTableError(*this) << "transfer " << index << " ";
    };
    auto check = [&](Endpoint at, bool written) {
      return checker.check("transfer", index, at.tile, {at.buffer, at.offset},
                           int64_t(entry.words) * 4, 4, written);
    };
    if (entry.words == 0)
      return complain() << "is empty";
    if (failed(check(entry.source, false)))
      return failure();
    bool heard = false;
    for (Endpoint destination : table.getDestinations(entry)) {
      if (failed(check(destination, true)))
        return failure();
      if (std::exchange(lastTransferTo[destination.tile], index) == index)
        return complain() << "goes to tile " << destination.tile << " twice";
      heard |= destination.tile != entry.source.tile;
    }
    if (!heard)
      return complain() << "goes to no tile but its sender; use a copy kernel";
  }
  TimingAttr timing = getTimingAttr();
  if (!timing)
    return success();
  if (timing.getHorizon() < 0 || timing.getHorizon() > kMaxRowCycles)
    return emitTableError(*this)
           << "needs a horizon from 0 to " << kMaxRowCycles;
  return verifyCoverage(*this);
}

//===----------------------------------------------------------------------===//
// CallOp
//===----------------------------------------------------------------------===//

/// Whether a written operand overlaps another in a way that the kernel forbids.
static bool hasForbiddenOverlap(const CallGroup &group,
                                ArrayRef<OperandRule> rules) {
  for (size_t second = 1; second < rules.size(); ++second)
    for (size_t first = 0; first < second; ++first) {
      CallOperand a = group.operands[first], b = group.operands[second];
      bool overlap = a.buffer == b.buffer && a.offset < b.offset + b.bytes &&
                     b.offset < a.offset + a.bytes;
      bool inPlace =
          first == 0 && rules[second].inPlace && a.offset == b.offset;
      if (overlap && !inPlace &&
          (rules[first].written || rules[second].written))
        return true;
    }
  return false;
}

llvm::Error exchange::checkArguments(worker::KernelOp kernel,
                                     size_t numOperands,
                                     ArrayRef<int32_t> work) {
  if (numOperands != kernel.getRules().size() ||
      work.size() != size_t{kNumWorkers} * kernel.getWords())
    return makeError("must give @{0} {1} operands and {2} words of work",
                     kernel.getSymName(), kernel.getRules().size(),
                     kernel.getWords());
  return llvm::Error::success();
}

SmallVector<worker::KernelOp>
exchange::CallOp::getKernelOps(SymbolTableCollection &tables) {
  SmallVector<worker::KernelOp> ops;
  for (auto symbol : getKernels().getAsRange<FlatSymbolRefAttr>())
    ops.push_back(
        tables.lookupNearestSymbolFrom<worker::KernelOp>(*this, symbol));
  return ops;
}

LogicalResult exchange::CallOp::verify() {
  for (auto [index, group] : llvm::enumerate(*getCalls())) {
    if (group.tiles.empty())
      return emitTableError(*this) << "call " << index << " lists no tile";
    if (group.kernel >= getKernels().size() ||
        llvm::any_of(group.operands, [&](CallOperand operand) {
          return operand.buffer >= getNumOperands();
        }))
      return emitTableError(*this)
             << "call " << index
             << " names a kernel or a buffer that the op lacks";
  }
  return success();
}

/// The kernels' rules decide what a call does to its buffers.
LogicalResult
exchange::CallOp::verifySymbolUses(SymbolTableCollection &tables) {
  AccessChecker checker(*this);
  if (failed(checker.resolveBuffers()))
    return failure();
  SmallVector<worker::KernelOp> kernels = getKernelOps(tables);
  for (auto [symbol, kernel] : llvm::zip(getKernels(), kernels))
    if (!kernel)
      return emitTableError(*this)
             << "calls " << symbol << ", which is not a kernel";

  for (auto [index, group] : llvm::enumerate(*getCalls())) {
    auto complain = [&] {
      return emitTableError(*this) << "call " << index << " ";
    };
    worker::KernelOp kernel = kernels[group.kernel];
    if (llvm::Error error =
            checkArguments(kernel, group.operands.size(), group.work))
      return complain() << llvm::toString(std::move(error));
    SmallVector<OperandRule, 4> rules = kernel.getOperandRules();
    for (auto [operand, rule] : llvm::zip(group.operands, rules))
      for (TileNumber tile : group.tiles)
        if (failed(checker.check("call", index, tile, operand, operand.bytes,
                                 rule.alignment, rule.written)))
          return failure();
    if (hasForbiddenOverlap(group, rules))
      return complain() << "writes over one of its own operands";
  }
  return success();
}

//===----------------------------------------------------------------------===//
// RepeatOp
//===----------------------------------------------------------------------===//

void RepeatOp::build(OpBuilder &builder, OperationState &state, uint32_t count,
                     Value condition) {
  if (condition)
    state.addOperands(condition);
  state.getOrAddProperties<Properties>().count =
      builder.getI32IntegerAttr(count);
  state.addRegion()->emplaceBlock();
}

int64_t exchange::countExecutions(Operation *op) {
  uint64_t executions = 1;
  while (auto repeat = op->getParentOfType<RepeatOp>()) {
    executions *= repeat.getExecutions();
    op = repeat;
  }
  return executions;
}

LogicalResult RepeatOp::verify() {
  if (getCount() > kMaxRepeatCount)
    return emitTableError(*this)
           << "can run at most " << kMaxRepeatCount << " times";
  if (countExecutions(*this) * getExecutions() > INT32_MAX)
    return emitTableError(*this) << "and the repeats around it can run at most "
                                 << INT32_MAX << " times in all";
  if (!getCondition())
    return success();
  BufferOp condition = findBufferOp(getCondition());
  auto holdsCondition = [&](int tile) {
    return condition.getAllocations()->lookup(tile).bytes > 0;
  };
  if (!condition || condition.getMembers() ||
      !llvm::all_of(llvm::seq(mid::getNumTiles(*this)), holdsCondition))
    return emitTableError(*this) << "needs a condition on every tile";
  return success();
}

//===----------------------------------------------------------------------===//
// CaseOp
//===----------------------------------------------------------------------===//

/// A step outside the cases might overwrite the inputs or outputs of one.
LogicalResult CaseOp::verify() {
  for (Operation &op : *(*this)->getBlock()) {
    if (isa<PhaseOp, CallOp, RepeatOp>(op))
      return emitTableError(&op) << "must be in a case, if there are any";
    if (auto other = dyn_cast<CaseOp>(op);
        other && other != *this && other.getNumberAttr() == getNumberAttr())
      return emitTableError(*this) << "has the number of another";
  }
  return success();
}
