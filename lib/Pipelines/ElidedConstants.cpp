//===- ElidedConstants.cpp - Weights that bypass a model's text -----------===//

#include "tile/Pipelines/ElidedConstants.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"
#include "tile/Frontend/Numbers.h"
#include "tile/Support/Error.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tile;

static llvm::Error fill(DenseResourceElementsAttr attribute,
                        const HostTensor &value) {
  auto scalars =
      cast<ShapedType>(frontend::getTypeOfScalars(attribute.getType()));
  std::optional<ScalarType> type = mid::getScalarType(scalars.getElementType());
  if (!type)
    return makeError("its element type is not supported");
  llvm::Expected<HostTensor> typed =
      conformTensor(value, *type, scalars.getShape(),
                    frontend::getNumberKind(attribute.getType()));
  if (!typed)
    return typed.takeError();
  StringRef bytes = llvm::toStringRef(typed->bytes);
  attribute.getRawHandle().getResource()->setBlob(
      HeapAsmResourceBlob::allocateAndCopyWithAlign(
          {bytes.data(), bytes.size()}, alignof(int64_t)));
  return llvm::Error::success();
}

llvm::Error
tile::fillElidedConstants(ModuleOp module,
                          const llvm::StringMap<HostTensor> &values) {
  SmallVector<DenseResourceElementsAttr> resources;
  module.walk([&](Operation *op) {
    op->getAttrDictionary().walk([&](DenseResourceElementsAttr attribute) {
      resources.push_back(attribute);
    });
  });
  for (DenseResourceElementsAttr attribute : resources) {
    StringRef key = attribute.getRawHandle().getKey();
    auto value = values.find(key);
    if (value == values.end() || attribute.getRawHandle().getBlob())
      continue;
    if (llvm::Error error = fill(attribute, value->second))
      return addContext(std::move(error), "'" + key + "'");
  }
  return llvm::Error::success();
}
