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
  /// one word. Those that are no part of the computation have none.
  int64_t cycles = 0;

  uint32_t getEnd() const { return address + 4 * words.size(); }
};

/// The run-time routines. They lie from the entry point on, at the same
/// addresses on all tiles.
struct Runtime {
  /// Start-up ends at `hostProgram`, and the supervisor program at `resume`.
  Runtime(uint32_t hostProgram, uint32_t resume);
  /// For what depends on neither address.
  static const Runtime &get();

  /// The whole image of a tile that only starts up and waives barriers.
  static std::vector<uint32_t> buildIdleImage();

  std::array<const Routine *, 6> getRoutines() const {
    return {&start, &stop, &workerBarrier, &patchRow, &hostRead, &hostWrite};
  }
  uint32_t getEnd() const { return hostWrite.getEnd(); }

  /// Meets the other tiles, sets the control registers and meets the host.
  Routine start;
  /// Sets the completion word and returns to the host program.
  Routine stop;
  /// Returns when all workers have run and exited, with 1 in m1.
  Routine workerBarrier;
  /// For i from 0 to m4, stores word i of the table at m3 at the address in
  /// word i of the table at m2.
  Routine patchRow;
  /// These follow the tables of a transfer; see HostProgram.h.
  Routine hostRead, hostWrite;
  /// What each further word adds to the cycles of `patchRow`.
  int64_t cyclesPerPatchedWord = 0;
};

} // namespace tile::supervisor

#endif // TILE_TARGET_SUPERVISOR_RUNTIME_H
