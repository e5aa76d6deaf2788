//===- Compiler.cpp - Runs the pipelines on a model -----------------------===//

#include "tile/Pipelines/Compiler.h"

#include "Cards.h"
#include "PlanSearch.h"

#include "tile/Dialect/C600/Transforms/Passes.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/Transforms/Fp8Products.h"
#include "tile/Support/Error.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

using namespace mlir;
using namespace tile;

namespace {
class Compiler {
public:
  Compiler(ModuleOp module, const CompileOptions &options)
      : module(module), options(options), runner(options) {}

  FailureOr<Compilation> run();

private:
  LogicalResult import();
  /// Takes an imported module, whose model had `digest`, to one card.
  FailureOr<Compilation> build(StringRef digest);

  ModuleOp module;
  const CompileOptions &options;
  PassRunner runner;
};
} // namespace

static std::string getDigest(ModuleOp module) {
  constexpr int64_t kLargeConstant = 16;

  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os, OpPrintingFlags()
                        .printGenericOpForm()
                        .enableDebugInfo(false)
                        .useLocalScope()
                        .elideLargeElementsAttrs(kLargeConstant)
                        .elideLargeResourceString(0));
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text)),
                     /*LowerCase=*/true);
}

/// What a plan for this build must have been made for.
static SavedPlan describeBuild(ModuleOp module, const PlanOptions &options) {
  SavedPlan plan{
      {}, options.planner.tiles, options.planner.hostReplicatesInputs};
  for (mid::ProductOp product : mid::ProductOp::findAll(module)) {
    if (!mid::isEntry(product->getParentOfType<func::FuncOp>()))
      continue;
    Type factor = getElementTypeOrSelf(product->getOperand(0));
    bool hasWideSums =
        factor.isF16() && product.getType().getElementType().isF32();
    plan.gemms.push_back(llvm::formatv(
        "{0} {1:$[x]} by {2:$[x]}{3}",
        stringifyScalarType(product.getFp8Scale()
                                ? ScalarType::F8
                                : *mid::getScalarType(factor)),
        llvm::iterator_range(mid::getShapeOf(product->getOperand(0))),
        llvm::iterator_range(mid::getShapeOf(product->getOperand(1))),
        hasWideSums ? SavedPlan::kWideSums.data() : ""));
  }
  return plan;
}

static PlanOptions pin(PlanOptions options, const SavedPlan &plan) {
  options.planner.grids.assign(plan.grids.begin(), plan.grids.end());
  options.exchange.mapping.assign(plan.mapping.begin(), plan.mapping.end());
  if (plan.mapping.empty())
    options.exchange.mapping = llvm::to_vector(llvm::seq<int64_t>(plan.tiles));
  options.exchange.refinementRounds = plan.refinementRounds;
  options.batchPasses = plan.batchPasses;
  return options;
}

static void takeContents(ModuleOp module, ModuleOp from) {
  module.getBodyRegion().takeBody(from.getBodyRegion());
  module->setAttrs(from->getAttrDictionary());
}

/// A plan or a list of grids may name the GEMMs of each trip of a loop, those
/// that read only parameters, a pooling of a product, or an unfolded
/// convolution; or it may know of no last layer that is written out. That is
/// tried if it does not suit the model's GEMMs.
LogicalResult Compiler::import() {
  auto importInto = [&](ModuleOp target, ImportOptions import) {
    import.tiles = options.plan.planner.tiles;
    return runner.run(target, [&](OpPassManager &manager) {
      buildImportPipeline(manager, import);
    });
  };
  // A list of grids suits best if it has one for each GEMM.
  enum class Fit { None, Partial, Whole };
  auto getFit = [&](ModuleOp target) {
    SavedPlan build = describeBuild(target, options.plan);
    if (size_t grids = options.plan.planner.grids.size(); !options.savedPlan)
      return grids == build.gemms.size()  ? Fit::Whole
             : grids < build.gemms.size() ? Fit::Partial
                                          : Fit::None;
    build.model = options.savedPlan->model;
    return llvm::errorToBool(options.savedPlan->checkSuits(build)) ? Fit::None
                                                                   : Fit::Whole;
  };
  bool namesGemms = options.savedPlan || !options.plan.planner.grids.empty();
  OwningOpRef<ModuleOp> copy = namesGemms ? module.clone() : nullptr;
  if (failed(importInto(module, options.import)))
    return failure();
  if (!copy || getFit(module) == Fit::Whole)
    return success();

  // If this does not help, the mismatch is reported for the model as it is.
  ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
  ImportOptions unrolling = options.import;
  unrolling.unroll = true;
  if (succeeded(importInto(*copy, unrolling)) && getFit(*copy) > getFit(module))
    takeContents(module, *copy);
  return success();
}

