//===- Decoder.h - From words to what a context issues ----------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_DECODER_H
#define TILE_LIB_SIMULATOR_PROCESSOR_DECODER_H

#include "Operation.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

namespace tile::processor {

/// A bundle, or one instruction.
struct Issue {
  Operation main, aux;
  /// The first instruction's.
  ipu::Opcode opcode;
  /// One bit for each register that the first instruction names, m0 lowest.
  uint32_t reads = 0, writes = 0;
  uint8_t bytes = 0;
  /// How long it takes a worker.
  uint8_t cycles = 0;
  /// Whether it may stand in the body of a `rpt`.
  bool repeatable = false;
  /// What it adds to the counters of these names.
  uint8_t inferred = 0, amp = 0;

  /// Whether the main lane stores a register that the aux lane writes.
  bool latches = false;

  /// The aux lane goes first, for it changes nothing that others can see.
  void execute(Team team) const {
    if (latches)
      for (Context *member : team)
        std::memcpy(&member->registers[kFirstLatched],
                    &member->registers[kFirstA],
                    ipu::kNumWritableA * sizeof(uint32_t));
    try {
      if (aux.runTeam)
        aux.runTeam(team, aux);
    } catch (const Violation &) {
      catchUp(team);
      throw;
    }
    if (main.runTeam)
      main.runTeam(team, main);
  }

private:
  /// Runs the main lanes that come before the aux lane that has just failed.
  void catchUp(Team team) const;
};

/// Remembers issues by their words and not by their address. So all tiles share
/// them, and none goes stale when code is written.
class Decoder {
public:
  /// This thread's decoder for such a context. The issues that it gave earlier
  /// may be gone.
  static Decoder &get(const Tile &tile, bool supervisor);

  /// Fails if the context may not issue what is at `pc`.
  [[gnu::always_inline]] const Issue &fetch(const Context &context,
                                            uint32_t pc) {
    uint64_t words = readWords(context, pc);
    auto known = issues.find(words);
    return known != issues.end() ? *known->second : decode(words);
  }

  /// Gives null where `fetch` fails.
  const Issue *tryFetch(const Context &context, uint32_t pc) {
    try {
      return &fetch(context, pc);
    } catch (const Violation &) {
      return nullptr;
    }
  }

private:
  /// The words of one issue; the upper one is zero unless they are a bundle.
  struct Key {
    static constexpr uint64_t getEmptyKey() { return uint64_t{1} << 32; }
    static constexpr uint64_t getTombstoneKey() { return uint64_t{2} << 32; }
    static unsigned getHashValue(uint64_t words) {
      return std::rotl(words * 0x9E3779B97F4A7C15, 20);
    }
    static bool isEqual(uint64_t x, uint64_t y) { return x == y; }
  };

  static uint64_t readWords(const Context &context, uint32_t pc) {
    if (pc % 4 == 0 && pc - kSramBegin < kInterleavedBegin - kSramBegin) {
      auto words = readBytes<uint64_t>(context.at(pc));
      if (!(words & ipu::kBundleBit))
        return static_cast<uint32_t>(words);
      if (pc + ipu::kBundleBytes <= kInterleavedBegin)
        return words;
    }
    fail("pc", "{0:x} is not an executable word", pc);
  }

  const Issue &decode(uint64_t words);
  ipu::Instruction decodeWord(uint32_t word) const;
  void checkPermitted(const ipu::Instruction &instruction) const;
  Operation bind(const ipu::Instruction &instruction) const;

  Mode mode = Mode::Plain;
  bool onCard = false, supervisor = false;
  ipu::AmpFlags ampFlags;
  llvm::DenseMap<uint64_t, const Issue *, Key> issues;
  llvm::BumpPtrAllocator storage;
};

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_DECODER_H
