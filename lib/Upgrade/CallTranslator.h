//===- CallTranslator.h - From a tile's old calls to new ones ---*- C++ -*-===//

#ifndef TILE_LIB_UPGRADE_CALLTRANSLATOR_H
#define TILE_LIB_UPGRADE_CALLTRANSLATOR_H

#include "CallWriter.h"
#include "TileMemory.h"

#include "tile/Dialect/C600/IR/Tables.h"

namespace tile::upgrade {

/// Serves all tiles, and writes the calls for each distinct old call once.
class CallTranslator {
public:
  using Emit =
      function_ref<void(const CompiledKernel *kernel, c600::Command call)>;

  CallTranslator(const KernelTable &kernels, KernelCompiler &compiler,
                 mlir::MLIRContext *context)
      : kernels(kernels), compiler(compiler), context(context) {}

  /// `call` is as `liftProgram` gives it, and `repeat` is around it or null.
  llvm::Error translate(const c600::Command &call, const c600::Command *repeat,
                        TileMemory &memory, Emit emit);

private:
  struct Translation {
    planner::Calls calls;
    /// Taken out of the calls, for all tiles to share.
    std::vector<c600::Shared<WorkTable>> tables;
  };
  llvm::Expected<const Translation *> lookUp(const OldCall &call);

  const KernelTable &kernels;
  KernelCompiler &compiler;
  mlir::MLIRContext *context;
  std::map<OldCall, Translation> translations;
};

} // namespace tile::upgrade

#endif // TILE_LIB_UPGRADE_CALLTRANSLATOR_H