FailureOr<Compilation> Compiler::build(StringRef digest) {
  Compilation result{{}, describeBuild(module, options.plan)};
  result.plan.model = digest;
  std::vector<std::optional<int>> fp8Scales;
  for (mid::ProductOp product : mid::ProductOp::findAll(module))
    fp8Scales.push_back(product.getFp8Scale());
  result.report.fp8Scales = fp8Scales;
  PlanOptions plan = options.plan;
  if (options.savedPlan) {
    if (llvm::Error error = options.savedPlan->checkSuits(result.plan))
      return emitError(module.getLoc(), "--plan does not suit: ")
             << toString(std::move(error));
    plan = pin(plan, *options.savedPlan);
  }
  if (options.level == Level::Mid) {
    if (failed(runner.run(module, [&](OpPassManager &manager) {
          buildLayoutPipeline(manager, plan);
        })))
      return failure();
    result.report.secondsPerPass = runner.getSeconds();
    return result;
  }

  bool hasOtherSums =
      options.savedPlan && options.savedPlan->gemms != result.plan.gemms;
  // Grids are for one size of batch.
  bool choosesPasses = !plan.batchPasses && plan.planner.grids.empty() &&
                       module.getOps<mid::EntryPointOp>().empty();
  PlanSearch search(module, options, runner);
  FailureOr<Trial> best = hasOtherSums    ? search.tryPlanOrSearch(plan)
                          : choosesPasses ? search.tryPasses(plan)
                                          : search.tryPlan(plan);
  if (failed(best))
    return failure();
  if (options.autotuneSeconds > 0)
    search.autotune(plan, *best);
  takeContents(module, *best->module);
  auto buildEncoding = [&](OpPassManager &manager) {
    buildEncodePipeline(manager);
    auto &[f16, f8, f32] = options.ampFlags;
    manager.addPass(c600::createSetAmpFlagsPass(
        {llvm::to_vector(f16), llvm::to_vector(f8), llvm::to_vector(f32)}));
  };
  if (options.level == Level::C600 && failed(runner.run(module, buildEncoding)))
    return failure();

  result.report = std::move(best->report);
  result.report.fp8Scales = std::move(fp8Scales);
  result.report.secondsPerPass = runner.getSeconds();
  result.plan.grids = result.report.grids;
  result.plan.mapping.assign(best->mapping.begin(), best->mapping.end());
  result.plan.refinementRounds = best->refinementRounds;
  result.plan.batchPasses = plan.batchPasses.value_or(1);
  return result;
}

FailureOr<Compilation> Compiler::run() {
  std::string digest = getDigest(module);
  if (failed(import()))
    return failure();
  mid::keepOnlyEntry(module);
  FailureOr<Compilation> result = buildForCards(
      module, options, [&](ModuleOp card, const CompileOptions &own) {
        return Compiler(card, own).build(digest);
      });
  if (succeeded(result))
    for (auto [pass, time] : runner.getSeconds())
      result->report.secondsPerPass[pass] += time;
  return result;
}

FailureOr<Compilation> tile::compile(ModuleOp module,
                                     const CompileOptions &options) {
  return Compiler(module, options).run();
}
