//===- Jobs.cpp - Independent work on all threads of all ranks ------------===//

#include "Jobs.h"

#include "tile/Support/Failures.h"
#include "tile/Support/Parallel.h"

#include "Messages.h"
#include "Threads.h"

#include <future>
#include <mutex>

using namespace tile;
using namespace tile::universe;

using Run = function_ref<llvm::Expected<std::string>(int64_t)>;
using Collect = function_ref<llvm::Error(int64_t, std::string)>;

/// In a report, that a thread has just begun; in an answer, that it is done.
constexpr int64_t noJob = -1;

namespace {

/// Takes each thread's report of its last job, and answers with its next.
class Dispatcher {
public:
  Dispatcher(int64_t count, Collect collect) : count(count), collect(collect) {}

  int64_t exchange(Message &report) {
    std::lock_guard guard(mutex);
    if (auto job = report.take<int64_t>(); job != noJob) {
      llvm::Error error = report.takeError();
      if (!error)
        error = collect(job, report.takeText().str());
      if (error)
        failures.emplace_back(job, llvm::toString(std::move(error)));
    }
    return failures.empty() && next < count ? next++ : noJob;
  }

  llvm::Error getError() const {
    if (failures.empty())
      return llvm::Error::success();
    return llvm::createStringError(llvm::min_element(failures)->second);
  }

private:
  std::mutex mutex;
  int64_t count, next = 0;
  Collect collect;
  std::vector<std::pair<int64_t, std::string>> failures;
};

} // namespace

static Message runJob(int64_t job, Run run) {
  Alone alone;
  std::optional<std::string> result;
  Message report;
  report.put(job).putError(
      catchFailures([&] { return run(job).moveInto(result); }));
  if (result)
    report.putText(*result);
  return report;
}

/// Starts threads that work until `exchange` has no job for them. They are not
/// the pool's, which stay free for what the jobs hand to it.
static std::vector<std::future<void>>
startWorkers(int threads, Run run, function_ref<int64_t(Message &)> exchange) {
  std::vector<std::future<void>> workers(threads);
  for (std::future<void> &worker : workers)
    worker = runOnOwnThread([=] {
      Message report;
      report.put(noJob);
      for (int64_t job = 0; (job = exchange(report)) != noJob;)
        report = runJob(job, run);
    });
  return workers;
}

static void awaitWorkers(std::vector<std::future<void>> workers) {
  for (std::future<void> &worker : workers)
    worker.get();
}

/// Runs jobs here, and hands them to `remoteThreads` of other ranks.
static llvm::Error dispatch(int64_t count, Run run, Collect collect,
                            int threads, int remoteThreads) {
  Dispatcher dispatcher(count, collect);
  auto exchange = [&](Message &report) { return dispatcher.exchange(report); };
  std::vector<std::future<void>> workers = startWorkers(threads, run, exchange);
  while (remoteThreads > 0) {
    int rank = awaitSender();
    Message report = receive(rank);
    int64_t job = exchange(report);
    send(rank, Message().put(job));
    remoteThreads -= job == noJob;
  }
  awaitWorkers(std::move(workers));
  return dispatcher.getError();
}

llvm::Error universe::forEachJob(int64_t count, int mostThreads, Run run,
                                 Collect collect) {
  int threads = std::min(getThreadCount(), mostThreads), all = 0;
  for (Message &message : gather(Message().put(threads)))
    all += message.take<int>();
  if (isRoot())
    return broadcast(dispatch(count, run, collect, threads, all - threads));

  std::mutex mutex;
  auto exchange = [&](Message &report) {
    std::lock_guard guard(mutex);
    send(0, report);
    return receive(0).take<int64_t>();
  };
  awaitWorkers(startWorkers(threads, run, exchange));
  return broadcast(llvm::Error::success());
}
