//===- Rewriting.cpp - What the frontend's patterns share -----------------===//

#include "Rewriting.h"

#include "tile/Frontend/MixedOps.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace tile;

Attribute frontend::getAttributeOrProperty(Operation *op, StringRef name) {
  auto properties =
      dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
  Attribute property = properties ? properties.get(name) : nullptr;
  return property ? property : op->getDiscardableAttr(name);
}

void frontend::populateCanonicalizationPatterns(RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  for (Dialect *dialect : context->getLoadedDialects())
    dialect->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName name : context->getRegisteredOperations())
    name.getCanonicalizationPatterns(patterns, context);
}

void frontend::rewriteGreedily(func::FuncOp function,
                               const FrozenRewritePatternSet &patterns) {
  // As for the canonicalizer, the IR is valid even short of a fixed point.
  (void)applyPatternsGreedily(
      function, patterns,
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal));
}

bool frontend::hasValueOfType(func::FuncOp function,
                              function_ref<bool(Type)> isWanted) {
  WalkResult walk = function.walk([&](Operation *op) {
    return llvm::any_of(op->getOperandTypes(), isWanted) ||
                   llvm::any_of(op->getResultTypes(), isWanted)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return walk.wasInterrupted();
}

bool frontend::isInScalarBody(Operation *op) {
  while ((op = op->getParentOp()))
    if (!isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) &&
        getRole(op) != Role::Loop)
      return !isa<func::FuncOp>(op);
  return false;
}

Value frontend::createRearranged(OpBuilder &builder, Location location,
                                 Value source, AffineMap map,
                                 ArrayRef<int64_t> shape) {
  Value empty = tensor::EmptyOp::create(builder, location, shape,
                                        getElementTypeOrSelf(source));
  SmallVector<utils::IteratorType> loops(shape.size(),
                                         utils::IteratorType::parallel);
  return linalg::GenericOp::create(
             builder, location, empty.getType(), source, empty,
             {map, builder.getMultiDimIdentityMap(shape.size())}, loops,
             [](OpBuilder &body, Location at, ValueRange elements) {
               linalg::YieldOp::create(body, at, elements.front());
             })
      .getResult(0);
}
