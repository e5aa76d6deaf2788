//===- Worker.h - Has a job done in another process -------------*- C++ -*-===//

#ifndef TILE_CAPI_WORKER_H
#define TILE_CAPI_WORKER_H

#include "Channel.h"

namespace tile::capi {

/// Starts a worker, lets `ask` send it the request, and returns `count`
/// messages of its answer. Throws std::bad_alloc if it ran out of memory.
llvm::Expected<std::vector<std::string>>
runWorker(StringRef job, function_ref<void(Channel &)> ask, size_t count);

} // namespace tile::capi

#endif // TILE_CAPI_WORKER_H
