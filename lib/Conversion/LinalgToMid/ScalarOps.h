//===- ScalarOps.h - The operations of the graph's nodes --------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_SCALAROPS_H
#define TILE_LIB_CONVERSION_LINALGTOMID_SCALAROPS_H

#include "mlir/IR/Builders.h"

namespace tile::importer {

enum class ScalarOp : uint8_t {
#define TILE_SCALAR_OP(Name, mnemonic, slow) Name,
#include "ScalarOps.def"
};

/// Whether the op is a division or a transcendental.
bool isSlow(ScalarOp op);

/// The graph's name for an `arith` or `math` op, if it has one.
std::optional<ScalarOp> getScalarOp(mlir::Operation *op);

/// Builds the op that `getScalarOp` calls `op`, which is not a constant.
mlir::Value createScalarOp(mlir::OpBuilder &builder, mlir::Location location,
                           ScalarOp op, mlir::Type type,
                           mlir::ValueRange operands);

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_SCALAROPS_H
