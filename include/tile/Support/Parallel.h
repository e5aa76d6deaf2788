//===- Parallel.h - Work on all of the process's threads --------*- C++ -*-===//
//
// LLVM's pools end the process if a thread cannot start or a task throws, and
// after a fork they wait for threads that are gone. Here whoever waits for work
// also does it, so threads only ever add speed. Their number is still that of
// llvm::parallel::strategy.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_PARALLEL_H
#define TILE_SUPPORT_PARALLEL_H

#include "tile/Support/LLVM.h"

#include "llvm/ADT/FunctionExtras.h"

#include <condition_variable>
#include <deque>
#include <exception>
#include <future>

namespace llvm {
class ThreadPoolInterface;
} // namespace llvm

namespace tile {

class WorkerPool;

/// The most threads that work on one loop.
unsigned getParallelism();

/// Tasks that start in order, on any thread. They may have groups of their own.
class TaskGroup {
public:
  TaskGroup();
  TaskGroup(const TaskGroup &) = delete;
  /// Drops the tasks that have not started, and waits for the others.
  ~TaskGroup();

  void spawn(llvm::unique_function<void()> task);
  /// Runs the next task on this thread, if one has not started yet.
  bool runNext();
  /// Finishes all tasks, and throws what the first to fail threw.
  void wait();

private:
  friend class WorkerPool;

  WorkerPool &pool;
  // The pool's mutex guards these.
  std::deque<llvm::unique_function<void()>> pending;
  unsigned running = 0;
  std::exception_ptr failure;
  std::condition_variable finished;
};

/// Calls `body` for each index in [begin, end). Once one call throws, the loop
/// ends early, and throws the same.
void parallelFor(size_t begin, size_t end, function_ref<void(size_t)> body);

template <typename Range, typename Body>
void parallelForEach(Range &&range, Body body) {
  auto first = std::begin(range);
  parallelFor(0, std::end(range) - first,
              [&](size_t index) { body(first[index]); });
}

/// Runs a task that mostly waits, or lasts long, on a thread of its own. If
/// none can start, the task is done when this returns.
std::future<void> runOnOwnThread(llvm::unique_function<void()> task);

/// The same threads, for an MLIRContext.
std::unique_ptr<llvm::ThreadPoolInterface> createThreadPool();

} // namespace tile

#endif // TILE_SUPPORT_PARALLEL_H
