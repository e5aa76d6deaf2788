//===- Status.h - The faults that tiles report ------------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_STATUS_H
#define TILE_LIB_RUNTIME_STATUS_H

#include "tile/Package/Package.h"

namespace tile {

/// An error for the earliest step of `package` at which a tile reports a fault,
/// if any does. `status` is such a part of an output file, or is empty.
llvm::Error checkStatus(const Package &package, ArrayRef<uint8_t> status);

} // namespace tile

#endif // TILE_LIB_RUNTIME_STATUS_H
