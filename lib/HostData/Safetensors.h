//===- Safetensors.h - Reads safetensors files ------------------*- C++ -*-===//

#ifndef TILE_LIB_HOSTDATA_SAFETENSORS_H
#define TILE_LIB_HOSTDATA_SAFETENSORS_H

#include "tile/HostData/TensorFiles.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tile {

llvm::Expected<std::unique_ptr<TensorArchive>>
openSafetensors(std::unique_ptr<llvm::MemoryBuffer> file);

} // namespace tile

#endif // TILE_LIB_HOSTDATA_SAFETENSORS_H
