//===- Failures.cpp - What may end any piece of work ----------------------===//

#include "tile/Support/Failures.h"

#include <pthread.h>
#include <sys/mman.h>

using namespace tile;

using Clock = std::chrono::steady_clock;

namespace {
struct InterruptCheck {
  bool (*check)(void *) = nullptr;
  void *data = nullptr;
  Clock::time_point due;
};
} // namespace

static thread_local InterruptCheck interruptCheck;

void tile::setInterruptCheck(bool (*check)(void *), void *data) {
  interruptCheck = {check, data, Clock::now() + kInterruptCheckPeriod};
}

void tile::checkInterrupt() {
  if (!interruptCheck.check || Clock::now() < interruptCheck.due)
    return;
  interruptCheck.due = Clock::now() + kInterruptCheckPeriod;
  if (interruptCheck.check(interruptCheck.data))
    throw Interrupted();
}

llvm::Error tile::catchFailures(function_ref<llvm::Error()> work) {
  try {
    return work();
  } catch (const std::bad_alloc &) {
    return llvm::createStringError("out of memory");
  } catch (const std::exception &exception) {
    return llvm::createStringError(exception.what());
  }
}

static bool hasRoom(size_t bytes) {
  void *room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

void tile::requireRoomForMlir() {
  constexpr size_t kAmpleBytes = 64 << 20;
  if (!hasRoom(kAmpleBytes))
    llvm::report_bad_alloc_error("no room for MLIR");
}

bool tile::prepareThread() {
  constexpr size_t kAmpleBytes = 4 << 20;

  // Unlike a thread_local, a key takes no memory to read.
  static const pthread_key_t isPrepared = [] {
    pthread_key_t key = 0;
    pthread_key_create(&key, /*destructor=*/nullptr);
    return key;
  }();
  if (pthread_getspecific(isPrepared))
    return true;
  if (!hasRoom(kAmpleBytes))
    return false;
  // Each library has one block of variables: ours, and the one that throws.
  std::ignore = std::current_exception();
  return pthread_setspecific(isPrepared, &interruptCheck) == 0;
}
