//===- MidToExchange.h - From tensors to tiles ------------------*- C++ -*-===//

#ifndef TILE_CONVERSION_MIDTOEXCHANGE_MIDTOEXCHANGE_H
#define TILE_CONVERSION_MIDTOEXCHANGE_MIDTOEXCHANGE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/MidToExchange/MidToExchange.h.inc"

} // namespace tile

#endif // TILE_CONVERSION_MIDTOEXCHANGE_MIDTOEXCHANGE_H
