//===- Threads.h - Work on all threads of one process -----------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_RANKS_THREADS_H
#define TILE_LIB_UNIVERSE_RANKS_THREADS_H

#include "tile/Support/LLVM.h"

namespace tile::universe {

/// While this lives, its thread works alone: with no other thread or rank.
class Alone {
public:
  Alone();
  Alone(const Alone &) = delete;
  ~Alone();

  static bool isActive();

private:
  bool wasActive;
};

/// Returns the threads that the caller's work may use.
int getThreadCount();

/// Calls `run(task, thread)` for each task, starting them in rising order.
/// `thread` is below `getThreadCount()`, and no two calls have it at once.
void forEachTask(int64_t count, function_ref<void(int64_t, int)> run);

/// The same, but the caller, which is thread 0, does `ownWork` before it joins.
void forEachTaskBeside(function_ref<void()> ownWork, int64_t count,
                       function_ref<void(int64_t, int)> run);

/// Calls `run(first, count)` for blocks of `blockSize` that cover `size` items.
void forEachBlock(int64_t size, int64_t blockSize,
                  function_ref<void(int64_t, int64_t)> run);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_RANKS_THREADS_H
