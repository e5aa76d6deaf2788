//===- Legalize.h - Arithmetic that a worker can do -------------*- C++ -*-===//

#ifndef TILE_DIALECT_WORKER_TRANSFORMS_LEGALIZE_H
#define TILE_DIALECT_WORKER_TRANSFORMS_LEGALIZE_H

#include "mlir/Pass/Pass.h"

namespace tile::worker {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Worker/Transforms/Legalize.h.inc"

/// Whether a kernel's body may hold an op of this kind, on i1, i8, i16, i32,
/// i64, FP8, f16, bf16 and f32. The op's own types are not examined.
bool isLegalizable(mlir::Operation *op);
/// Likewise on f64.
bool isLegalizableInF64(mlir::Operation *op);

} // namespace tile::worker

#endif // TILE_DIALECT_WORKER_TRANSFORMS_LEGALIZE_H
