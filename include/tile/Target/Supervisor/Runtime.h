//===- Runtime.h - The routines on every tile -------------------*- C++ -*-===//

#ifndef TILE_TARGET_SUPERVISOR_RUNTIME_H
#define TILE_TARGET_SUPERVISOR_RUNTIME_H

#include "tile/Support/LLVM.h"

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace tile::supervisor {

/// The link of the worker barrier, which keeps all registers but m0 and m1.
constexpr int kBarrierLinkRegister = 7;

struct Routine {
  StringRef symbol;
  uint32_t address = 0;
  std::vector<uint32_t> words;
  /// From its first instruction until it has left. That of `patchRow` is for
  /// one word, and `start` has none, being no part of a call.
  int64_t cycles = 0;

  uint32_t getEnd() const { return address + 4 * words.size(); }
};

/// The run-time routines. They lie from the entry point on, at the same
/// addresses on all tiles.
struct Runtime {
  /// `program` is the address at which start-up ends.
  explicit Runtime(uint32_t program);
  /// For what does not depend on the program's address.
  static const Runtime &get();

  std::array<const Routine *, 4> getRoutines() const {
    return {&start, &stop, &workerBarrier, &patchRow};
  }
  uint32_t getEnd() const { return patchRow.getEnd(); }

  /// Meets the other tiles, sets the control registers and calls the program.
  Routine start;
  /// Sets the completion word and halts.
  Routine stop;
  /// Returns when all workers have run and exited, with 1 in m1.
  Routine workerBarrier;
  /// For i from 0 to m4, stores word i of the table at m3 at the address in
  /// word i of the table at m2.
  Routine patchRow;
  /// What each further word adds to the cycles of `patchRow`.
  int64_t cyclesPerPatchedWord = 0;
};

} // namespace tile::supervisor

#endif // TILE_TARGET_SUPERVISOR_RUNTIME_H
