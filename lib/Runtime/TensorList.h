//===- TensorList.h - The tensors that a package's caller sees --*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_TENSORLIST_H
#define TILE_LIB_RUNTIME_TENSORLIST_H

#include "tile/Runtime/LoadedProgram.h"

namespace tile {

using ProvidedBindings = llvm::StringMap<SmallVector<const Binding *, 1>>;

/// The bindings of each tensor that the recipe provides, by its name.
ProvidedBindings findProvided(const Package &package);

/// All that must be set: the arguments in order, then the elided constants.
llvm::Expected<std::vector<TensorInfo>>
listInputs(const Package &package, const ProvidedBindings &provided);

llvm::Expected<std::vector<TensorInfo>> listResults(const Package &package);

} // namespace tile

#endif // TILE_LIB_RUNTIME_TENSORLIST_H
