//===- Reference.h - A model's answer from upstream MLIR --------*- C++ -*-===//
//
// Runs a model on the host, with floats narrower than F32 widened to it. Only
// upstream's passes lower it, so that a fault of our importer cannot hide.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_REFERENCE_REFERENCE_H
#define TILE_REFERENCE_REFERENCE_H

#include "tile/HostData/HostTensor.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace tile {

/// Values may have any type that converts to the model's. One that is left out
/// is zero, which suits only what the model does not use.
struct ReferenceInputs {
  /// The function to run. Without a name, it is the only public one that takes
  /// the arguments.
  std::string entry;
  /// By position.
  std::map<unsigned, HostTensor> arguments;
  /// Constants without data, by their resource's key. The Nth constant that is
  /// `dense_resource<__elided__>`, counting from 0, is "constN". The value
  /// of a global has the global's name.
  llvm::StringMap<HostTensor> constants;
  /// For a model with state: how often to run it. The last run's results count.
  unsigned calls = 1;
};

/// Evaluates a copy of `module`, whose context must have upstream's dialects
/// and extensions registered. Narrow floats come back as F32.
llvm::Expected<std::vector<HostTensor>>
evaluateReference(mlir::ModuleOp module, const ReferenceInputs &inputs);

/// The same for a file of MLIR text or bytecode.
llvm::Expected<std::vector<HostTensor>>
evaluateReferenceFile(StringRef path, const ReferenceInputs &inputs);

} // namespace tile

#endif // TILE_REFERENCE_REFERENCE_H
