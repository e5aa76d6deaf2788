//===- Numbers.h - Unsigned and complex numbers as scalars ------*- C++ -*-===//

#ifndef TILE_FRONTEND_NUMBERS_H
#define TILE_FRONTEND_NUMBERS_H

#include "tile/Target/Layout/NumberKind.h"

#include "mlir/IR/Builders.h"

namespace tile::frontend {

/// On an argument or result whose type has become that of its scalars: the name
/// of the NumberKind that the model declared.
constexpr llvm::StringLiteral kNumbersAttrName = "tile.numbers";

/// The kind of a number's type, or of a tensor's elements.
NumberKind getNumberKind(mlir::Type type);
/// The kind that the attributes of an argument or result record, if any.
NumberKind getRecordedNumberKind(mlir::DictionaryAttr attributes);

/// The type of the scalars that hold a value of `type`. Integers are signless,
/// and complex numbers are pairs along a new last dimension.
mlir::Type getTypeOfScalars(mlir::Type type);

/// A constant's data as such scalars, or null if it is not stored densely. A
/// resource stays the same resource.
mlir::ElementsAttr getScalars(mlir::ElementsAttr value);

/// The value of `type` that `scalars` hold. If the types differ it is a cast,
/// which the frontend's passes remove.
mlir::Value castFromScalars(mlir::OpBuilder &builder, mlir::Value scalars,
                            mlir::Type type);

} // namespace tile::frontend

#endif // TILE_FRONTEND_NUMBERS_H
