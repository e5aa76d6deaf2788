//===- Parallel.cpp - Work on all of the process's threads ----------------===//

#include "tile/Support/Parallel.h"

#include "tile/Support/Failures.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/ThreadPool.h"

#include <atomic>
#include <map>
#include <pthread.h>

using namespace tile;

using Lock = std::unique_lock<std::mutex>;

/// Starts a thread that calls `run`, if the system has room for one. `launch`
/// takes the thread's function, and throws if it cannot start that.
template <typename Launch, typename Run>
static bool startThread(Launch launch, const Run &run) {
  std::promise<bool> promise;
  std::future<bool> isPrepared = promise.get_future();
  try {
    launch([promise = std::move(promise), run]() mutable {
      bool hasRoom = prepareThread();
      promise.set_value(hasRoom);
      if (hasRoom)
        run();
    });
  } catch (const std::system_error &) {
    return false;
  }
  return isPrepared.get();
}

namespace tile {
/// Threads start as tasks come, and last as long as the process.
class WorkerPool {
public:
  static WorkerPool &get();

  void add(TaskGroup &group, llvm::unique_function<void()> task);
  /// `lock` is given up while the task runs.
  void runNext(TaskGroup &group, Lock &lock);
  void dropPending(TaskGroup &group);

  const unsigned size = llvm::parallel::strategy.compute_thread_count();
  std::mutex mutex;

private:
  [[noreturn]] void work();

  std::condition_variable hasTasks;
  /// Those with pending tasks, the oldest first.
  std::vector<TaskGroup *> groups;
  unsigned started = 0, idle = 0;
};
} // namespace tile

static std::atomic<WorkerPool *> currentPool;

WorkerPool &WorkerPool::get() {
  if (WorkerPool *pool = currentPool)
    return *pool;
  // The child of a fork has none of the threads, so it leaves their pool alone.
  [[maybe_unused]] static int once =
      pthread_atfork(nullptr, nullptr, [] { currentPool = nullptr; });
  auto fresh = std::make_unique<WorkerPool>();
  WorkerPool *earlier = nullptr;
  return currentPool.compare_exchange_strong(earlier, fresh.get())
             ? *fresh.release()
             : *earlier;
}

void WorkerPool::add(TaskGroup &group, llvm::unique_function<void()> task) {
  Lock lock(mutex);
  groups.reserve(groups.size() + 1);
  group.pending.push_back(std::move(task));
  if (group.pending.size() == 1)
    groups.push_back(&group);
  // A thread that fails to start is not tried again.
  bool needsThread =
      getParallelism() > 1 && started < size && idle < group.pending.size();
  started += needsThread;
  lock.unlock();
  hasTasks.notify_one();
  if (needsThread)
    startThread([](auto main) { std::thread(std::move(main)).detach(); },
                [this] { work(); });
}

void WorkerPool::runNext(TaskGroup &group, Lock &lock) {
  llvm::unique_function<void()> task = std::move(group.pending.front());
  group.pending.pop_front();
  if (group.pending.empty())
    llvm::erase(groups, &group);
  ++group.running;
  lock.unlock();
  std::exception_ptr failure;
  try {
    std::exchange(task, nullptr)();
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (!group.failure)
    group.failure = std::move(failure);
  if (--group.running == 0)
    group.finished.notify_all();
}

void WorkerPool::dropPending(TaskGroup &group) {
  Lock lock(mutex);
  llvm::erase(groups, &group);
  group.finished.wait(lock, [&] { return group.running == 0; });
}

void WorkerPool::work() {
  Lock lock(mutex);
  while (true) {
    ++idle;
    hasTasks.wait(lock, [&] { return !groups.empty(); });
    --idle;
    runNext(*groups.front(), lock);
  }
}

unsigned tile::getParallelism() {
  return llvm::parallel::strategy.ThreadsRequested == 1
             ? 1
             : WorkerPool::get().size;
}

TaskGroup::TaskGroup() : pool(WorkerPool::get()) {}

TaskGroup::~TaskGroup() { pool.dropPending(*this); }

void TaskGroup::spawn(llvm::unique_function<void()> task) {
  pool.add(*this, std::move(task));
}

bool TaskGroup::runNext() {
  Lock lock(pool.mutex);
  if (pending.empty())
    return false;
  pool.runNext(*this, lock);
  return true;
}

void TaskGroup::wait() {
  Lock lock(pool.mutex);
  while (!pending.empty() || running > 0) {
    if (pending.empty())
      finished.wait(lock, [&] { return running == 0; });
    else
      pool.runNext(*this, lock);
  }
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
}

void tile::parallelFor(size_t begin, size_t end,
                       function_ref<void(size_t)> body) {
  // Bounds the traffic on the counter.
  constexpr size_t kMostChunks = 1024;

  if (begin >= end)
    return;
  size_t chunk = 1 + (end - begin - 1) / kMostChunks;
  std::atomic<size_t> next = begin;
  auto work = [&] {
    llvm::scope_exit stopOthers([&] { next = end; });
    for (size_t first = 0; (first = next.fetch_add(chunk)) < end;) {
      checkInterrupt();
      for (size_t index = first; index < std::min(end, first + chunk); ++index)
        body(index);
    }
  };
  size_t threads = std::min<size_t>(getParallelism(), end - begin);
  if (threads == 1)
    return work();
  TaskGroup helpers;
  while (--threads > 0)
    helpers.spawn(work);
  work();
  helpers.wait();
}

std::future<void> tile::runOnOwnThread(llvm::unique_function<void()> task) {
  auto shared = std::make_shared<decltype(task)>(std::move(task));
  auto run = [shared] { std::exchange(*shared, nullptr)(); };
  std::future<void> future;
  auto launch = [&](auto main) {
    future = std::async(std::launch::async, std::move(main));
  };
  if (!startThread(launch, run)) {
    future = std::async(std::launch::deferred, run);
    future.wait();
  }
  return future;
}

namespace {
class ThreadPoolAdapter final : public llvm::ThreadPoolInterface {
public:
  unsigned getMaxConcurrency() const override { return getParallelism(); }
  void wait() override { finish(nullptr); }
  void wait(llvm::ThreadPoolTaskGroup &group) override { finish(&group); }

private:
  void asyncEnqueue(llvm::unique_function<void()> task,
                    llvm::ThreadPoolTaskGroup *key) override {
    getGroup(key).spawn(std::move(task));
  }
  TaskGroup &getGroup(llvm::ThreadPoolTaskGroup *key) {
    Lock lock(mutex);
    return groups[key];
  }
  void finish(llvm::ThreadPoolTaskGroup *key) {
    getGroup(key).wait();
    Lock lock(mutex);
    groups.erase(key);
  }

  std::mutex mutex;
  std::map<llvm::ThreadPoolTaskGroup *, TaskGroup> groups;
};
} // namespace

std::unique_ptr<llvm::ThreadPoolInterface> tile::createThreadPool() {
  return std::make_unique<ThreadPoolAdapter>();
}
