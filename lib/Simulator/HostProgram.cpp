//===- HostProgram.cpp - A tile's way through the code around its program -===//
//
// That is start-up and the host program. They run like any other code, but on a
// clock of their own.
//
//===----------------------------------------------------------------------===//

#include "ProgramRunner.h"

#include "tile/Target/ISA/InstructionSet.h"

using namespace tile;
using namespace tile::sim;
using Kind = processor::Stop::Kind;

/// The mux value of all tiles at the barrier that ends start-up.
constexpr uint32_t kStartUpMux = 0x600;
/// Code that runs longer between two barriers is taken to be endless.
constexpr int64_t kMostHostCycles = int64_t{1} << 24;

/// Follows a call in the host program, whose own subroutines need no watching.
Error ProgramRunner::callFromHostProgram(const Stop &call) {
  if (loaded.findSegment(SegmentKind::Program, call.operand)) {
    if (processor.hasActiveWorkers())
      return fail("program", call, "the program starts with a worker active");
    enterProgram(call);
    return Error::success();
  }
  const LoadedTile::Extent *code =
      loaded.findExtent(SegmentKind::Routine, call.operand);
  if (code && code->kernel)
    return fail("program", call, "only the program may call a kernel");
  entry.passedWorkerBarrier = code != nullptr;
  return Error::success();
}

Error ProgramRunner::waitInHostProgram(const Stop &sync) {
  int zone = sync.operand;
  if ((zone == ipu::zone::kWaived) != (waivers > 0))
    return fail("barrier", sync, "each sans needs a sync 1, and no other sync");
  next = sync.pc + 4;
  switch (zone) {
  case ipu::zone::kWaived:
    wait = Wait::Waived;
    break;
  case ipu::zone::kAllTiles:
    if (getCalledRow(sync))
      return enterPhase(sync);
    wait = Wait::Internal;
    break;
  case ipu::zone::kHost:
  case ipu::zone::kHostAsMaster:
    wait = Wait::Host;
    hostRowCall.address = sync.value;
    hostRowCall.barrier = sync.pc;
    hostRowCall.isMaster = zone == ipu::zone::kHostAsMaster;
    break;
  default:
    return fail("barrier", sync,
                "sync " + llvm::Twine(zone) + " has no meaning here");
  }
  if (processor.hasActiveWorkers())
    return fail("barrier", sync, "a tile must wait for its workers");
  return Error::success();
}

Error ProgramRunner::runHostProgram() {
  const Permissions &permissions = loaded.relayPermissions;
  processor.restrictStores(isUpload ? &permissions.readable
                                    : &permissions.writable);
  processor.start(next, 0);
  while (true) {
    Expected<Stop> stop = advance(std::nullopt, kMostHostCycles);
    if (!stop)
      return stop.takeError();
    if (stop->kind == Kind::Halt) {
      wait = Wait::Halted;
      return Error::success();
    }
    if (loaded.findSegment(SegmentKind::Program, stop->pc))
      return fail("program", *stop, "the program runs without a call");
    if (stop->kind == Kind::Sync)
      return waitInHostProgram(*stop);
    if (Error error = callFromHostProgram(*stop); error || isInProgram())
      return error;
  }
}

Error ProgramRunner::checkStartUp() const {
  if (wait == Wait::Host && !hostRowCall.isMaster &&
      processor.getControlRegister(ipu::csr::kIncomingMux) == kStartUpMux)
    return Error::success();
  return breach("start-up", loaded.tile,
                "it must meet the host first by sync 7, with a mux of 0x600");
}

Expected<HostRow> ProgramRunner::enterHostPhase() {
  if (wait == Wait::Waived) {
    passBarrier();
    return HostRow{loaded.tile};
  }
  Expected<HostRow> row = runHostRow(hostRowCall, *loaded.sram, processor);
  if (row)
    next = row->exit + 4;
  return row;
}
