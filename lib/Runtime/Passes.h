//===- Passes.h - The parts of a call's tensors -----------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_PASSES_H
#define TILE_LIB_RUNTIME_PASSES_H

#include "Driver.h"

#include "tile/HostData/Packing.h"

namespace tile {

/// Packs an argument or a constant. If it holds the batch, the file is those of
/// all passes, back to back.
llvm::Expected<PackedFile> packPasses(const BatchPasses &passes,
                                      const Binding &binding,
                                      const HostTensor &tensor);

/// Writes what the passes left in an output to its places in `elements`, which
/// are those of the whole result.
llvm::Error unpackPasses(const Package &package, const Driver &driver,
                         size_t output, MutableArrayRef<uint8_t> elements);

} // namespace tile

#endif // TILE_LIB_RUNTIME_PASSES_H
