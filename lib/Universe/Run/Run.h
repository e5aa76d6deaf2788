//===- Run.h - Runs a universe from start to end ----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_RUN_RUN_H
#define TILE_LIB_UNIVERSE_RUN_RUN_H

#include "Dataset/Resume.h"
#include "Law/LawCache.h"

namespace tile::universe {

/// Does what `run` does once it has its start. Of `request`, only `stop` and
/// `progress` count.
llvm::Expected<RunResult> runFrom(Start &start, const RunRequest &request,
                                  LawCache &laws);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_RUN_RUN_H
