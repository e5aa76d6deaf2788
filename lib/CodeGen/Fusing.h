//===- Fusing.h - Two computations as one -----------------------*- C++ -*-===//

#ifndef TILE_LIB_CODEGEN_FUSING_H
#define TILE_LIB_CODEGEN_FUSING_H

#include "Builtins.h"
#include "tile/CodeGen/KernelCompiler.h"

namespace tile {

struct ComputationSource {
  mlir::func::FuncOp function;
  const ComputationOptions &options;
};

struct FusedComputation {
  builtins::Function function;
  ComputationOptions options;
};

/// As KernelCompiler::fuse.
std::optional<FusedComputation> fuseComputations(ComputationSource first,
                                                 ComputationSource second,
                                                 unsigned fed,
                                                 unsigned numInputs);

} // namespace tile

#endif // TILE_LIB_CODEGEN_FUSING_H
