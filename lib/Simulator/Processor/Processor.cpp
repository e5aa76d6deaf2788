//===- Processor.cpp - One tile's supervisor and workers ------------------===//

#include "Numbers.h"
#include "Scheduler.h"
#include "tile/Support/Prefetch.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "llvm/ADT/STLExtras.h"

using namespace tile;
using namespace tile::processor;

std::string Fault::str() const {
  std::string context = worker ? "W" + std::to_string(*worker) : "S";
  return llvm::formatv("[{0}] cycle {1}, {2} at {3:x}: {4}", rule, cycle,
                       context, pc, text);
}

static void powerOn(Context &context, Tile &tile, uint8_t *sram, int number) {
  context.tile = &tile;
  context.sram = sram;
  context.number = number;
  context.registers = {};
  std::fill_n(&context.registers[0], ipu::kNumWritableM, kJunkInteger);
  std::fill_n(&context.registers[kFirstA], ipu::kNumWritableA, kJunkHalves);
  context.sums.fill(Single::kQuietNan);
  context.queue.fill(Single::kQuietNan);
}

/// Has the next load and store checked in full.
static void closeWindows(Tile &tile) {
  tile.loadWindowBytes = tile.storeWindowBytes = 0;
}

Processor::Processor(uint8_t *sram, Mode mode, bool onCard)
    : tile(std::make_unique<Tile>()) {
  tile->mode = mode;
  tile->onCard = onCard;
  static const ipu::AmpFlags assumed;
  tile->ampFlags = &assumed;
  tile->weights.fill(UINT64_MAX);
  powerOn(tile->supervisor, *tile, sram, Context::kSupervisor);
  for (auto [number, worker] : llvm::enumerate(tile->workers)) {
    powerOn(worker, *tile, sram, number);
    tile->controlRegisters[ipu::csr::kWorkerBase0 + number] =
        abi::kFirstWorkerBase + number * abi::kWorkerBaseStride;
  }
}

Processor::Processor(Processor &&) noexcept = default;
Processor &Processor::operator=(Processor &&) noexcept = default;
Processor::~Processor() = default;

void Processor::leaveBootLoader() {
  auto &registers = tile->controlRegisters;
  std::fill_n(&registers[ipu::csr::kWorkerBase0], kNumWorkers, kJunkInteger);
  for (int index : {ipu::csr::kIncomingMux, ipu::csr::kIncomingBase,
                    ipu::csr::kIncomingDcount, ipu::csr::kOutgoingBase,
                    ipu::csr::kFpInfmt, ipu::csr::kFpIscl})
    registers[index] = kJunkInteger;
  registers[ipu::csr::kFpIctl] = ipu::csr::kAllEvents;
  tile->hasBootWorkers = true;
}

void Processor::start(uint32_t pc, int64_t cycle) {
  assert(cycle >= 0 && "time starts at 0");
  for (Context &worker : tile->workers) {
    worker.active = false;
    worker.repeat = {};
    worker.released = 0;
  }
  tile->numActive = 0;
  tile->resultReady = {};
  tile->failedSync.reset();
  tile->stop.reset();
  tile->now = tile->supervisor.ready = cycle;
  tile->supervisor.pc = pc;
  tile->supervisor.jumped = false;
}

Stop Processor::run(std::optional<uint32_t> returnAddress, int64_t limit) {
  return schedule(*tile, returnAddress, limit);
}

void Processor::prefetchSupervisor() const {
  const Context &supervisor = tile->supervisor;
  prefetch(&supervisor.registers, &supervisor + 1);
  for (const Context &worker : tile->workers)
    prefetch(&worker.number, &worker + 1);
  prefetch(&tile->numActive, &tile->controlRegisters);
  prefetch(&tile->controlRegisters[ipu::csr::kIncomingMux],
           &tile->controlRegisters[ipu::csr::kOutgoingBase + 1]);
  prefetch(&tile->mode, tile.get() + 1);
}

void Processor::prefetchWorkers() const {
  prefetch(tile->workers.begin(), tile->workers.end());
  prefetch(&tile->controlRegisters,
           &tile->controlRegisters[ipu::csr::kCccsLoad + 1]);
}

const Fault &Processor::getFault() const { return tile->fault; }

const Counters &Processor::getCounters() const { return tile->counters; }

bool Processor::hasActiveWorkers() const { return tile->numActive != 0; }

uint32_t Processor::getPc() const { return tile->supervisor.pc; }

int64_t Processor::getCycle() const {
  return std::max(tile->now, tile->supervisor.ready);
}

uint32_t Processor::getRegister(int number) const {
  assert(number >= 0 && number < ipu::kNumWritableM);
  return tile->supervisor.registers[number];
}

void Processor::setRegister(int number, uint32_t value) {
  assert(number >= 0 && number < ipu::kNumWritableM);
  tile->supervisor.registers[number] = value;
}

Dataflow Processor::takeDataflow() { return std::exchange(tile->dataflow, {}); }

uint32_t Processor::getControlRegister(int index) const {
  return tile->controlRegisters[index];
}

void Processor::restrictStores(const llvm::AddressRanges *ranges) {
  tile->permittedStores = ranges;
  closeWindows(*tile);
}

void Processor::observeAccesses(AccessObserver observer) {
  tile->observer = std::move(observer);
  closeWindows(*tile);
}

void Processor::setAmpFlags(const ipu::AmpFlags &flags) {
  tile->ampFlags = &flags;
}

const ipu::AmpFlags &Processor::getAmpFlags() const { return *tile->ampFlags; }

void Processor::setMode(Mode mode) { tile->mode = mode; }
