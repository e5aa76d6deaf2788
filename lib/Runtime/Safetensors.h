//===- Safetensors.h - Reads safetensors files ------------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_SAFETENSORS_H
#define TILE_LIB_RUNTIME_SAFETENSORS_H

#include "tile/Runtime/TensorFiles.h"

namespace tile {

llvm::Expected<std::unique_ptr<TensorArchive>> openSafetensors(StringRef path);

} // namespace tile

#endif // TILE_LIB_RUNTIME_SAFETENSORS_H
