//===- Routines.h - The code that tiles link --------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_C600_TRANSFORMS_ROUTINES_H
#define TILE_LIB_DIALECT_C600_TRANSFORMS_ROUTINES_H

#include "tile/Dialect/C600/IR/C600Ops.h"

#include <mutex>

namespace tile::c600 {

/// A module's kernels and the run-time routines. Tiles that link one at the
/// same address share its words. Several may be linked at once.
class Routines {
public:
  /// Assembles the kernels that the module's programs call, and replaces all
  /// kernels by a c600.routine for each piece of code that is linked. Adds the
  /// image of idle tiles.
  mlir::LogicalResult takeFrom(mlir::ModuleOp module);

  const CompiledKernel &getKernel(mlir::FlatSymbolRefAttr symbol) const {
    return kernels.at(symbol);
  }

  /// These create c600.code.
  void linkKernel(mlir::ImplicitLocOpBuilder &builder,
                  mlir::FlatSymbolRefAttr symbol, uint32_t address);
  void linkRuntime(mlir::ImplicitLocOpBuilder &builder, uint32_t hostProgram,
                   uint32_t resume);

private:
  Shared<Words> share(Words words);

  llvm::DenseMap<mlir::Attribute, CompiledKernel> kernels;
  /// In the order of Runtime::getRoutines.
  SmallVector<mlir::FlatSymbolRefAttr> runtimeSymbols;
  std::mutex mutex;
  llvm::DenseMap<ArrayRef<uint32_t>, Shared<Words>> linked;
};

} // namespace tile::c600

#endif // TILE_LIB_DIALECT_C600_TRANSFORMS_ROUTINES_H
