//===- Failures.h - What may end any piece of work --------------*- C++ -*-===//
//
// Bad input is an llvm::Error. A lack of memory and an interruption can come
// anywhere, so they are exceptions, which only the entry points catch. Neither
// may cross MLIR, which is built without exceptions.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_FAILURES_H
#define TILE_SUPPORT_FAILURES_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <chrono>
#include <exception>

namespace tile {

struct Interrupted : std::exception {
  const char *what() const noexcept override { return "interrupted"; }
};

constexpr std::chrono::milliseconds kInterruptCheckPeriod{50};

/// Has this thread ask `check`, unless that is null, whether to give up.
void setInterruptCheck(bool (*check)(void *), void *data);
/// Throws Interrupted if the check is due and says so. Every parallel loop
/// calls this; other long loops should.
void checkInterrupt();

/// Makes an error of any exception that `work` throws.
llvm::Error catchFailures(function_ref<llvm::Error()> work);

/// Reports a lack of memory now, unless there is ample room for MLIR to work on
/// something small, such as a law. Larger work needs a process of its own.
void requireRoomForMlir();

/// Allocates this thread's variables, or returns false for lack of memory.
/// glibc would do so at their first use, and end the process if it could not.
bool prepareThread();

} // namespace tile

#endif // TILE_SUPPORT_FAILURES_H
