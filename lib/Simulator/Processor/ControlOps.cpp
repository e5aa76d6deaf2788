//===- ControlOps.cpp - Branches, launches and control registers ----------===//

#include "Operation.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::processor;
namespace csr = ipu::csr;

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

static void branch(Context &context, const Operation &op) {
  context.jump(op.get(context, 0));
}

template <typename CompareWithZero>
static void branchIf(Context &context, const Operation &op) {
  if (CompareWithZero{}(static_cast<int32_t>(op.get(context, 0)), 0))
    context.jump(op.get(context, 1));
}

static void countDown(Context &context, const Operation &op) {
  if (uint32_t count = op.get(context, 0)) {
    context.jump(op.get(context, 1));
    op.write(context, count - 1);
  }
}

static void call(Context &context, const Operation &op) {
  uint32_t link = context.next;
  branch(context, op);
  op.write(context, link);
  if (context.isSupervisor())
    context.tile->notifyCard(Stop::Kind::Call, context.next, link);
}

static void repeat(Context &context, const Operation &op) {
  uint32_t count = op.get(context, 0), first = context.next;
  if (first % ipu::kBundleBytes)
    fail("rpt", "the body starts at {0:x}, not a multiple of 8", first);
  if (count > ipu::kMaxRepeatCount)
    fail("rpt", "count {0} needs more than 16 bits", count);
  uint32_t end = first + (op.get(context, 1) + 1) * ipu::kBundleBytes;
  context.repeat = {first, end, count};
  if (count == 0)
    context.next = end;
}

static void trap(Context &context, const Operation &op) {
  fail("trap", "trap {0}", op.get(context, 0));
}

//===----------------------------------------------------------------------===//
// Workers and barriers
//===----------------------------------------------------------------------===//

/// Starts the worker that owns the slot of `cycle`.
static void launch(Tile &tile, int64_t cycle, uint32_t entry, uint32_t vertex) {
  if (tile.hasBootWorkers)
    fail("launch", "no sync 2 has waited for the boot loader's workers");
  if (vertex % 4)
    fail("launch", "vertex base {0:x} is not a multiple of 4", vertex);
  Context &worker = tile.workers[cycle % kNumWorkers];
  worker.registers[ipu::kWorkerBaseRegister] =
      tile.controlRegisters[csr::kWorkerBase0 + worker.number];
  worker.registers[ipu::kVertexBaseRegister] = vertex;
  worker.fpControl = tile.controlRegisters[csr::kFpIctl];
  worker.fpFormats = tile.controlRegisters[csr::kFpInfmt];
  worker.fpScale =
      llvm::SignExtend32<csr::kScaleBits>(tile.controlRegisters[csr::kFpIscl]);
  worker.fpStatus = 0;
  worker.tas = kJunkHalves;
  worker.pc = entry;
  worker.ready = cycle;
  worker.active = worker.refetch = true;
  ++tile.numActive;
}

static void runAll(Context &context, const Operation &op) {
  Tile &tile = *context.tile;
  if (tile.numActive)
    fail("launch", "runall while a worker is active");
  context.ready = tile.now + ipu::kLaunchCycles;
  for (int n = 0; n < kNumWorkers; ++n)
    launch(tile, context.ready + n, op.get(context, 0),
           op.get(context, 1) + 4 * n * op.get(context, 2));
}

static void runOne(Context &context, const Operation &op) {
  context.ready = context.tile->now + ipu::kLaunchCycles;
  launch(*context.tile, context.ready, op.get(context, 0),
         kSramBegin + op.get(context, 1) + 4 * op.get(context, 2));
}

static void exitWorker(Context &context, const Operation &) {
  context.active = false;
  context.released = context.ready + ipu::kReleaseCycles;
  --context.tile->numActive;
}

static void synchronize(Context &context, const Operation &op) {
  Tile &tile = *context.tile;
  uint32_t zone = op.get(context, 0);
  if (zone != ipu::zone::kLocal) {
    if (!tile.onCard)
      fail("forbidden", "sync {0}: only the local zone, 2, is modelled", zone);
    tile.notifyCard(Stop::Kind::Sync, zone, tile.lastTarget);
  } else if (tile.numActive) {
    context.next = context.pc;
    tile.failedSync = readBytes<uint32_t>(context.at(context.pc));
    return;
  } else {
    tile.hasBootWorkers = false;
  }
  context.ready = tile.now + ipu::kSyncCycles;
}

static void waiveBarriers(Context &context, const Operation &op) {
  context.tile->notifyCard(Stop::Kind::Sans, op.get(context, 0));
}

//===----------------------------------------------------------------------===//
// Control registers
//===----------------------------------------------------------------------===//

[[noreturn]] static void refuse(const char *space, int index,
                                const char *access) {
  fail("csr", "{0} register {1} cannot be {2}", space, index, access);
}

static uint32_t checkFpControl(uint32_t value) {
  if (value & csr::kRoundingMode)
    fail("csr", "the rounding mode must stay 0");
  return value &
         (csr::kAllEvents | csr::kStochasticRounding | csr::kOverflowToNan);
}

constexpr uint32_t kFormatsMask = csr::kWeightsF143 | csr::kRegistersF143;

static bool isWorkerBase(int index) {
  return index >= csr::kWorkerBase0 && index < csr::kWorkerBase0 + kNumWorkers;
}

