//===- Calls.h - Calls a program several times ------------------*- C++ -*-===//

#ifndef TILE_RUNTIME_CALLS_H
#define TILE_RUNTIME_CALLS_H

#include "tile/Runtime/LoadedPipeline.h"

namespace tile {

struct CallOutcome {
  Report report;
  /// None, if the calls were only timed.
  std::vector<HostTensor> results;
};

/// Makes `count` calls, at least one, and shows their progress on a terminal.
/// Gives the last one's results. Without state, it is an error if those of any
/// two differ in any byte.
llvm::Expected<CallOutcome> callRepeatedly(LoadedPipeline &program,
                                           unsigned count, CallOptions options,
                                           bool keepsTraces);

} // namespace tile

#endif // TILE_RUNTIME_CALLS_H
