//===- Operation.h - An instruction that is ready to run --------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_OPERATION_H
#define TILE_LIB_SIMULATOR_PROCESSOR_OPERATION_H

#include "State.h"

namespace tile::processor {

struct Operation;

/// The meaning of an instruction. It reads all its sources before it writes.
using Handler = void (*)(Context &, const Operation &);
/// The same effect on each member in turn, with the set-up done once.
using TeamHandler = void (*)(Team, const Operation &);

/// How a load or store of a registers finds its addresses.
struct Addressing {
  enum class Kind : uint8_t { Other, Indexed, Stepped, Paced };

  Kind kind = Kind::Other;
  /// The bytes that go through each pointer. The last one stores.
  std::array<uint8_t, 3> sizes = {};
};

struct Operation {
  Handler run = nullptr;
  /// Both are null if the operation does nothing.
  TeamHandler runTeam = nullptr;
  /// The places of the operands that are read and of those that are written,
  /// each in assembly order. An immediate reads a zero register.
  std::array<uint8_t, 4> sources = {};
  std::array<uint8_t, 3> results = {};
  /// For an AMP instruction; negative if its flags name no phase.
  int8_t phase = 0;
  /// For each source; zero if it is a register.
  std::array<uint32_t, 4> immediates = {};
  /// The first source's lanes are `(bits >> shift & mask) * copies`.
  uint64_t mask = ~uint64_t{0}, copies = 1;
  uint8_t shift = 0;
  Addressing addressing;

  /// A source of one register, or an immediate.
  uint32_t get(const Context &context, int source) const {
    return context.registers[sources[source]] + immediates[source];
  }

  /// A source of as many registers as T fills.
  template <typename T>
  [[gnu::always_inline]] T read(const Context &context, int source) const {
    return readBytes<T>(&context.registers[sources[source]]);
  }

  /// The first source, which is one register, a pair or a broadcast.
  uint64_t getLanes(const Context &context) const {
    return (read<uint64_t>(context, 0) >> shift & mask) * copies;
  }

  template <typename T>
  [[gnu::always_inline]] void write(Context &context, T value,
                                    int result = 0) const {
    static_assert(sizeof(T) % 4 == 0, "a result fills its registers");
    writeBytes(&context.registers[results[result]], value);
  }
};

/// The TeamHandler of any operation.
inline void runEach(Team team, const Operation &op) {
  Tile &tile = *team.front()->tile;
  for (Context *member : team)
    op.run(*(tile.current = member), op);
}

/// The same, with `Run` in the loop and its operands in the host's registers.
template <Handler Run>
[[gnu::always_inline]] inline void runInlined(Team team, const Operation &op) {
  Tile &tile = *team.front()->tile;
  Operation copy = op;
  for (Context *member : team) [[clang::always_inline]]
    Run(*(tile.current = member), copy);
}

// Each family gives null for an opcode that is not its own.

Handler getIntegerHandler(ipu::Opcode opcode);
Handler getControlHandler(ipu::Opcode opcode);
Handler getFloatHandler(ipu::Opcode opcode);
Handler getAccumulatorHandler(ipu::Opcode opcode);

struct MemoryHandler {
  Handler run = nullptr;
  TeamHandler runTeam = runEach;
  Addressing addressing;
};

/// Without `movesData`, the handler only checks and advances its addresses.
MemoryHandler getMemoryHandler(ipu::Opcode opcode, bool movesData);

// These give faster equals of some of the above, if this CPU has the vectors.

TeamHandler getVectorFloatHandler(ipu::Opcode opcode);
TeamHandler getVectorAmpHandler(ipu::Opcode opcode);
TeamHandler getVectorPaceHandler(ipu::Opcode opcode);

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_OPERATION_H