static bool isExchangeRegister(const Tile &tile, int index) {
  return index == csr::kIncomingBase || index == csr::kIncomingDcount ||
         index == csr::kOutgoingBase ||
         (index == csr::kIncomingMux && tile.onCard);
}

static uint32_t readSupervisorRegister(const Tile &tile, int index) {
  if (index != csr::kTileId && index != csr::kFpIctl &&
      index != csr::kFpInfmt && index != csr::kFpIscl &&
      index != csr::kCccsLoad && !isWorkerBase(index) &&
      !isExchangeRegister(tile, index))
    refuse("supervisor", index, "read");
  return tile.controlRegisters[index];
}

static uint32_t readWorkerRegister(const Context &worker, int index) {
  switch (index) {
  case csr::kWsr:
    return worker.number;
  case csr::kVertexBase:
    return worker.registers[ipu::kVertexBaseRegister];
  case csr::kWorkerBase:
    return worker.registers[ipu::kWorkerBaseRegister];
  default:
    refuse("worker", index, "read");
  }
}

static uint32_t readRegister(const Context &context, int index) {
  int64_t cycle = context.isSupervisor() ? context.tile->now : context.ready;
  switch (index) {
  case csr::kPc:
    return context.pc;
  case csr::kCountLow:
    return llvm::Lo_32(cycle);
  case csr::kCountHigh:
    return llvm::Hi_32(cycle);
  default:
    return context.isSupervisor() ? readSupervisorRegister(*context.tile, index)
                                  : readWorkerRegister(context, index);
  }
}

static void getRegister(Context &context, const Operation &op) {
  op.write(context, readRegister(context, op.get(context, 0)));
  if (context.isSupervisor())
    context.ready = context.tile->now + ipu::kCsrCycles;
}

static void putRegister(Context &context, const Operation &op) {
  Tile &tile = *context.tile;
  int index = op.get(context, 0);
  uint32_t value = op.get(context, 1);
  if (!context.isSupervisor())
    refuse("worker", index, "written");

  if (index == csr::kControl) {
    if (value & (csr::kZeroWeights - 1))
      fail("csr", "only ZCWEI may be set in CR");
    if (value & csr::kZeroWeights) {
      tile.changeWeights();
      tile.weights = {};
    }
  } else if (index == csr::kFpIctl) {
    value = checkFpControl(value);
  } else if (index == csr::kFpInfmt) {
    value &= kFormatsMask;
  } else if (index == csr::kFpIscl) {
    value &= csr::kScaleMask;
  } else if (isWorkerBase(index)) {
    if (int n = index - csr::kWorkerBase0; tile.workers[n].active)
      fail("csr", "WORKER{0}_BASE written while that worker is active", n);
  } else if (isExchangeRegister(tile, index)) {
    tile.notifyCard(Stop::Kind::Put, index, value);
  } else if (index != csr::kCccsLoad) {
    refuse("supervisor", index, "written");
  }
  tile.controlRegisters[index] = value;
  context.ready = tile.now + ipu::kCsrCycles;
}

static void getUpperRegister(Context &context, const Operation &op) {
  switch (int index = op.get(context, 0)) {
  case csr::kFpSts:
    return op.write(context, context.fpStatus);
  case csr::kFpCtl:
    return op.write(context, context.fpControl);
  case csr::kTas:
    return op.write(context, context.tas);
  case csr::kFpNfmt:
    return op.write(context, context.fpFormats);
  case csr::kFpScl:
    return op.write(context, context.fpScale & csr::kScaleMask);
  default:
    refuse("upper", index, "read");
  }
}

static void putUpperRegister(Context &context, const Operation &op) {
  uint32_t value = op.get(context, 1);
  switch (int index = op.get(context, 0)) {
  case csr::kFpClr:
    context.fpStatus &= ~value;
    if (value & csr::kZeroAccumulators)
      context.sums = context.queue = {};
    return;
  case csr::kFpCtl:
    context.fpControl = checkFpControl(value);
    return;
  case csr::kPrngSeed:
    return;
  case csr::kTas:
    context.tas = value;
    return;
  case csr::kFpNfmt:
    context.fpFormats = value & kFormatsMask;
    return;
  case csr::kFpScl:
    context.fpScale = llvm::SignExtend32<csr::kScaleBits>(value);
    return;
  default:
    refuse("upper", index, "written");
  }
}

Handler processor::getControlHandler(ipu::Opcode opcode) {
  using enum ipu::Opcode;
  switch (opcode) {
    // clang-format off
  case Br:
  case Bri:     return branch;
  case Brz:     return branchIf<std::equal_to<>>;
  case Brnz:    return branchIf<std::not_equal_to<>>;
  case Brneg:   return branchIf<std::less<>>;
  case Brpos:   return branchIf<std::greater_equal<>>;
  case Brnzdec: return countDown;
  case Call:    return call;
  case Rpt:     return repeat;
  case Trap:    return trap;
  case Exitz:
  case Exitnz:
  case Exitneg:
  case Exitpos: return exitWorker;
  case Run:     return runOne;
  case Runall:  return runAll;
  case Sync:    return synchronize;
  case Sans:    return waiveBarriers;
  case Get:     return getRegister;
  case Put:     return putRegister;
  case Uget:    return getUpperRegister;
  case Uput:    return putUpperRegister;
  default:      return nullptr;
    // clang-format on
  }
}
