//===- Numbers.cpp - Unsigned and complex numbers as scalars --------------===//

#include "tile/Frontend/Numbers.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tile;

NumberKind frontend::getNumberKind(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (isa<ComplexType>(element))
    return NumberKind::Complex;
  return element.isUnsignedInteger() && !element.isInteger(1)
             ? NumberKind::Unsigned
             : NumberKind::Plain;
}

NumberKind frontend::getRecordedNumberKind(DictionaryAttr attributes) {
  auto name =
      attributes ? attributes.getAs<StringAttr>(kNumbersAttrName) : nullptr;
  return symbolizeNumberKind(name ? name.getValue() : "")
      .value_or(NumberKind::Plain);
}

Type frontend::getTypeOfScalars(Type type) {
  Type element = getElementTypeOrSelf(type);
  auto shaped = dyn_cast<ShapedType>(type);
  if (auto integer = dyn_cast<IntegerType>(element)) {
    Type signless = IntegerType::get(type.getContext(), integer.getWidth());
    return shaped ? shaped.clone(signless) : signless;
  }
  auto complex = dyn_cast<ComplexType>(element);
  if (!complex || (shaped && !isa<RankedTensorType>(type)))
    return type;
  SmallVector<int64_t> shape(shaped ? shaped.getShape() : ArrayRef<int64_t>());
  shape.push_back(2);
  return RankedTensorType::get(shape, complex.getElementType());
}

ElementsAttr frontend::getScalars(ElementsAttr value) {
  auto type = cast<ShapedType>(getTypeOfScalars(value.getType()));
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(value);
  if (!dense)
    return nullptr;
  if (type.getShape() == dense.getType().getShape())
    return dense.bitcast(type.getElementType());
  // The parts of a splat need not be a splat.
  std::vector<char> bytes;
  for (int64_t copies = dense.isSplat() ? dense.size() : 1; copies > 0;
       --copies)
    llvm::append_range(bytes, dense.getRawData());
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

Value frontend::castFromScalars(OpBuilder &builder, Value scalars, Type type) {
  if (scalars.getType() == type)
    return scalars;
  return UnrealizedConversionCastOp::create(builder, scalars.getLoc(), type,
                                            scalars)
      .getResult(0);
}
