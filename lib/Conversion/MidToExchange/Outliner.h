//===- Outliner.h - Gives each called kernel a symbol -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_MIDTOEXCHANGE_OUTLINER_H
#define TILE_LIB_CONVERSION_MIDTOEXCHANGE_OUTLINER_H

#include "tile/CodeGen/KernelCompiler.h"

#include "mlir/IR/BuiltinOps.h"

#include <mutex>

namespace tile {

/// Copies kernels into a module while its functions are lowered in parallel.
class Outliner {
public:
  Outliner(mlir::ModuleOp module, const KernelCompiler &compiler)
      : module(module), compiler(compiler) {}

  /// A symbol that stands for `kernel` until `finish`. Any thread may ask.
  mlir::FlatSymbolRefAttr getSymbol(const CompiledKernel *kernel);
  /// Adds the kernels, under names that do not depend on who asked first.
  void finish();

private:
  mlir::ModuleOp module;
  const KernelCompiler &compiler;
  std::mutex mutex;
  llvm::DenseMap<const CompiledKernel *, mlir::FlatSymbolRefAttr> symbols;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOEXCHANGE_OUTLINER_H
