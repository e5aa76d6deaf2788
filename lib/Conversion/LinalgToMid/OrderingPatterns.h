//===- OrderingPatterns.h - Scans, scatters and sorts to mid ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_ORDERINGPATTERNS_H
#define TILE_LIB_CONVERSION_LINALGTOMID_ORDERINGPATTERNS_H

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Frontend/OrderingOps.h"

#include "mlir/Transforms/DialectConversion.h"

namespace tile::importer {

/// Converts the ops that frontend::isOrderingOp accepts, and JAX's scans.
void populateOrderingPatterns(const mlir::TypeConverter &converter,
                              mlir::RewritePatternSet &patterns);
void populateWindowScanPatterns(const mlir::TypeConverter &converter,
                                mlir::RewritePatternSet &patterns);

/// Gives the one region of `op` the `body`. It ignores arguments that it lacks.
void setBody(mlir::OpBuilder &builder, mlir::Operation *op,
             const frontend::ScalarBody &body, mlir::TypeRange arguments);

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_ORDERINGPATTERNS_H
