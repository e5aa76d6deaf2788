//===- LinalgToMid.cpp - The pass that imports a model --------------------===//

#include "tile/Conversion/LinalgToMid/LinalgToMid.h"

#include "Import.h"
#include "OrderingPatterns.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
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
    if (isa<mid::CaseOp, mid::EntryPointOp>(op)) {
      emitError(op->getLoc(), "the entry points of this model are imported "
                              "already; go on with tile-opt");
      return WalkResult::interrupt();
    }
    if (dialect != "exchange" && dialect != "c600")
      return WalkResult::advance();
    emitError(op->getLoc())
        << "this is not a model, but a program already lowered to " << dialect
        << "; go on with tile-opt and tile-translate";
    return WalkResult::interrupt();
  });
  return failure(walk.wasInterrupted());
}

/// The `entries`, and then the functions that they call, directly or not.
static SetVector<func::FuncOp> findReached(ArrayRef<func::FuncOp> entries) {
  SymbolTable symbols(entries.front()->getParentOp());
  SetVector<func::FuncOp> reached(llvm::from_range, entries);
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

static void declare(ArrayRef<func::FuncOp> entries) {
  auto builder = OpBuilder::atBlockBegin(entries.front()->getBlock());
  for (func::FuncOp entry : entries)
    mid::EntryPointOp::create(
        builder, entry.getLoc(), entry.getName(),
        llvm::to_vector(llvm::seq<int32_t>(entry.getNumArguments())),
        llvm::to_vector(llvm::seq<int32_t>(entry.getNumResults())));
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
    std::vector<frontend::NamedResource> resources =
        frontend::listResources(getOperation());
    if (failed(checkNotLowered(getOperation())) ||
        failed(convertGlobals(getOperation())))
      return signalPassFailure();
    FailureOr<SmallVector<func::FuncOp>> entries =
        prepareEntries(getOperation(), entry, parameters);
    if (failed(entries) || failed(import(*entries, resources)))
      return signalPassFailure();
  }

  LogicalResult import(ArrayRef<func::FuncOp> entries,
                       ArrayRef<frontend::NamedResource> resources) {
    ModuleOp module = getOperation();
    SetVector<func::FuncOp> reached = findReached(entries);
    mid::ConstantNames names(entries.front(), "const");
    // One entry point may call another, so all are inlined before any changes.
    if (failed(nameResources(resources, reached.getArrayRef(), names)) ||
        llvm::any_of(entries, [](func::FuncOp function) {
          return failed(frontend::inlineCalls(function));
        }))
      return failure();
    if (entries.size() > 1)
      shareResources(entries);
    for (func::FuncOp function : entries) {
      names.enter(function);
      if (failed(checkStateNames(function)) || failed(import(function, names)))
        return failure();
    }

    eraseInlined(module, reached.getArrayRef().drop_front(entries.size()));
    if (entries.size() > 1)
      declare(entries);
    if (!llvm::hasSingleElement(*module.getBody()))
      mid::MidDialect::EntryAttrHelper(&getContext())
          .setAttr(module, SymbolRefAttr::get(entries.front()));
    return success();
  }

  LogicalResult import(func::FuncOp function, mid::ConstantNames &names) {
    if (narrow)
      mid::MidDialect::NarrowAttrHelper(&getContext())
          .setAttr(function, UnitAttr::get(&getContext()));
    OpPassManager preparation(func::FuncOp::getOperationName());
    frontend::UnrollLoopsPassOptions loops;
    if (unroll)
      loops.onlyOver = mid::MidDialect::ParameterAttrHelper::getNameStr();
    frontend::buildFrontendPipeline(preparation, loops);
    if (failed(unrollCollectingRepeats(function)) ||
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
    return success();
  }
};
} // namespace
