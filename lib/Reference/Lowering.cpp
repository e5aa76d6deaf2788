//===- Lowering.cpp - From a model to LLVM, by upstream's passes ----------===//

#include "Lowering.h"

#include "tile/Frontend/Passes.h"
#include "tile/Target/Layout/Limits.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

LogicalResult tile::reference::translate(func::FuncOp entry) {
  auto passes = PassManager::on<func::FuncOp>(entry.getContext());
  frontend::buildTranslationPipeline(passes);
  return success(succeeded(frontend::inlineCalls(entry)) &&
                 succeeded(passes.run(entry)) &&
                 succeeded(lowerOrderingOps(entry)));
}

LogicalResult tile::reference::flatten(ModuleOp module) {
  // Such as JAX's mesh of devices, which nothing names any longer.
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (!op.isRegistered())
      op.erase();
  PassManager passes(module.getContext());
  passes.addPass(createSymbolDCEPass());
  OpPassManager &functions = passes.nest<func::FuncOp>();
  functions.addPass(tosa::createTosaOptionalDecompositionsPass());
  functions.addPass(tosa::createTosaToLinalgNamed());
  functions.addPass(tosa::createTosaToLinalg());
  functions.addPass(createTosaToArithPass({.includeApplyRescale = true}));
  functions.addPass(createTosaToTensorPass());
  functions.addPass(createTosaToSCFPass());
  functions.addPass(createConvertElementwiseToLinalgPass());
  functions.addPass(createCanonicalizerPass());
  return passes.run(module);
}

/// Keeps what has no defined result from ending the process with a signal.
static void disarm(RewriterBase &rewriter, Operation *op) {
  Location loc = op->getLoc();
  rewriter.setInsertionPoint(op);
  auto constant = [&](Type type, int64_t value) -> Value {
    return arith::ConstantOp::create(rewriter, loc,
                                     rewriter.getIntegerAttr(type, value));
  };
  auto equals = [&](Value value, Value other) -> Value {
    return arith::CmpIOp::create(rewriter, loc, arith::CmpIPredicate::eq, value,
                                 other);
  };
  bool dividesSigned = isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
                           arith::FloorDivSIOp>(op);
  if (isa<cf::AssertOp>(op)) {
    rewriter.eraseOp(op);
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    for (auto [dim, index] : llvm::enumerate(extract.getIndicesMutable())) {
      Value last = rewriter.createOrFold<arith::SubIOp>(
          loc,
          rewriter.createOrFold<tensor::DimOp>(loc, extract.getTensor(), dim),
          constant(index.get().getType(), 1));
      index.set(arith::MinUIOp::create(rewriter, loc, index.get(), last));
    }
  } else if (dividesSigned ||
             isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op)) {
    Value divisor = op->getOperand(1);
    Type type = divisor.getType();
    if (!type.isIntOrIndex())
      return;
    Value traps = equals(divisor, constant(type, 0));
    if (dividesSigned) {
      int width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
      Value overflows = arith::AndIOp::create(
          rewriter, loc, equals(divisor, constant(type, -1)),
          equals(op->getOperand(0), constant(type, llvm::minIntN(width))));
      traps = arith::OrIOp::create(rewriter, loc, traps, overflows);
    }
    op->setOperand(1, arith::SelectOp::create(rewriter, loc, traps,
                                              constant(type, 1), divisor));
  }
}

/// Ends a loop after as many trips as the card could make.
static void bound(scf::WhileOp loop) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value left = memref::AllocOp::create(
      builder, MemRefType::get({}, builder.getIndexType()));
  memref::StoreOp::create(builder, index(tile::kMaxRepeatCount), left);
  scf::ConditionOp test = loop.getConditionOp();
  builder.setInsertionPoint(test);
  Value trips = memref::LoadOp::create(builder, left);
  memref::StoreOp::create(
      builder, arith::SubIOp::create(builder, trips, index(1)), left);
  Value mayGoOn = arith::CmpIOp::create(builder, arith::CmpIPredicate::sgt,
                                        trips, index(0));
  test.getConditionMutable().set(
      arith::AndIOp::create(builder, test.getCondition(), mayGoOn));
}

