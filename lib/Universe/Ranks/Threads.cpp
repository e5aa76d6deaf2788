//===- Threads.cpp - Work on all threads of one process -------------------===//

#include "Threads.h"

#include "tile/Support/Failures.h"
#include "tile/Support/Parallel.h"

#include "llvm/Support/MathExtras.h"

#include <atomic>

using namespace tile;
using namespace tile::universe;

static thread_local bool isAlone = false;

Alone::Alone() : wasActive(std::exchange(isAlone, true)) {}

Alone::~Alone() { isAlone = wasActive; }

bool Alone::isActive() { return isAlone; }

int universe::getThreadCount() { return isAlone ? 1 : getParallelism(); }

/// The caller works too, so that no core idles while a thread wakes up.
static void share(int64_t helpers, function_ref<void()> ownWork, int64_t count,
                  function_ref<void(int64_t, int)> run) {
  std::atomic<int64_t> next = 0;
  auto work = [&](int thread) {
    for (int64_t task = next++; task < count; task = next++)
      run(task, thread);
  };
  checkInterrupt();
  TaskGroup group;
  for (int thread = 1; thread <= helpers && thread < getThreadCount(); ++thread)
    group.spawn([=] { work(thread); });
  ownWork();
  work(0);
  group.wait();
}

void universe::forEachTask(int64_t count,
                           function_ref<void(int64_t, int)> run) {
  share(count - 1, [] {}, count, run);
}

void universe::forEachTaskBeside(function_ref<void()> ownWork, int64_t count,
                                 function_ref<void(int64_t, int)> run) {
  share(count, ownWork, count, run);
}

void universe::forEachBlock(int64_t size, int64_t blockSize,
                            function_ref<void(int64_t, int64_t)> run) {
  forEachTask(llvm::divideCeil(size, blockSize), [&](int64_t block, int) {
    int64_t first = block * blockSize;
    run(first, std::min(blockSize, size - first));
  });
}
