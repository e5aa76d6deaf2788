//===- State.h - Everything that a tile holds besides SRAM ------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_STATE_H
#define TILE_LIB_SIMULATOR_PROCESSOR_STATE_H

#include "tile/Simulator/Processor/Processor.h"
#include "tile/Target/ISA/InstructionSet.h"
#include "tile/Target/Machine/Machine.h"
#include "llvm/Support/FormatVariadic.h"

#include <array>
#include <bit>
#include <cstring>

namespace tile::processor {

static_assert(std::endian::native == std::endian::little,
              "registers and SRAM are copied as the host's integers");

/// Thrown by an instruction that breaks a rule, so that those which keep them
/// pay nothing. It never leaves Processor::run.
struct Violation {
  StringRef rule;
  std::string text;
};

template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void
fail(const char *rule, const char *format, Arguments... arguments) {
  throw Violation{rule, llvm::formatv(format, arguments...)};
}

template <typename T>
[[gnu::always_inline]] inline T readBytes(const void *from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <typename T>
[[gnu::always_inline]] inline void writeBytes(void *to, T value) {
  std::memcpy(to, &value, sizeof(T));
}

/// Places in Context::registers. The m registers start at 0.
constexpr int kFirstA = ipu::kNumRegisters;
/// A copy of a0 to a7 for the main lane, made before the aux lane ran.
constexpr int kFirstLatched = kFirstA + ipu::kNumRegisters;
/// Takes the writes that are lost.
constexpr int kDiscarded = kFirstLatched + ipu::kNumWritableA;
constexpr int kNumPlaces = kDiscarded + 4;

/// What nothing has set yet holds junk, so that code which relies on it fails.
constexpr uint32_t kJunkInteger = 0xDEAD0001, kJunkHalves = 0x7FFF7FFF;

/// The bits of an F32 for each unit, since they also serve to move raw data.
using Accumulators = std::array<uint32_t, ipu::kNumAmpUnits>;

struct Repeat {
  uint32_t first = 0, end = 0;
  /// The trips left, counting the one under way.
  uint32_t count = 0;
};

/// The supervisor or one worker.
struct Context {
  static constexpr int kSupervisor = -1;

  alignas(64) Accumulators sums, queue;
  std::array<uint32_t, kNumPlaces> registers;

  Tile *tile;
  uint8_t *sram;
  int number;

  uint32_t pc = 0, next = 0;
  Repeat repeat;
  /// The first cycle in which it may issue. A worker issues exactly then.
  int64_t ready = 0;
  /// The first cycle in which the supervisor may use this worker's slot.
  int64_t released = 0;
  bool active = false;
  /// Whether its last instruction was a taken branch.
  bool jumped = false;
  /// Whether a bundle that straddles 8 bytes would cost a slot to fetch.
  bool refetch = false;

  uint32_t fpControl = 0, fpStatus = 0, fpFormats = 0, tas = 0;
  int32_t fpScale = 0;

  bool isSupervisor() const { return number == kSupervisor; }

  uint8_t *at(uint32_t address) const { return sram + (address - kSramBegin); }

  void jump(uint32_t target) {
    next = target;
    jumped = true;
  }
};

/// Workers that issue the same words, in the order of their slots.
using Team = ArrayRef<Context *>;

/// The weight registers as doubles, by input and then by unit.
struct WidenedWeights {
  /// Empty once the registers have changed.
  std::optional<ipu::AmpType> type;
  /// For F16: the largest exponent less the smallest.
  int spread = 0;
  alignas(64) double values[32][ipu::kNumAmpUnits];
};

struct Tile {
  Context supervisor;
  std::array<Context, kNumWorkers> workers;
  int numActive = 0;
  /// Whether the boot loader's workers may still be running.
  bool hasBootWorkers = false;
  int64_t now = 0;
  /// Whose turn it is, and so who is to blame for a violation.
  Context *current = nullptr;

  /// For each m register, the first cycle in which the supervisor may read it.
  std::array<int64_t, ipu::kNumRegisters> resultReady = {};
  /// Where the supervisor last branched to.
  uint32_t lastTarget = 0;
  /// The supervisor's last word, if that was a `sync` that did not pass.
  std::optional<uint32_t> failedSync;
  /// The supervisor's.
  std::array<uint32_t, 256> controlRegisters = {};

  std::array<uint64_t, ipu::kNumWeightRegisters> weights;
  WidenedWeights widened;

  Mode mode;
  bool onCard;
  const ipu::AmpFlags *ampFlags;
  const llvm::AddressRanges *permittedStores = nullptr;
  AccessObserver observer;
  /// Memory that is known to be in range, permitted and not observed, so that
  /// most accesses need one comparison. Loads count from kSramBegin.
  uint32_t loadWindowBytes = 0, storeWindowBegin = 0, storeWindowBytes = 0;

  /// Set by an instruction that the card must hear of.
  std::optional<Stop> stop;
  Fault fault;
  Counters counters;
  Dataflow dataflow;

  /// Whether the supervisor would only try its `sync` again, in vain.
  bool isSupervisorWaiting() const {
    return numActive && failedSync &&
           readBytes<uint32_t>(supervisor.at(supervisor.pc)) == *failedSync;
  }

  void notifyCard(Stop::Kind kind, uint32_t operand, uint32_t value = 0) {
    if (onCard)
      stop = Stop{kind, now, supervisor.pc, operand, value};
  }

  /// Comes before any write to `weights`.
  void changeWeights() {
    if (numActive)
      fail("weights", "the weight registers change while a worker is active");
    widened.type.reset();
  }
};

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_STATE_H
