//===- Processor.h - One tile's supervisor and workers ----------*- C++ -*-===//
//
// Runs machine code by the meanings, rules and timing of docs/processor.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIMULATOR_PROCESSOR_PROCESSOR_H
#define TILE_SIMULATOR_PROCESSOR_PROCESSOR_H

#include "tile/Support/LLVM.h"
#include "tile/Target/ISA/AmpFlags.h"
#include "llvm/ADT/AddressRanges.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace tile::processor {

enum class Mode : uint8_t {
  /// Cycle by cycle, and lane by lane.
  Plain,
  /// The same bytes, cycles and faults, sooner.
  Fast,
  /// The cycles and the address rules of code that does not branch on data.
  /// Nothing is computed in a registers, or stored from them.
  TimingOnly,
};

/// A broken rule.
struct Fault {
  /// Such as "align".
  StringRef rule;
  std::string text;
  int64_t cycle = 0;
  /// Empty for the supervisor.
  std::optional<int> worker;
  uint32_t pc = 0;

  /// "[rule] cycle 12, W0 at 0x4c100: text"
  std::string str() const;
};

/// Why Processor::run has returned.
struct Stop {
  enum class Kind : uint8_t {
    /// The supervisor has branched to the return address, and could now issue.
    Return,
    /// Processor::getFault has the details. Only `start` can follow.
    Fault,

    // The rest happen only on a card.

    /// The supervisor has branched to address 0.
    Halt,
    /// A `call` of `operand` has issued, and returns to `value`.
    Call,
    /// A `sync` has issued, with a zone `operand` other than the local one. The
    /// last taken branch went to `value`.
    Sync,
    /// A `sans operand` has issued.
    Sans,
    /// `value` has been put in the exchange register `operand`.
    Put,
  };

  Kind kind;
  /// When and where the instruction issued, or would have.
  int64_t cycle = 0;
  uint32_t pc = 0;
  uint32_t operand = 0, value = 0;
};

/// Totals since the processor was made.
struct Counters {
  /// Instructions whose meaning is only inferred.
  int64_t inferred = 0;
  /// Values that were too large in a cast to FP8.
  int64_t saturated = 0;
  /// Results for which stochastic rounding was on. They are rounded to nearest.
  int64_t stochastic = 0;
  /// Instructions of the matrix unit.
  int64_t amp = 0;

  bool operator==(const Counters &) const = default;
};

/// What some of the supervisor's instructions did with its m registers, with
/// one bit for each.
struct Dataflow {
  /// Read before they were written.
  uint32_t inputs = 0;
  uint32_t outputs = 0;
};

using AccessObserver =
    std::function<void(uint32_t address, uint32_t size, bool isStore)>;

struct Tile;

class Processor {
public:
  /// `sram` is the byte at kSramBegin. The caller owns it, and may change any
  /// of it between runs. Only a tile `onCard` has the exchange instructions.
  /// Registers start as junk, and the workers' bases as in CallingConvention.h.
  Processor(uint8_t *sram, Mode mode, bool onCard);
  Processor(Processor &&) noexcept;
  Processor &operator=(Processor &&) noexcept;
  ~Processor();

  /// Leaves the tile as a boot loader may: with junk in the workers' bases and
  /// the exchange registers, traps on, and workers that run until a `sync 2`.
  void leaveBootLoader();

  /// Has the supervisor issue at `pc` in `cycle`, which may be an earlier one,
  /// with no result pending and no worker active. Registers keep their values.
  void start(uint32_t pc, int64_t cycle);

  /// Goes on from the last stop. It is the fault `limit` not to stop within
  /// `limit` cycles.
  Stop run(std::optional<uint32_t> returnAddress, int64_t limit);

  /// Hints for the host's cache, which many tiles overflow: the supervisor is
  /// soon to run, or the workers are.
  void prefetchSupervisor() const;
  void prefetchWorkers() const;

  const Fault &getFault() const;
  const Counters &getCounters() const;
  bool hasActiveWorkers() const;

  /// The supervisor's next instruction, and the first cycle it may issue in.
  uint32_t getPc() const;
  int64_t getCycle() const;

  /// The supervisor's m0 to m11.
  uint32_t getRegister(int number) const;
  void setRegister(int number, uint32_t value);
  /// Since the last call of this function.
  Dataflow takeDataflow();
  /// The last value put in one of the supervisor's control registers.
  uint32_t getControlRegister(int index) const;

  /// A store outside `ranges` becomes the fault `access`; null permits all.
  /// They must live, unchanged, until the next call of this function.
  void restrictStores(const llvm::AddressRanges *ranges);

  /// Reports every load and store from now on, at some cost in speed. An empty
  /// function ends that.
  void observeAccesses(AccessObserver observer);

  /// The flags that its matrix unit takes, at first the assumed ones. They must
  /// outlive it.
  void setAmpFlags(const ipu::AmpFlags &flags);
  const ipu::AmpFlags &getAmpFlags() const;

  /// Takes effect from the next run.
  void setMode(Mode mode);

private:
  std::unique_ptr<Tile> tile;
};

} // namespace tile::processor

#endif // TILE_SIMULATOR_PROCESSOR_PROCESSOR_H
