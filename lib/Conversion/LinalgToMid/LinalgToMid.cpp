//===- LinalgToMid.cpp - The pass that imports a model --------------------===//

#include "tile/Conversion/LinalgToMid/LinalgToMid.h"

#include "Import.h"
#include "OrderingPatterns.h"

#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Frontend/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tile {
#define GEN_PASS_DEF_IMPORTPASS
#include "tile/Conversion/LinalgToMid/LinalgToMid.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using namespace tile::importer;

static LogicalResult checkNotLowered(ModuleOp module) {
  WalkResult walk = module.walk<WalkOrder::PreOrder>([](Operation *op) {
    StringRef dialect = op->getName().getDialectNamespace();
    if (dialect != "exchange" && dialect != "c600")
      return WalkResult::advance();
    emitError(op->getLoc())
        << "this is not a model, but a program already lowered to " << dialect
        << "; go on with tile-opt and tile-translate";
    return WalkResult::interrupt();
  });
  return failure(walk.wasInterrupted());
}

/// `entry`, and then the functions that it calls, directly or not.
static SetVector<func::FuncOp> findReached(func::FuncOp entry) {
  SymbolTable symbols(entry->getParentOp());
  SetVector<func::FuncOp> reached;
  reached.insert(entry);
  for (size_t done = 0; done < reached.size(); ++done)
    func::FuncOp(reached[done]).walk([&](func::CallOp call) {
      if (auto callee = symbols.lookup<func::FuncOp>(call.getCallee()))
        reached.insert(callee);
    });
  return reached;
}

/// Erases the private `callees`, unless the rest of the module may need some.
static void eraseInlined(ModuleOp module, ArrayRef<func::FuncOp> callees) {
  DenseSet<Operation *> unused;
  for (func::FuncOp callee : callees)
    if (callee.isPrivate())
      unused.insert(callee);
  for (Operation &op : *module.getBody())
    if (!unused.contains(&op))
      if (auto uses = SymbolTable::getSymbolUses(&op);
          !uses || !llvm::all_of(*uses, [](SymbolTable::SymbolUse use) {
            return isa<mid::StateAccess>(use.getUser());
          }))
        return;
  for (Operation *callee : unused)
    callee->erase();
}

/// Indices become i64, and a scalar outside a body a tensor of rank 0.
static Type convertType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return RankedTensorType::get(tensor ? tensor.getShape() : ArrayRef<int64_t>(),
                               mid::getStoredType(getElementTypeOrSelf(type)));
}

static LogicalResult convertOps(func::FuncOp entry, int64_t maxTrips,
                                bool contractsProducers) {
  MLIRContext *context = entry.getContext();
  TypeConverter converter;
  converter.addConversion(convertType);

  ConversionTarget target(*context);
  target.addLegalDialect<mid::MidDialect, func::FuncDialect>();
  // Arithmetic on whole tensors is the flat form already.
  target.markUnknownOpDynamicallyLegal([&](Operation *op) {
    auto hasResultShape = [&](Value operand) {
      return mid::getShapeOf(operand) == mid::getShapeOf(op->getResult(0));
    };
    return isInMidBody(op) ||
           (mid::isScalarArithmetic(op) && converter.isLegal(op) &&
            llvm::all_of(op->getOperands(), hasResultShape));
  });

  RewritePatternSet patterns(context);
  populateLinalgPatterns(converter, patterns, contractsProducers);
  populateLoopPatterns(converter, patterns, maxTrips);
  populateScalarPatterns(converter, patterns);
  populateTensorPatterns(converter, patterns);
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(
          applyPartialConversion(entry, target, std::move(patterns), config)))
    return failure();
  IRRewriter rewriter(context);
  (void)runRegionDCE(rewriter, entry.getBody());
  return success();
}

/// Only mid-form-repeat and the passes after it know of collected values.
static LogicalResult unrollCollectingRepeats(func::FuncOp entry) {
  WalkResult walk = entry.walk([](mid::RepeatOp repeat) -> WalkResult {
    if (mid::getCollected(repeat).empty() || succeeded(mid::unroll(repeat)))
      return WalkResult::advance();
    return emitError(repeat.getLoc())
           << "a repeat that collects values is written out as it is imported, "
              "and this one would be more than "
           << mid::kMostUnrolledOps << " ops";
  });
  return failure(walk.wasInterrupted());
}

namespace {
struct ImportPass : tile::impl::ImportPassBase<ImportPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    OpPassManager preparation(func::FuncOp::getOperationName());
    frontend::buildFrontendPipeline(preparation);
    preparation.getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(checkNotLowered(getOperation())) ||
        failed(convertGlobals(getOperation())))
      return signalPassFailure();
    FailureOr<func::FuncOp> function =
        prepareEntry(getOperation(), entry, parameters);
    if (failed(function) || failed(import(*function)))
      return signalPassFailure();
  }

  LogicalResult import(func::FuncOp function) {
    ModuleOp module = getOperation();
    auto *dialect = getContext().getLoadedDialect<mid::MidDialect>();
    if (narrow)
      dialect->getNarrowAttrHelper().setAttr(function,
                                             UnitAttr::get(&getContext()));
    SetVector<func::FuncOp> reached = findReached(function);
    mid::ConstantNames names(function, "const");
    OpPassManager preparation(func::FuncOp::getOperationName());
    frontend::UnrollLoopsPassOptions loops;
    if (unroll)
      loops.onlyOver = mid::MidDialect::ParameterAttrHelper::getNameStr();
    frontend::buildFrontendPipeline(preparation, loops);
    if (failed(nameResources(module, reached.getArrayRef(), names)) ||
        failed(frontend::inlineCalls(function)) ||
        failed(unrollCollectingRepeats(function)) ||
        failed(runPipeline(preparation, function)))
      return failure();
    convertWindowScans(function);
    if (failed(checkSupport(function)) || failed(convertOrderingOps(function)))
      return failure();
    if (!unroll)
      convertWindows(function);
    nameDenseConstants(function, names);
    if (failed(convertOps(function, maxTrips, /*contractsProducers=*/unroll)))
      return failure();

    function.setPublic();
    eraseInlined(module, reached.getArrayRef().drop_front());
    if (!llvm::hasSingleElement(*module.getBody()))
      dialect->getEntryAttrHelper().setAttr(module,
                                            SymbolRefAttr::get(function));
    return success();
  }
};
} // namespace
