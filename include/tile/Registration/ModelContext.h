//===- ModelContext.h - A context to compile a user's model in --*- C++ -*-===//

#ifndef TILE_REGISTRATION_MODELCONTEXT_H
#define TILE_REGISTRATION_MODELCONTEXT_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/ThreadPool.h"

namespace tile {

/// Parses whatever a frontend may write, and uses as many threads as
/// llvm::parallel::strategy allows.
class ModelContext {
public:
  ModelContext();

  mlir::MLIRContext &get() { return context; }

private:
  std::unique_ptr<llvm::ThreadPoolInterface> pool;
  mlir::MLIRContext context;
};

} // namespace tile

#endif // TILE_REGISTRATION_MODELCONTEXT_H
