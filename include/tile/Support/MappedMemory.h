//===- MappedMemory.h - Memory that costs only once it is used --*- C++ -*-===//

#ifndef TILE_SUPPORT_MAPPEDMEMORY_H
#define TILE_SUPPORT_MAPPEDMEMORY_H

#include "llvm/Support/Error.h"
#include "llvm/Support/Memory.h"

namespace tile {

/// Maps `bytes` of zeros. `purpose` names them if that fails.
llvm::Expected<llvm::sys::MemoryBlock> mapMemory(size_t bytes,
                                                 llvm::StringRef purpose);

} // namespace tile

#endif // TILE_SUPPORT_MAPPEDMEMORY_H
