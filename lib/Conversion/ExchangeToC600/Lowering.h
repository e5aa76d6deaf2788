//===- Lowering.h - The parts of convert-exchange-to-c600 -------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_EXCHANGETOC600_LOWERING_H
#define TILE_LIB_CONVERSION_EXCHANGETOC600_LOWERING_H

#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Dialect/Exchange/IR/FunctionProgram.h"

namespace tile::c600 {

using exchange::FunctionProgram;

/// Creates a c600.binding for each exchange.bind.
void createBindings(mlir::OpBuilder &builder, const FunctionProgram &source);

/// Whether the step `op` calls a kernel that may fail the call.
bool mayFault(mlir::Operation *op, mlir::SymbolTableCollection &symbols);

/// Creates the grids, steps, phases and buffers, and returns the phases.
SmallVector<PhaseOp> createDebugInfo(mlir::OpBuilder &builder,
                                     const FunctionProgram &source);

/// Creates the tiles.
mlir::LogicalResult createTiles(mlir::OpBuilder &builder,
                                const FunctionProgram &source,
                                ArrayRef<PhaseOp> phases);

} // namespace tile::c600

#endif // TILE_LIB_CONVERSION_EXCHANGETOC600_LOWERING_H
