//===- NestShapes.h - Between mid.nest and its plain shape ------*- C++ -*-===//

#ifndef TILE_CONVERSION_MIDTOVECTOR_NESTSHAPES_H
#define TILE_CONVERSION_MIDTOVECTOR_NESTSHAPES_H

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Vectorizer/NestShape.h"

namespace tile {

vectorizer::NestShape getNestShape(mid::NestOp op);

/// Makes the op with an empty region. The streams after the outputs and inputs
/// are counters.
mid::NestOp createNest(mlir::OpBuilder &builder, mlir::Location location,
                       const vectorizer::NestShape &shape, size_t numOutputs,
                       size_t numInputs,
                       ArrayRef<mlir::Attribute> initialValues);

} // namespace tile

#endif // TILE_CONVERSION_MIDTOVECTOR_NESTSHAPES_H
