//===- InputSources.h - Where a program's inputs come from ------*- C++ -*-===//

#ifndef TILE_RUNTIME_INPUTSOURCES_H
#define TILE_RUNTIME_INPUTSOURCES_H

#include "tile/Runtime/LoadedProgram.h"

namespace tile {

struct InputSources {
  /// .npy files, one per argument in order. If there is an archive of weights
  /// and fewer files than arguments, they skip the parameters.
  std::vector<std::string> files;
  /// A TensorArchive that holds parameters by name, or empty.
  std::string weights;
  /// If set, whatever else is needed is random.
  std::optional<uint64_t> seed;
};

/// Sets every input of `program`, holding one tensor at a time. `observe` sees
/// each in the model's type.
llvm::Error
setInputs(LoadedProgram &program, const InputSources &sources,
          function_ref<void(const TensorInfo &, const HostTensor &)> observe);

/// Random values that keep a network's activations near 1 and its indices in
/// range. They depend only on the seed and on `info`.
HostTensor makeRandomTensor(const TensorInfo &info, uint64_t seed);

} // namespace tile

#endif // TILE_RUNTIME_INPUTSOURCES_H
