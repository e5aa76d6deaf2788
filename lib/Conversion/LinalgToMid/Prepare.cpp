//===- Prepare.cpp - Brings a module into plain linalg --------------------===//

#include "Stages.h"

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

/// The resource that a constant of the arith or TOSA dialect holds, if any.
static DenseResourceElementsAttr getResource(Operation *op) {
  DenseResourceElementsAttr resource;
  if (op->getNumResults() == 1 && !isa<mid::ConstantOp>(op))
    matchPattern(op, m_Constant(&resource));
  return resource;
}

/// A context that has read several files numbers the keys that they share.
static bool isAnonymous(DenseResourceElementsAttr resource) {
  return resource.getRawHandle().getKey().starts_with("__elided__");
}

static LogicalResult nameResource(Operation *op, ConstantNames &names) {
  DenseResourceElementsAttr resource = getResource(op);
  ShapedType type = resource.getType();
  std::string name = isAnonymous(resource)
                         ? names.take()
                         : resource.getRawHandle().getKey().str();
  std::optional<ScalarType> element = mid::getScalarType(type.getElementType());
  if (!element || element == ScalarType::F8 || !isa<RankedTensorType>(type))
    return success();
  AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  size_t bytes = type.getNumElements() * getByteSize(*element);
  if (blob && blob->getData().size() != bytes)
    return emitError(op->getLoc())
           << "resource '" << name << "' holds " << blob->getData().size()
           << " bytes, but " << type << " needs " << bytes;
  IRRewriter rewriter(op);
  rewriter.replaceOpWithNewOp<mid::ConstantOp>(
      op, type, name, blob ? resource : ElementsAttr());
  return success();
}

LogicalResult importer::prepare(ModuleOp module, ConstantNames &names) {
  SmallVector<Operation *> constants;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto named = dyn_cast<mid::ConstantOp>(op))
      names.reserve(named.getName());
    if (DenseResourceElementsAttr resource = getResource(op)) {
      names.reserve(resource.getRawHandle().getKey());
      constants.push_back(op);
    }
  });
  return success(llvm::all_of(constants, [&](Operation *op) {
    return succeeded(nameResource(op, names));
  }));
}
