//===- ModelContext.cpp - A context to compile a user's model in ----------===//

#include "tile/Registration/ModelContext.h"

#include "tile/Registration/Registration.h"
#include "tile/Support/Parallel.h"

#include "mlir/IR/DialectRegistry.h"

tile::ModelContext::ModelContext()
    : pool(createThreadPool()),
      context(mlir::MLIRContext::Threading::DISABLED) {
  mlir::DialectRegistry registry;
  registerUpstreamDialects(registry);
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  if (pool->getMaxConcurrency() > 1)
    context.setThreadPool(*pool);
  // The importer lists the ops that it does not know, with their locations.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
}
