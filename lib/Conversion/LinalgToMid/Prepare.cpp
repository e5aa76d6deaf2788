//===- Prepare.cpp - Brings a module into plain linalg --------------------===//

#include "Stages.h"

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/DialectConversion.h"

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

static LogicalResult nameResources(ModuleOp module, ConstantNames &names) {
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

static LogicalResult lowerTosa(ModuleOp module) {
  MLIRContext *context = module.getContext();
  if (!context->getLoadedDialect<tosa::TosaDialect>())
    return success();
  TypeConverter converter;
  tosa::populateTosaTypeConversion(converter);
  RewritePatternSet patterns(context);
  tosa::populateTosaDecomposeTransposeConv(context, patterns);
  tosa::populateTosaToLinalgNamedConversionPatterns(converter, &patterns, {});
  tosa::populateTosaToLinalgConversionPatterns(converter, &patterns);
  tosa::populateTosaToTensorConversionPatterns(converter, &patterns);
  tosa::populateTosaToArithConversionPatterns(&patterns);
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns);
  // Nothing is illegal: an op that no pattern lowers stays, and is reported.
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    bool lowers = isa_and_present<tosa::TosaDialect>(op->getDialect()) &&
                  !isa<tosa::ConstShapeOp>(op);
    return lowers ? std::nullopt : std::optional(true);
  });
  return applyPartialConversion(module, target, std::move(patterns));
}

static bool isStaticTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape();
}

static void decomposeAggregate(Operation *op) {
  if (op->getNumResults() != 1 || !isStaticTensor(op->getResultTypes()[0]) ||
      !isStaticTensor(op->getOperandTypes()[0]))
    return;
  IRRewriter rewriter(op);
  // As with TOSA, an op that resists is reported later.
  if (auto pack = dyn_cast<linalg::PackOp>(op))
    (void)linalg::lowerPack(rewriter, pack);
  else if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
    (void)linalg::lowerUnPack(rewriter, unpack);
  else if (auto parts =
               cast<linalg::SoftmaxOp>(op).decomposeOperation(rewriter);
           succeeded(parts))
    rewriter.replaceOp(op, *parts);
}

LogicalResult importer::prepare(ModuleOp module, ConstantNames &names) {
  if (failed(nameResources(module, names)) || failed(lowerTosa(module)))
    return failure();
  module.walk([](Operation *op) {
    if (isa<linalg::PackOp, linalg::UnPackOp, linalg::SoftmaxOp>(op))
      decomposeAggregate(op);
  });
  return success();
}
