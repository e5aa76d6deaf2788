//===- Guard.h - Keeps failures from ending the caller ----------*- C++ -*-===//

#ifndef TILE_CAPI_GUARD_H
#define TILE_CAPI_GUARD_H

#include "tile-c/Support.h"
#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace tile::capi {

/// Runs the body of a function of the API, and returns null for a success.
/// Whatever it throws becomes an error too.
TileError *guard(function_ref<llvm::Error()> body);

/// Whether a fork made this process while another thread ran such a body. Locks
/// may then be held for ever, and programs be half changed.
bool isTornByFork();

} // namespace tile::capi

#endif // TILE_CAPI_GUARD_H
