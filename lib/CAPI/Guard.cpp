//===- Guard.cpp - Keeps failures from ending the caller ------------------===//

#include "Guard.h"

#include "tile/Support/Failures.h"

#include "llvm/ADT/ScopeExit.h"

#include <atomic>
#include <pthread.h>

using namespace tile;

struct TileError {
  TileErrorKind kind;
  const char *message;
  /// Holds the message, unless the error is one of those below.
  std::unique_ptr<std::string> text = nullptr;
};

// These take no memory to report.
static TileError outOfMemory{TileErrorOutOfMemory, "out of memory"};
static TileError interrupted{TileErrorInterrupted, "interrupted"};
static TileError tornByFork{
    TileErrorOther,
    "this process was forked while another thread was using Tilestack; fork "
    "between calls, or use the 'spawn' start method"};

static std::atomic<int> bodiesRunning;
static bool isTorn;

[[gnu::constructor]] static void installHandlers() {
  pthread_atfork(nullptr, nullptr, [] { isTorn = bodiesRunning > 0; });
  // LLVM's containers abort otherwise. Uncaught, this has the same effect.
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { throw std::bad_alloc(); });
}

[[gnu::destructor]] static void removeHandlers() {
  llvm::remove_bad_alloc_error_handler();
}

bool capi::isTornByFork() { return isTorn; }

static TileError *wrapError(llvm::Error error) {
  if (!error)
    return nullptr;
  auto text = std::make_unique<std::string>(toString(std::move(error)));
  return new TileError{TileErrorOther, text->c_str(), std::move(text)};
}

TileError *capi::guard(function_ref<llvm::Error()> body) {
  if (isTorn)
    return &tornByFork;
  ++bodiesRunning;
  llvm::scope_exit leave([] { --bodiesRunning; });
  if (!prepareThread())
    return &outOfMemory;
  try {
    try {
      return wrapError(body());
    } catch (const std::bad_alloc &) {
      throw;
    } catch (const Interrupted &) {
      return &interrupted;
    } catch (const std::exception &exception) {
      return wrapError(llvm::createStringError(exception.what()));
    }
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  }
}

void tileSetInterruptCheck(bool (*check)(void *), void *data) {
  if (prepareThread())
    setInterruptCheck(check, data);
}

TileErrorKind tileErrorGetKind(const TileError *error) { return error->kind; }

const char *tileErrorGetMessage(const TileError *error) {
  return error->message;
}

void tileErrorDestroy(TileError *error) {
  if (error && error->text)
    delete error;
}
