//===- HostMachine.h - The processor that JIT code runs on ------*- C++ -*-===//

#ifndef TILE_SUPPORT_HOSTMACHINE_H
#define TILE_SUPPORT_HOSTMACHINE_H

#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace tile {

/// Describes this processor, with all its features, to LLVM. Safe to call from
/// several threads.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>> createHostMachine();

} // namespace tile

#endif // TILE_SUPPORT_HOSTMACHINE_H
