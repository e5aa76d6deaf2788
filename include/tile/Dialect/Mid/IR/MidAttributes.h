//===- MidAttributes.h - The mid dialect's attributes -----------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDATTRIBUTES_H
#define TILE_DIALECT_MID_IR_MIDATTRIBUTES_H

#include "tile/Target/Layout/Layout.h"
#include "tile/Target/Layout/View.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/TensorEncoding.h"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/Mid/IR/MidAttributes.h.inc"

#include "tile/Dialect/Mid/IR/MidDialect.h.inc"

namespace tile::mid {

/// Whether `type` is a tensor with a #mid.layout as its encoding.
bool hasLayout(mlir::Type type);
/// The layout of a type that has one.
const Layout &getLayout(mlir::Type type);
mlir::RankedTensorType getDeviceType(const Layout &layout,
                                     mlir::Type elementType);

/// The shape of a tensor, or none for a scalar.
inline ArrayRef<int64_t> getShapeOf(mlir::Value value) {
  auto type = mlir::dyn_cast<mlir::RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

/// The step that reads each element of `shape` through `map`, if that is
/// linear.
std::optional<ViewStep> getLinearStep(mlir::AffineMap map,
                                      ArrayRef<int64_t> shape);

/// Whether `type` is the card's FP8 type, or a tensor of it.
bool isFp8(mlir::Type type);
/// The card's or the host's name for an element type, if it has one.
std::optional<ScalarType> getScalarType(mlir::Type elementType);
mlir::Type getElementType(mlir::MLIRContext *context, ScalarType type);

/// The number of tiles that the module around `op` may use.
int getNumTiles(mlir::Operation *op);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_MIDATTRIBUTES_H
