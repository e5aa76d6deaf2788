//===- Rules.cpp - Checking tiles and reporting broken rules --------------===//

#include "Rules.h"

#include "tile/Support/Parallel.h"
#include "tile/Target/Machine/Machine.h"

#include <atomic>
#include <mutex>

using namespace tile;
using llvm::Error;

Error sim::breach(StringRef rule, int tile, const llvm::Twine &what) {
  return makeError("[{0}] tile {1}: {2}", rule, toLogical(tile), what.str());
}

Error sim::breach(StringRef rule, int tile, int64_t time,
                  const llvm::Twine &what) {
  return makeError("[{0}] tile {1}, time {2}: {3}", rule, toLogical(tile), time,
                   what.str());
}

size_t sim::getBatchSize(size_t count) {
  // A tile's share is often too small to be worth a task of its own.
  constexpr size_t kMostTasks = 96;
  return std::max<size_t>(llvm::divideCeil(count, kMostTasks), 1);
}

void sim::forEach(size_t count, function_ref<void(size_t)> body) {
  size_t batch = getBatchSize(count);
  parallelFor(0, llvm::divideCeil(count, batch), [&](size_t task) {
    for (size_t i = task * batch; i < std::min(count, (task + 1) * batch); ++i)
      body(i);
  });
}

Error sim::checkEach(size_t count, function_ref<Error(size_t)> body) {
  std::atomic<size_t> firstFailure = count;
  std::string message;
  std::mutex mutex;
  forEach(count, [&](size_t index) {
    if (index > firstFailure)
      return;
    Error error = body(index);
    if (!error)
      return;
    std::string text = llvm::toString(std::move(error));
    std::scoped_lock lock(mutex);
    if (index < firstFailure) {
      firstFailure = index;
      message = std::move(text);
    }
  });
  if (firstFailure == count)
    return Error::success();
  return llvm::createStringError(message);
}
