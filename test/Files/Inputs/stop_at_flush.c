//===- stop_at_flush.c - Preloaded, lets a parent play the device ---------===//
//
// In place of each flush, the process tells its parent the descriptor and stops
// until the parent has looked.
//
//===----------------------------------------------------------------------===//

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

int fsync(int descriptor) {
  static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&turn);
  dprintf(atoi(getenv("FLUSH_PIPE")), "%d\n", descriptor);
  raise(SIGSTOP);
  return pthread_mutex_unlock(&turn);
}

int fdatasync(int descriptor) { return fsync(descriptor); }