/// Has a conversion to integers saturate, and take NaN to 0.
static void saturate(RewriterBase &rewriter, Operation *op) {
  auto type = dyn_cast<IntegerType>(op->getResult(0).getType());
  if (!type)
    return;
  rewriter.setInsertionPoint(op);
  StringRef name =
      isa<arith::FPToSIOp>(op) ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
  rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
      op, type, rewriter.getStringAttr(name), op->getOperands());
}

/// One-Shot Bufferize takes a loop's results for distinct buffers, even if the
/// body yields one tensor twice. So all that might be shared are copied.
static void separateYields(RewriterBase &rewriter, scf::YieldOp yield) {
  if (!isa<scf::ForOp, scf::WhileOp>(yield->getParentOp()) ||
      llvm::count_if(yield.getOperandTypes(), llvm::IsaPred<TensorType>) < 2)
    return;
  rewriter.setInsertionPoint(yield);
  for (OpOperand &operand : yield->getOpOperands()) {
    Value value = operand.get();
    auto type = dyn_cast<RankedTensorType>(value.getType());
    bool isFresh =
        value.hasOneUse() && value.getDefiningOp<DestinationStyleOpInterface>();
    if (type && !isFresh)
      operand.set(bufferization::AllocTensorOp::create(
          rewriter, yield->getLoc(), type, ValueRange(), /*copy=*/value));
  }
}

/// Upstream's expansion of this op takes each bound for the other.
static void decompose(RewriterBase &rewriter, math::ClampFOp clamp) {
  rewriter.setInsertionPoint(clamp);
  Value below = arith::MinimumFOp::create(rewriter, clamp.getLoc(),
                                          clamp.getValue(), clamp.getMax());
  rewriter.replaceOpWithNewOp<arith::MaximumFOp>(clamp, below, clamp.getMin());
}

/// Orders and tiles the loops of a large contraction, so that LLVM vectorizes
/// the innermost one and its operands stay in the cache.
static void schedule(RewriterBase &rewriter, linalg::GenericOp op) {
  constexpr int64_t kLeastIterations = 1 << 20;
  constexpr int64_t kInnermostTile = 512, kNextTile = 64;
  FailureOr<linalg::ContractionDimensions> dims =
      linalg::inferContractionDims(op);
  if (!linalg::isaContractionOpInterface(op) || failed(dims) ||
      dims->n.empty() || dims->k.empty() || op.hasDynamicShape() ||
      llvm::product_of(op.getStaticLoopRanges()) < kLeastIterations)
    return;

  // The loop along which the right operand is contiguous goes innermost.
  unsigned innermost = dims->n.back(), next = dims->k.back();
  AffineMap right = op.getIndexingMapsArray()[1];
  if (right.getResults().back().isFunctionOfDim(next)) {
    std::swap(innermost, next);
    op.walk([](arith::AddFOp add) {
      add.setFastmath(arith::FastMathFlags::reassoc);
    });
  }
  SmallVector<unsigned> order = llvm::to_vector(llvm::seq(op.getNumLoops()));
  llvm::erase_if(
      order, [&](unsigned loop) { return loop == innermost || loop == next; });
  SmallVector<int64_t> tiles(order.size(), 0);
  order.append({next, innermost});
  tiles.append({kNextTile, kInnermostTile});

  rewriter.setInsertionPoint(op);
  if (succeeded(linalg::interchangeGenericOp(rewriter, op, order)) &&
      succeeded(linalg::tileLinalgOp(
          rewriter, op, linalg::LinalgTilingOptions().setTileSizes(tiles))))
    rewriter.eraseOp(op);
}

