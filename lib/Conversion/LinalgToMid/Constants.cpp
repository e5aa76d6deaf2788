//===- Constants.cpp - Gives a model's tensor constants their names -------===//

#include "Import.h"

#include "tile/Frontend/Numbers.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

LogicalResult importer::checkResource(Location location,
                                      DenseResourceElementsAttr resource) {
  size_t bytes = resource.getNumElements() *
                 getByteSize(*mid::getScalarType(resource.getElementType()));
  if (resource.getData().size() == bytes)
    return success();
  return emitError(location)
         << "resource '" << resource.getRawHandle().getKey() << "' holds "
         << resource.getData().size() << " bytes, but " << resource.getType()
         << " needs " << bytes;
}

static LogicalResult nameResource(const frontend::NamedResource &named) {
  auto &[op, value, name] = named;
  auto resource = cast<DenseResourceElementsAttr>(frontend::getScalars(value));
  ShapedType type = resource.getType();
  if (!mid::getScalarType(type.getElementType()) ||
      !isa<RankedTensorType>(type) || type.getNumElements() == 0)
    return success();
  AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  if (blob && failed(checkResource(op->getLoc(), resource)))
    return failure();
  IRRewriter rewriter(&op->getParentOfType<func::FuncOp>().front().front());
  Value scalars = mid::ConstantOp::create(rewriter, op->getLoc(), type, name,
                                          blob ? resource : ElementsAttr());
  rewriter.replaceOp(op, frontend::castFromScalars(
                             rewriter, scalars, op->getResultTypes().front()));
  return success();
}

LogicalResult
importer::nameResources(ArrayRef<frontend::NamedResource> resources,
                        ArrayRef<func::FuncOp> functions,
                        mid::ConstantNames &names) {
  DenseSet<Operation *> wanted(functions.begin(), functions.end());
  for (const frontend::NamedResource &resource : resources) {
    names.reserve(resource.name);
    if (wanted.contains(resource.op->getParentOfType<func::FuncOp>()) &&
        failed(nameResource(resource)))
      return failure();
  }
  return success();
}

/// The type and the bytes of a constant that holds a resource.
static std::optional<std::pair<Type, StringRef>>
getContents(mid::ConstantOp constant) {
  auto resource =
      dyn_cast_if_present<DenseResourceElementsAttr>(constant.getValueAttr());
  if (!resource || !resource.getRawHandle().getBlob())
    return std::nullopt;
  ArrayRef<char> bytes = resource.getData();
  return {{resource.getType(), {bytes.data(), bytes.size()}}};
}

/// Equal resources of one function stay apart, as they may be those of two
/// layers. So the n-th of some contents is matched with the n-th of the others.
void importer::shareResources(ArrayRef<func::FuncOp> entries) {
  DenseMap<std::pair<Type, StringRef>, SmallVector<mid::ConstantOp, 1>> earlier;
  DenseMap<Attribute, mid::ConstantOp> standIns;
  for (func::FuncOp entry : entries) {
    SmallVector<mid::ConstantOp> constants;
    DenseSet<Operation *> taken;
    entry.walk([&](mid::ConstantOp constant) {
      if (!getContents(constant))
        return;
      constants.push_back(constant);
      taken.insert(standIns.lookup(constant.getValueAttr()));
    });
    for (mid::ConstantOp constant : constants) {
      mid::ConstantOp &standIn = standIns[constant.getValueAttr()];
      if (!standIn) {
        auto &equals = earlier[*getContents(constant)];
        auto *free = llvm::find_if(
            equals, [&](Operation *other) { return !taken.contains(other); });
        standIn = free != equals.end() ? *free : equals.emplace_back(constant);
        taken.insert(standIn);
      }
      constant.setNameAttr(standIn.getNameAttr());
      constant.setValueAttr(standIn.getValueAttr());
    }
  }
}

/// The operand whose elements `value` only rearranges, if any.
static OpOperand *getRearranged(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                      tensor::ExtractSliceOp>(op))
    return &op->getOpOperand(0);
  auto copy = dyn_cast_if_present<linalg::LinalgOp>(op);
  if (!copy || op->getNumResults() != 1)
    return nullptr;
  auto element = dyn_cast<BlockArgument>(copy.getBlock()->back().getOperand(0));
  return element && element.getOwner() == copy.getBlock()
             ? copy.getMatchingOpOperand(element)
             : nullptr;
}

void importer::nameDenseConstants(func::FuncOp entry,
                                  mid::ConstantNames &names) {
  OpBuilder builder(entry.getContext());
  DenseMap<Attribute, Value> named;
  auto name = [&](OpOperand &use, bool evenIfSplat) {
    DenseElementsAttr value;
    if (!matchPattern(use.get(), m_Constant(&value)) || value.size() == 1 ||
        (value.isSplat() && !evenIfSplat))
      return;
    Value &constant = named[value];
    if (!constant) {
      Location location = use.get().getLoc();
      Type type = mid::getStoredType(value.getElementType());
      constant =
          names.create(builder, location,
                       type == value.getElementType()
                           ? value
                           : value.mapValues(type, [](const APInt &index) {
                               return index;
                             }));
      builder.setInsertionPointAfterValue(constant);
      if (constant.getType() != value.getType())
        constant = arith::IndexCastOp::create(builder, location,
                                              value.getType(), constant);
    }
    use.set(constant);
  };
  entry.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      name(use, /*evenIfSplat=*/false);
    // The weights of a product stay a tensor even if they are all equal.
    auto product = dyn_cast<linalg::LinalgOp>(op);
    if (!product || product.getNumDpsInputs() != 2 ||
        product.getNumReductionLoops() == 0)
      return;
    for (OpOperand *use : product.getDpsInputOperands()) {
      while (OpOperand *source = getRearranged(use->get()))
        use = source;
      name(*use, /*evenIfSplat=*/true);
    }
  });
  entry.walk([](arith::ConstantOp constant) {
    if (constant.use_empty())
      constant.erase();
  });
}
