//===- ModelContext.cpp - A context to compile a user's model in ----------===//

#include "tile/Registration/ModelContext.h"

#include "tile/Registration/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "llvm/Support/Parallel.h"

tile::ModelContext::ModelContext()
    : pool(llvm::parallel::strategy),
      context(mlir::MLIRContext::Threading::DISABLED) {
  mlir::DialectRegistry registry;
  registerUpstreamDialects(registry);
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  if (pool.getMaxConcurrency() > 1)
    context.setThreadPool(pool);
  // The importer lists the ops that it does not know, with their locations.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
}
