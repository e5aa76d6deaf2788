//===- Worker.cpp - Has a job done in another process ---------------------===//
//
// A fork would run other libraries' handlers, and inherit the locks of other
// threads. llvm::sys::ExecuteNoWait can neither pass a socket nor mask signals.
//
//===----------------------------------------------------------------------===//

#include "Worker.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Parallel.h"

#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

using namespace tile;
using namespace tile::capi;

static std::string findWorker() {
  Dl_info library{};
  dladdr(reinterpret_cast<void *>(&findWorker), &library);
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored).parent_path() /
         TILE_WORKER_NAME;
}

/// Found as the library loads, before the working directory can change.
static const std::string kWorkerPath = findWorker();

static llvm::Error describeStartFailure(int number) {
  if (number == ENOMEM)
    throw std::bad_alloc();
  return makeError("cannot start {0}: {1}", kWorkerPath,
                   llvm::sys::StrError(number));
}

static llvm::Expected<pid_t> spawn(StringRef job, int socket) {
  std::string words[] = {
      kWorkerPath, job.str(), std::to_string(getpid()),
      std::to_string(llvm::parallel::strategy.ThreadsRequested)};
  char *arguments[] = {words[0].data(), words[1].data(), words[2].data(),
                       words[3].data(), nullptr};
  // A terminal signals the worker too, but what Ctrl-C means is for the caller.
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t worker = 0;
  int failure =
      posix_spawn_file_actions_adddup2(&actions, socket, kWorkerSocket);
  if (!failure)
    failure = posix_spawn(&worker, arguments[0], &actions, &attributes,
                          arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (failure)
    return describeStartFailure(failure);
  return worker;
}

/// Gives 0 if the caller's own code has taken the status.
static int reap(pid_t worker) {
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, worker, &status, 0);
  return status;
}

static llvm::Error describeEnd(int status) {
  // SIGKILL is how the kernel frees memory.
  if (WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL
                          : WEXITSTATUS(status) == kOutOfMemoryStatus)
    throw std::bad_alloc();
  if (WIFSIGNALED(status))
    return makeError("the compiler's process was ended by signal {0} ({1})",
                     WTERMSIG(status), strsignal(WTERMSIG(status)));
  return makeError("the compiler's process ended early, with status {0}",
                   WEXITSTATUS(status));
}

llvm::Expected<std::vector<std::string>>
capi::runWorker(StringRef job, function_ref<void(Channel &)> ask,
                size_t count) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return describeStartFailure(errno);
  Channel channel(ends[0]);
  std::optional<Channel> far(std::in_place, ends[1]);
  llvm::Expected<pid_t> worker = spawn(job, ends[1]);
  far.reset();
  if (!worker)
    return worker.takeError();
  llvm::scope_exit stop([&] {
    kill(*worker, SIGKILL);
    reap(*worker);
  });
  try {
    ask(channel);
    if (std::string error = channel.receive(); !error.empty())
      return llvm::createStringError(error);
    std::vector<std::string> answer(count);
    for (std::string &message : answer)
      message = channel.receive();
    return answer;
  } catch (const ChannelClosed &) {
    stop.release();
    return describeEnd(reap(*worker));
  }
}
