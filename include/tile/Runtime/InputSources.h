//===- InputSources.h - Where a program's inputs come from ------*- C++ -*-===//

#ifndef TILE_RUNTIME_INPUTSOURCES_H
#define TILE_RUNTIME_INPUTSOURCES_H

#include "tile/Runtime/LoadedPipeline.h"

namespace tile {

struct InputSources {
  /// .npy files, one per argument in order. If there are archives of weights
  /// and fewer files than arguments, they skip the parameters.
  std::vector<std::string> files;
  /// Archives that hold parameters by name.
  std::vector<std::string> weights;
  /// If set, whatever else is needed is random.
  std::optional<uint64_t> seed;
};

/// Sets every input of `program`, holding one tensor at a time. `observe` sees
/// each in the model's type. Returns warnings about weights that are not used.
/// `Program` is a LoadedProgram or a LoadedPipeline.
template <typename Program>
llvm::Expected<std::vector<std::string>>
setInputs(Program &program, const InputSources &sources,
          function_ref<void(const TensorInfo &, const HostTensor &)> observe);

/// Random values that keep a network's activations near 1 and its indices in
/// range. They depend only on the seed and on `info`.
HostTensor makeRandomTensor(const TensorInfo &info, uint64_t seed);

} // namespace tile

#endif // TILE_RUNTIME_INPUTSOURCES_H
