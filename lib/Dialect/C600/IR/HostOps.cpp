//===- HostOps.cpp - Builders and verifiers of the ops for the host -------===//

#include "tile/Dialect/C600/IR/C600Ops.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

static_assert(HostCall::Kind(CallKind::Run) == HostCall::Kind::Run &&
              HostCall::Kind(CallKind::ReadStatus) ==
                  HostCall::Kind::ReadStatus);

//===----------------------------------------------------------------------===//
// The host's side
//===----------------------------------------------------------------------===//

void HostPagesOp::build(OpBuilder &builder, OperationState &state,
                        const HostExchange &exchange) {
  build(builder, state,
        llvm::map_to_vector(exchange.pages,
                            [](HostPage page) -> int64_t { return page.size; }),
        exchange.startupMark);
}

void HostPagesOp::describe(HostExchange &exchange) {
  exchange = {.startupMark = getMark(), .calls = std::move(exchange.calls)};
  for (auto [index, size] : llvm::enumerate(getSizes())) {
    exchange.pages.emplace_back(index, size);
    exchange.attachOrder.push_back(index);
  }
}

void HostCallOp::build(OpBuilder &builder, OperationState &state,
                       HostCall call) {
  build(builder, state, call.name, CallKind(call.kind), call.number,
        call.phases, std::move(call.input), std::move(call.output));
}

HostCall HostCallOp::getCall() {
  return {getTitle().str(), HostCall::Kind(getKind()),
          getNumber(),      getSteps(),
          *getInput(),      *getOutput()};
}

/// Whether the custom form can say `file`. Package::verify checks the rest.
static bool isWellFormed(const HostFile &file) {
  uint64_t offset = 0;
  for (const FilePart &part : file.parts)
    if (part.kind > FilePart::Kind::FaultFlags ||
        part.offset != std::exchange(offset, offset + part.size))
      return false;
  return llvm::is_sorted(file.batchEnds) &&
         file.slices.size() ==
             (file.batchEnds.empty() ? 0 : file.batchEnds.back());
}

LogicalResult HostCallOp::verify() {
  if (!isWellFormed(*getInput()) || !isWellFormed(*getOutput()))
    return emitOpError("has a malformed file");
  return success();
}

LogicalResult IdleCodeOp::verify() {
  if (llvm::Error error = CodeOp::check(kEntryPoint, *getWords()))
    return emitOpError(toString(std::move(error)));
  return success();
}

//===----------------------------------------------------------------------===//
// A tile's side
//===----------------------------------------------------------------------===//

static bool isWordsOfSram(uint32_t address, uint64_t bytes) {
  return address % 4 == 0 && bytes % 4 == 0 && bytes != 0 &&
         address >= kSramBegin && address + bytes <= kSramEnd;
}

LogicalResult HostProgramOp::verifyRegions() {
  int runs = 0;
  WalkResult result = getBody()->walk([&](Operation *op) -> WalkResult {
    runs += isa<HostRunOp>(op);
    if (!isa<HostCaseOp, HostTransferOp, HostPhasesOp, HostExchangeOp,
             HostMergeOp, HostRunOp>(op))
      return op->emitOpError("cannot be part of a host program");
    return success();
  });
  if (result.wasInterrupted())
    return failure();
  if (runs != 1)
    return emitOpError("needs exactly one c600.host_run");
  return success();
}

LogicalResult HostCaseOp::verify() {
  if (getFirst() > getLast())
    return emitOpError("needs ascending numbers");
  return success();
}

LogicalResult HostTransferOp::verifyRegions() {
  uint64_t held = 0, moved = 0;
  for (host::Range range : *getRanges()) {
    if (!isWordsOfSram(range.address, range.bytes))
      return emitOpError("needs ranges of whole words of SRAM");
    held += range.bytes;
  }
  if (getOps<HostPhasesOp>().empty())
    return emitOpError("needs a phase");
  for (HostPhasesOp phases : getOps<HostPhasesOp>())
    moved += uint64_t{phases.getCount()} * phases.getBytes();
  if (moved != held)
    return emitOpError() << "has ranges of " << held
                         << " bytes, but its phases move " << moved;
  return success();
}

LogicalResult HostPhasesOp::verify() {
  if (getBytes() % 4 != 0 || getBytes() > host::kPieceBytes)
    return emitOpError() << "must move whole words, and at most "
                         << host::kPieceBytes << " bytes";
  int tile = (*this)->getParentOfType<TileOp>().getNumber();
  for (int target : getTargets().value_or(ArrayRef<int32_t>()))
    if (target < 0 || target >= kNumTiles || host::getOwner(target) != tile)
      return emitOpError() << "is on tile " << tile
                           << ", which does not own tile " << target;
  return success();
}

LogicalResult HostExchangeOp::verify() {
  if (*getEvents() == TimedRow())
    return success();
  if (!getEvents()->baseWrites.empty())
    return emitOpError("cannot write the outgoing base");
  return TimedRowOp::verifyEvents(*this, *getEvents());
}

LogicalResult HostMergeOp::verify() {
  if (!isWordsOfSram(getSource(), uint64_t{4} * getCount()) ||
      !isWordsOfSram(getDestination(), 4))
    return emitOpError("must read and write whole words of SRAM");
  return success();
}
