//===- Support.cpp - The version, threads and strings of the C API --------===//

#include "tile-c/Support.h"

#include "Guard.h"

#include "tile/Support/CommandLine.h"
#include "tile/Support/File.h"

#include "llvm/Support/Parallel.h"

using namespace tile;

const char *tileGetVersion() { return TILE_VERSION; }

void tileSetThreads(unsigned count) {
  llvm::parallel::strategy =
      llvm::hardware_concurrency(std::min(count, kMostThreads));
}

TileError *tileCheckOutputPath(const char *path) {
  return capi::guard(
      [&] { return checkOutputPaths(std::string(path), /*inputs=*/{}); });
}

void tileStringDestroy(char *string) { std::free(string); }
