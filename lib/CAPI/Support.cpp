//===- Support.cpp - The version, threads and strings of the C API --------===//

#include "tile-c/Support.h"

#include "tile/Support/CommandLine.h"

#include "llvm/Support/Parallel.h"

using namespace tile;

const char *tileGetVersion() { return TILE_VERSION; }

void tileSetThreads(unsigned count) {
  llvm::parallel::strategy =
      llvm::hardware_concurrency(std::min(count, kMostThreads));
}

void tileStringDestroy(char *string) { std::free(string); }
