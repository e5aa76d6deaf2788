//===- GemmNumbers.h - The products that a list of grids is for -*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_GEMMNUMBERS_H
#define TILE_DIALECT_MID_TRANSFORMS_GEMMNUMBERS_H

#include "tile/Support/LLVM.h"

#include "mlir/IR/Operation.h"

namespace tile::mid {

/// The places, in a list of grids, of the products of an op.
/// Without it they are counted in program order. After planning it marks the
/// ops that multiply.
constexpr llvm::StringLiteral kGemmNumbersAttrName = "mid.gemm_numbers";

/// For each product of `function`, in the order of a list of grids, the op that
/// computes it, or the parts that it was cut into. An op with several is
/// listed for each.
SmallVector<SmallVector<mlir::Operation *, 1>>
getProducts(mlir::Operation *function);

/// Records that order, so that ops may move.
void numberProducts(mlir::Operation *function);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_GEMMNUMBERS_H
