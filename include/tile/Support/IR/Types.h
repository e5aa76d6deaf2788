//===- Types.h - The elements of scalars, vectors and tensors ---*- C++ -*-===//

#ifndef TILE_SUPPORT_IR_TYPES_H
#define TILE_SUPPORT_IR_TYPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tile {

inline bool isHalf(mlir::Value value) {
  return mlir::getElementTypeOrSelf(value).isF16();
}

inline llvm::SmallVector<mlir::Type> getElementTypes(mlir::ValueRange values) {
  return llvm::map_to_vector(values, [](mlir::Value value) {
    return mlir::getElementTypeOrSelf(value);
  });
}

/// A type of the shape of `type`, which may be a scalar, that holds `element`.
inline mlir::Type withElements(mlir::Type type, mlir::Type element) {
  auto shaped = llvm::dyn_cast<mlir::ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

} // namespace tile

#endif // TILE_SUPPORT_IR_TYPES_H
