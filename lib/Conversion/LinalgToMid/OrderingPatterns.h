//===- OrderingPatterns.h - Scans, scatters and sorts to mid ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_ORDERINGPATTERNS_H
#define TILE_LIB_CONVERSION_LINALGTOMID_ORDERINGPATTERNS_H

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Frontend/OrderingOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::importer {

// These look at the ops that give their operands, so they precede the rest of
// the conversion.

/// Converts the ops that frontend::isOrderingOp accepts, or reports the first
/// that is malformed.
mlir::LogicalResult convertOrderingOps(mlir::func::FuncOp entry);
/// Turns the reductions of windows that are running totals into mid.scan.
void convertWindowScans(mlir::func::FuncOp entry);

/// Gives the one region of `op` the `body`. It ignores arguments that it lacks.
void setBody(mlir::OpBuilder &builder, mlir::Operation *op,
             const frontend::ScalarBody &body, mlir::TypeRange arguments);

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_ORDERINGPATTERNS_H