/// Replaces `op` by a call of a function that equal ops share. LLVM's time
/// grows faster than a function's length, and models repeat their layers.
static void outline(RewriterBase &rewriter, linalg::GenericOp op,
                    llvm::StringMap<func::FuncOp> &functions) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op.getRegion(), used);
  OwningOpRef<func::FuncOp> function = func::FuncOp::create(
      op.getLoc(), "tile_reference_op", rewriter.getFunctionType({}, {}));
  Block *body = function->addEntryBlock();
  rewriter.setInsertionPointToEnd(body);
  IRMapping mapping;
  SmallVector<Value> arguments;
  for (Value value : used) {
    if (matchPattern(value, m_Constant())) {
      rewriter.clone(*value.getDefiningOp(), mapping);
      continue;
    }
    arguments.push_back(value);
    mapping.map(value, body->addArgument(value.getType(), op.getLoc()));
  }
  rewriter.clone(*op, mapping);
  func::ReturnOp::create(rewriter, op.getLoc());
  function->setType(rewriter.getFunctionType(body->getArgumentTypes(), {}));
  function.get()->setAttr("passthrough",
                          rewriter.getStrArrayAttr({"noinline"}));
  // A reduction never works in place, so its sums can stay in registers.
  for (BlockArgument argument : body->getArguments())
    if (op.getNumReductionLoops() > 0 && isa<MemRefType>(argument.getType()))
      function->setArgAttr(argument.getArgNumber(), "llvm.noalias",
                           rewriter.getUnitAttr());

  std::string text;
  llvm::raw_string_ostream(text) << *function;
  func::FuncOp &shared = functions[text];
  if (!shared) {
    shared = function.release();
    shared.setName(shared.getName().str() + std::to_string(functions.size()));
    rewriter.setInsertionPoint(op->getParentOfType<func::FuncOp>());
    rewriter.insert(shared);
  }
  rewriter.setInsertionPoint(op);
  rewriter.replaceOpWithNewOp<func::CallOp>(op, shared, arguments);
}

static LogicalResult bufferize(ModuleOp module) {
  PassManager passes(module.getContext());
  passes.addPass(createLinalgGeneralizeNamedOpsPass());
  bufferization::OneShotBufferizePassOptions options;
  options.allowReturnAllocsFromLoops = true;
  passes.addPass(bufferization::createOneShotBufferizePass(options));
  passes.addPass(createCanonicalizerPass());
  bufferization::buildBufferDeallocationPipeline(passes, {});
  passes.addPass(createConvertBufferizationToMemRefPass());
  passes.addNestedPass<func::FuncOp>(
      bufferization::createOptimizeAllocationLivenessPass());
  return passes.run(module);
}

static LogicalResult lowerLoops(ModuleOp module) {
  PassManager passes(module.getContext());
  passes.addPass(createConvertLinalgToLoopsPass());
  passes.addPass(memref::createExpandStridedMetadataPass());
  passes.addPass(createLowerAffinePass());
  passes.addPass(createConvertMathToFuncs());
  passes.addPass(arith::createArithExpandOpsPass());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertMathToLLVMPass({.approximateLog1p = false}));
  passes.addPass(createConvertMathToLibmPass());
  passes.addPass(createConvertFuncToLLVMPass());
  passes.addPass(createConvertToLLVMPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  return passes.run(module);
}

LogicalResult tile::reference::lowerToLLVM(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](math::ClampFOp op) { decompose(rewriter, op); });
  module.walk([&](Operation *op) { disarm(rewriter, op); });
  module.walk(bound);
  module.walk([&](scf::YieldOp yield) { separateYields(rewriter, yield); });
  if (failed(bufferize(module)))
    return failure();
  // A strided memref.copy would call a runtime library.
  module.walk([&](memref::CopyOp op) {
    rewriter.setInsertionPoint(op);
    linalg::makeMemRefCopyOp(rewriter, op.getLoc(), op.getSource(),
                             op.getTarget());
    rewriter.eraseOp(op);
  });
  llvm::StringMap<func::FuncOp> functions;
  module.walk([&](linalg::GenericOp op) { outline(rewriter, op, functions); });
  module.walk([&](linalg::GenericOp op) { schedule(rewriter, op); });
  module.walk([&](Operation *op) {
    if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
      saturate(rewriter, op);
  });
  return lowerLoops(module);
}
