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
/// The same, from all uses of the tensors by their positions in the model.
llvm::Expected<std::vector<EntrySignature>>
mergeSignatures(EntrySignature uses, ArrayRef<EntryPoint> entries);

llvm::Expected<unsigned> findEntry(ArrayRef<EntryPoint> entries,
                                   StringRef name);
/// The parameters that `entry` does not take, each once.
std::vector<const TensorInfo *>
findOtherParameters(ArrayRef<EntrySignature> signatures, unsigned entry);

/// Prints a line for each input, result and tensor of state.
void describeSignatures(ArrayRef<EntryPoint> entries,
                        ArrayRef<EntrySignature> signatures,
                        ArrayRef<TensorInfo> states, llvm::raw_ostream &os);

} // namespace tile

#endif // TILE_LIB_RUNTIME_TENSORLIST_H
