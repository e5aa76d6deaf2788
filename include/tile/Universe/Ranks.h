//===- Ranks.h - The processes that share a run -----------------*- C++ -*-===//

#ifndef TILE_UNIVERSE_RANKS_H
#define TILE_UNIVERSE_RANKS_H

#include "tile/Support/LLVM.h"

namespace tile::universe {

/// While this lives, the process works with the others that `mpirun` started
/// for the same `task`, in the same directory. Each of them must then make the
/// same calls of this library, one at a time; the root gets their results.
///
/// Without `mpirun` it does nothing. A process may make only one, and the
/// library makes none.
class RankSession {
public:
  explicit RankSession(StringRef task);
  RankSession(const RankSession &) = delete;
  ~RankSession();
};

/// Unless a number of threads was asked for, leaves each rank of a machine its
/// part of the cores. Call it before any work.
void divideCores();

/// Outside a session, and inside a job, a process is rank 0 of 1.
int getRank();
int getRankCount();
inline bool isRoot() { return getRank() == 0; }

/// Returns how many of the ranks are on this machine.
int getRanksOnMachine();

} // namespace tile::universe

#endif // TILE_UNIVERSE_RANKS_H
