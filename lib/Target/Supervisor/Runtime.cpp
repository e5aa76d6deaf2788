//===- Runtime.cpp - The routines on every tile ---------------------------===//

#include "tile/Target/Supervisor/Runtime.h"

#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Machine/Instruction.h"
#include "tile/Target/Supervisor/Emitter.h"
#include "tile/Target/Supervisor/HostProgram.h"
#include "tile/Target/Supervisor/MemoryMap.h"

using namespace tile;
using namespace tile::ipu;
using supervisor::Emitter;
using supervisor::kZero;
using supervisor::Routine;
using enum ipu::Opcode;

/// The address of the instruction that lies `words` after the next.
static uint32_t getAhead(const Emitter &code, int words) {
  return code.getAddress() + 4 * words;
}

static Routine getRoutine(StringRef symbol, const Emitter &code,
                          int64_t cycles) {
  ArrayRef<uint32_t> words = code.getWords();
  return {symbol, uint32_t(code.getAddress() - 4 * words.size()), words.vec(),
          cycles};
}

static void emitPut(Emitter &code, int control, uint32_t value) {
  code.emit(Setzi, {m(0), value});
  code.emit(Put, {control, m(0)});
}

static Emitter buildStartUp() {
  Emitter code(kEntryPoint);
  // A loader may enter at either of the first two words.
  constexpr int kEntryWords = 3, kSeedingWords = 5;
  uint32_t start = getAhead(code, kEntryWords + kSeedingWords);
  code.emit(Setzi, {m(0), start});
  code.emit(Setzi, {m(0), start});
  code.emit(Br, {m(0)});

  // Each worker seeds its random generator with its base, which reaches its
  // other registers through the host window.
  uint32_t seeding = code.getAddress();
  constexpr Argument kBase = m(kWorkerBaseRegister);
  code.emit(Add, {m(0), kBase, -int64_t{kExecutableElementBytes}});
  code.emit(St32, {kBase, m(0), kZero, 0});
  code.emit(Ld32, {a(0), m(0), kZero, 0});
  code.emit(Uput, {csr::kPrngSeed, a(0)});
  code.emit(Exitz, {kZero});

  // The boot loader's workers may still be running.
  code.emit(Sync, {zone::kAllTiles});
  code.emit(Sync, {zone::kLocal});
  emitPut(code, csr::kIncomingMux, kNeutralMux);
  code.emit(Put, {csr::kOutgoingBase, kZero});
  for (int worker = 0; worker < kNumWorkers; ++worker)
    emitPut(code, csr::kWorkerBase0 + worker,
            abi::kFirstWorkerBase + worker * abi::kWorkerBaseStride);
  code.emit(Setzi, {m(abi::kStackRegister), abi::kArgumentsBegin});
  // Traps may be on at power-on.
  code.emit(Put, {csr::kFpIctl, kZero});
  code.emit(Setzi, {m(0), seeding});
  code.emit(Runall, {m(0), kZero, 0});
  code.emit(Sync, {zone::kLocal});
  emitPut(code, csr::kIncomingMux, host::kHostMux);
  code.emit(Sync, {zone::kHost});
  emitPut(code, csr::kIncomingMux, kNeutralMux);
  return code;
}

static Routine buildStart(uint32_t hostProgram) {
  Emitter code = buildStartUp();
  code.emit(Bri, {hostProgram});
  return getRoutine("runtime.start", code, /*cycles=*/0);
}

static Routine buildStop(uint32_t address, uint32_t resume) {
  Emitter code(address);
  code.emit(Setzi, {m(0), 1});
  code.emit(Setzi, {m(1), kCompletionWord});
  code.emit(St32, {m(0), m(1), kZero, 0});
  code.emit(Bri, {resume});
  return getRoutine("runtime.stop", code, code.getCycles());
}

static Routine buildWorkerBarrier(uint32_t address) {
  constexpr int kSupervisorWords = 5;
  Emitter code(address);
  code.emit(Setzi, {m(0), getAhead(code, kSupervisorWords)});
  code.emit(Setzi, {m(1), 1});
  code.emit(Runall, {m(0), kZero, 0});
  code.wait(kRoundCycles);
  code.emit(Sync, {zone::kLocal});
  code.emit(Br, {m(supervisor::kBarrierLinkRegister)});
  int64_t cycles = code.getCycles();
  code.emit(Exitz, {kZero});
  return getRoutine("runtime.worker_barrier", code, cycles);
}

/// Each trip stores what the one before it loaded, so only the ends stall.
static Routine buildPatchRow(uint32_t address, int64_t &cyclesPerWord) {
  Emitter code(address);
  auto emitLoads = [&] {
    code.emit(Ld32, {m(0), m(2), kZero, m(4)});
    code.emit(Ld32, {m(1), m(3), kZero, m(4)});
  };
  auto emitStore = [&] { code.emit(St32, {m(1), m(0), kZero, 0}); };
  emitLoads();
  uint32_t loop = code.getAddress();
  emitStore();
  emitLoads();
  code.emit(Brnzdec, {m(4), loop});
  cyclesPerWord =
      (code.getAddress() - loop) / 4 + supervisor::kTakenBranchCycles;
  emitStore();
  code.emit(Br, {m(abi::kLinkRegister)});
  return getRoutine("runtime.patch_row", code, code.getCycles());
}

supervisor::Runtime::Runtime(uint32_t hostProgram, uint32_t resume)
    : start(buildStart(hostProgram)), stop(buildStop(start.getEnd(), resume)),
      workerBarrier(buildWorkerBarrier(stop.getEnd())) {
  patchRow = buildPatchRow(workerBarrier.getEnd(), cyclesPerPatchedWord);
  hostRead = getRoutine(
      "runtime.host_read",
      host::buildTransferRoutine(host::Direction::Read, patchRow.getEnd()),
      /*cycles=*/0);
  hostWrite = getRoutine(
      "runtime.host_write",
      host::buildTransferRoutine(host::Direction::Write, hostRead.getEnd()),
      /*cycles=*/0);
}

std::vector<uint32_t> supervisor::Runtime::buildIdleImage() {
  Emitter code = buildStartUp();
  uint32_t loop = code.getAddress();
  code.emit(Sans, {0});
  code.emit(Sync, {zone::kWaived});
  code.emit(Bri, {loop});
  return code.getWords().vec();
}

const supervisor::Runtime &supervisor::Runtime::get() {
  static const Runtime runtime(/*hostProgram=*/0, /*resume=*/0);
  return runtime;
}
