//===- Bodies.h - Runs maps and reduces on the host -------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_CALIBRATION_BODIES_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_CALIBRATION_BODIES_H

#include "tile/HostData/HostTensor.h"

#include "mlir/IR/Operation.h"

namespace tile::mid {

/// The bytes of the result of a mid.map or a mid.reduce.
std::vector<uint8_t> runBody(mlir::Operation *op, ArrayRef<HostTensor> inputs);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_CALIBRATION_BODIES_H
