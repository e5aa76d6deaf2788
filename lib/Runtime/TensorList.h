//===- TensorList.h - The tensors that a package's caller sees --*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_TENSORLIST_H
#define TILE_LIB_RUNTIME_TENSORLIST_H

#include "tile/Runtime/LoadedProgram.h"

namespace tile {

using ProvidedBindings = llvm::StringMap<SmallVector<const Binding *, 1>>;

/// The bindings of each tensor that the recipe provides, by its name.
ProvidedBindings findProvided(const Package &package);

/// One for each entry point.
llvm::Expected<std::vector<EntrySignature>>
listSignatures(const Package &package, const ProvidedBindings &provided);

} // namespace tile

#endif // TILE_LIB_RUNTIME_TENSORLIST_H
