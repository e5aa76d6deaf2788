//===- Jit.h - Native code for this processor -------------------*- C++ -*-===//

#ifndef TILE_SUPPORT_IR_JIT_H
#define TILE_SUPPORT_IR_JIT_H

#include "mlir/ExecutionEngine/ExecutionEngine.h"

namespace tile {

/// Optimises and compiles `module`, which is in the LLVM dialect, with all the
/// features of this processor. Safe to call from several threads.
llvm::Expected<std::unique_ptr<mlir::ExecutionEngine>>
compileToNative(mlir::Operation *module);

} // namespace tile

#endif // TILE_SUPPORT_IR_JIT_H
