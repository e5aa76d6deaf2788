//===- Status.h - The faults that tiles report ------------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_STATUS_H
#define TILE_LIB_RUNTIME_STATUS_H

#include "tile/Simulator/Card.h"

namespace tile {

/// An error for the earliest step of `package` at which a tile reported a fault
/// in the last call, if any did.
llvm::Error checkStatus(const Package &package, const Card &card);

} // namespace tile

#endif // TILE_LIB_RUNTIME_STATUS_H
