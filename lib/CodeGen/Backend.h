//===- Backend.h - Compiles outlined kernels, and keeps them ----*- C++ -*-===//

#ifndef TILE_LIB_CODEGEN_BACKEND_H
#define TILE_LIB_CODEGEN_BACKEND_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/Pass/PassManager.h"

#include <atomic>
#include <deque>
#include <mutex>

namespace tile {

/// It is safe to use from several threads, and starts none.
class Backend {
public:
  explicit Backend(mlir::MLIRContext *context) : context(context) {}

  /// Takes over `source`. Returns null, after an error, if it does not compile.
  const CompiledKernel *compile(worker::KernelOp source);
  worker::KernelOp getSource(const CompiledKernel *kernel) const;
  bool hasFailed() const { return anyFailed; }

private:
  std::unique_ptr<mlir::PassManager> takePasses();

  mlir::MLIRContext *context;
  mutable std::mutex mutex;
  /// Passes are kept between kernels, as they take long to set up.
  std::vector<std::unique_ptr<mlir::PassManager>> idlePasses;
  std::deque<CompiledKernel> kernels;
  llvm::DenseMap<const CompiledKernel *, mlir::OwningOpRef<worker::KernelOp>>
      sources;
  std::atomic<bool> anyFailed = false;
};

} // namespace tile

#endif // TILE_LIB_CODEGEN_BACKEND_H
