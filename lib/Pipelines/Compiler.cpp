//===- Compiler.cpp - Runs the pipelines on a model -----------------------===//

#include "tile/Pipelines/Compiler.h"

#include "Cards.h"

#include "tile/Dialect/C600/Transforms/Passes.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/Transforms/Batching.h"
#include "tile/Dialect/Mid/Transforms/Fp8Products.h"
#include "tile/Dialect/Mid/Transforms/Recipes.h"
#include "tile/Package/BatchPasses.h"
#include "tile/Support/Error.h"
#include "tile/Support/Progress.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

#include <chrono>

using namespace mlir;
using namespace tile;

using Clock = std::chrono::steady_clock;
using SecondsPerPass = decltype(CompileReport::secondsPerPass);

static double getSecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

namespace {
/// Adds up the time of each pass, over all the functions that it runs on.
class PassTimer : public PassInstrumentation {
public:
  explicit PassTimer(SecondsPerPass &seconds) : seconds(seconds) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    starts[{pass, op}] = Clock::now();
  }
  void runAfterPass(Pass *pass, Operation *op) override {
    // The adaptors that run nested passes have no argument.
    if (!pass->getArgument().empty())
      seconds[pass->getArgument()] += getSecondsSince(starts[{pass, op}]);
  }

private:
  SecondsPerPass &seconds;
  DenseMap<std::pair<Pass *, Operation *>, Clock::time_point> starts;
};

/// A module that holds the planner's finalists.
struct Draft {
  OwningOpRef<ModuleOp> module;
  PlanOptions plan;
  /// The planner's least estimate, for all passes over the batch.
  int64_t cycles = INT64_MAX;
};

/// A module that is planned and scheduled.
struct Trial {
  OwningOpRef<ModuleOp> module;
  CompileReport report;
  SmallVector<int64_t> mapping;
  unsigned refinementRounds;
};

class Compiler {
public:
  Compiler(ModuleOp module, const CompileOptions &options)
      : module(module), options(options) {}

  FailureOr<Compilation> run();

private:
  LogicalResult runPasses(ModuleOp target,
                          llvm::function_ref<void(OpPassManager &)> build);
  LogicalResult import();
  /// Takes an imported module, whose model had `digest`, to one card.
  FailureOr<Compilation> build(StringRef digest);
  /// Plans a copy of the imported module.
  FailureOr<Draft> tryLayouts(const PlanOptions &plan);
  FailureOr<Trial> trySchedule(Draft draft);
  /// Both of those.
  FailureOr<Trial> tryPlan(const PlanOptions &plan);
  /// The same, but searches afresh if `plan` fails.
  FailureOr<Trial> tryPlanOrSearch(const PlanOptions &plan);
  /// As mid::getMemoryPressure, or 0.
  double measurePressure();
  /// Plans `easy` passes, and then half as many for as long as that gains.
  /// Returns the best first.
  SmallVector<Draft, 0> draftPasses(PlanOptions plan, int easy,
                                    double pressure);
  /// Plans with several numbers of passes, and leaves the best in `plan`.
  FailureOr<Trial> tryPasses(PlanOptions &plan);
  void autotune(const PlanOptions &plan, Trial &best);

  ModuleOp module;
  const CompileOptions &options;
  SecondsPerPass seconds;
};
} // namespace

LogicalResult
Compiler::runPasses(ModuleOp target,
                    llvm::function_ref<void(OpPassManager &)> build) {
  PassManager manager(target.getContext());
  manager.addInstrumentation(std::make_unique<PassTimer>(seconds));
  build(manager);
  if (options.configure && failed(options.configure(manager)))
    return failure();
  return manager.run(target);
}

FailureOr<Draft> Compiler::tryLayouts(const PlanOptions &plan) {
  Draft draft{module.clone(), plan};
  if (failed(runPasses(*draft.module, [&](OpPassManager &manager) {
        buildLayoutPipeline(manager, plan);
      })))
    return failure();
  int64_t passes = mid::getBatchPasses(*draft.module).getCount();
  for (auto function : draft.module->getOps<func::FuncOp>())
    if (auto finalist = function->getAttrOfType<mid::PlanAttr>(
            mid::MidDialect::PlanAttrHelper::getNameStr()))
      draft.cycles = std::min(draft.cycles, passes * finalist.getCycles());
  return draft;
}

FailureOr<Trial> Compiler::tryPlan(const PlanOptions &plan) {
  FailureOr<Draft> draft = tryLayouts(plan);
  if (failed(draft))
    return failure();
  return trySchedule(std::move(*draft));
}

FailureOr<Trial> Compiler::trySchedule(Draft draft) {
  OwningOpRef<ModuleOp> copy = std::move(draft.module);
  const PlanOptions &plan = draft.plan;
  if (failed(runPasses(*copy, [&](OpPassManager &manager) {
        buildSchedulePipeline(manager, plan);
      })))
    return failure();
  func::FuncOp winner = *copy->getOps<func::FuncOp>().begin();
  auto program = exchange::FunctionProgram::get(
      winner, exchange::FunctionProgram::Stage::Scheduled);
  if (failed(program))
    return failure();
  Trial trial{std::move(copy),
              CompileReport::get(*program),
              {},
              plan.exchange.refinementRounds};
  if (auto mapping = winner->getAttrOfType<DenseI32ArrayAttr>(
          exchange::ExchangeDialect::MappingAttrHelper::getNameStr()))
    llvm::append_range(trial.mapping, mapping.asArrayRef());
  return trial;
}

FailureOr<Trial> Compiler::tryPlanOrSearch(const PlanOptions &plan) {
  {
    ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
    if (FailureOr<Trial> trial = tryPlan(plan); succeeded(trial))
      return trial;
  }
  emitWarning(module.getLoc(),
              "the plan is not for F16 GEMMs with F32 sums, and its grids do "
              "not serve them; searching for others");
  return tryPlan(options.plan);
}

double Compiler::measurePressure() {
  // Attention may never store its scores.
  ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
  OwningOpRef<ModuleOp> copy = module.clone();
  PassManager manager(module.getContext());
  manager.addNestedPass<func::FuncOp>(mid::createRelaxInfinitiesPass());
  manager.addNestedPass<func::FuncOp>(mid::createRaiseAttentionPass());
  if (failed(manager.run(*copy)))
    return 0;
  return mid::getMemoryPressure(*copy->getOps<func::FuncOp>().begin(),
                                options.plan.planner.tiles)
      .value_or(0);
}

SmallVector<Draft, 0> Compiler::draftPasses(PlanOptions plan, int easy,
                                            double pressure) {
  // Above this pressure not even a plan in place could fit.
  constexpr double kHopelessPressure = 2;

  SmallVector<Draft, 0> drafts;
  for (int passes = easy;;) {
    plan.batchPasses = passes;
    FailureOr<Draft> draft = tryLayouts(plan);
    if (failed(draft))
      break;
    // A short batch may have had fewer passes than were asked for.
    passes =
        llvm::PowerOf2Ceil(mid::getBatchPasses(*draft->module).getCount()) / 2;
    bool gains = drafts.empty() || draft->cycles <= drafts.front().cycles;
    drafts.insert(drafts.begin(), std::move(*draft));
    if (!gains || pressure > kHopelessPressure * passes)
      break;
  }
  llvm::stable_sort(drafts, [](const Draft &first, const Draft &second) {
    return first.cycles < second.cycles;
  });
  return drafts;
}

/// The planner's estimate for the finalist that won.
static int64_t getEstimate(const CompileReport &report) {
  return llvm::find_if(report.finalists,
                       std::mem_fn(&CompileReport::Finalist::won))
      ->estimated;
}

FailureOr<Trial> Compiler::tryPasses(PlanOptions &plan) {
  // Grids copy their operands to several tiles. Up to this pressure they have
  // room for that.
  constexpr double kEasyPressure = 0.125;
  constexpr int kMostDoublings = 2;

  double pressure = measurePressure();
  if (pressure <= kEasyPressure)
    return tryPlan(plan);

  int easy = llvm::PowerOf2Ceil(std::min<double>(
      std::ceil(pressure / kEasyPressure), kMostPasses >> kMostDoublings));
  std::optional<Trial> best;
  auto challenge = [&](FailureOr<Draft> draft) {
    if (failed(draft))
      return;
    PlanOptions rival = draft->plan;
    FailureOr<Trial> trial = trySchedule(std::move(*draft));
    if (failed(trial) ||
        (best && trial->report.predictedCycles > best->report.predictedCycles))
      return;
    best = std::move(*trial);
    plan = rival;
  };
  {
    ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
    // The best may not fit, or only as a slower finalist.
    for (Draft &draft : draftPasses(plan, easy, pressure))
      if (!best || draft.cycles < getEstimate(best->report))
        challenge(std::move(draft));
    PlanOptions rival = plan;
    for (int doublings = 1; !best && doublings <= kMostDoublings; ++doublings) {
      rival.batchPasses = easy << doublings;
      challenge(tryLayouts(rival));
    }
  }
  if (!best)
    return tryPlan(plan);
  return std::move(*best);
}

/// Schedules the planner's ranking exactly, a few plans at a time, and then
/// spends the rest of the time on the mapping and the addresses of the best.
void Compiler::autotune(const PlanOptions &plan, Trial &best) {
  constexpr unsigned kBatch = 2, kChallengers = 4, kMoreRounds = 4;
  constexpr double kShareOfGrids = 0.75;

  // A plan that fails, as by not fitting, only loses.
  ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
  ProgressBar progress("Autotuning", options.autotuneSeconds, "seconds");
  Clock::time_point start = Clock::now();
  std::vector<CompileReport::Finalist> tried = best.report.finalists;
  int64_t shown = 0;
  auto challenge = [&](const PlanOptions &rival) {
    FailureOr<Trial> trial = tryPlan(rival);
    int64_t elapsed = getSecondsSince(start);
    progress.advance(elapsed - std::exchange(shown, elapsed));
    if (failed(trial))
      return false;
    bool wins = trial->report.predictedCycles < best.report.predictedCycles;
    for (CompileReport::Finalist &finalist :
         wins ? tried : trial->report.finalists)
      finalist.won = false;
    llvm::append_range(tried, trial->report.finalists);
    bool exhausted = trial->report.finalists.size() < rival.exchange.finalists;
    if (wins)
      best = std::move(*trial);
    return !exhausted;
  };

  PlanOptions rival = plan;
  rival.planner.finalists = rival.exchange.finalists = kBatch;
  while (getSecondsSince(start) < kShareOfGrids * options.autotuneSeconds &&
         challenge(rival))
    rival.planner.skip += kBatch;

  rival = plan;
  rival.planner.grids.assign(best.report.grids.begin(),
                             best.report.grids.end());
  rival.exchange.challengers = kChallengers;
  rival.exchange.refinementRounds += kMoreRounds;
  challenge(rival);
  llvm::stable_sort(tried, [](const auto &first, const auto &second) {
    return first.won > second.won;
  });
  best.report.finalists = std::move(tried);
}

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
    return runPasses(target, [&](OpPassManager &manager) {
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
    if (failed(runPasses(module, [&](OpPassManager &manager) {
          buildLayoutPipeline(manager, plan);
        })))
      return failure();
    result.report.secondsPerPass = std::move(seconds);
    return result;
  }

  bool hasOtherSums =
      options.savedPlan && options.savedPlan->gemms != result.plan.gemms;
  // Grids are for one size of batch.
  bool choosesPasses = !plan.batchPasses && plan.planner.grids.empty() &&
                       module.getOps<mid::EntryPointOp>().empty();
  FailureOr<Trial> best = hasOtherSums    ? tryPlanOrSearch(plan)
                          : choosesPasses ? tryPasses(plan)
                                          : tryPlan(plan);
  if (failed(best))
    return failure();
  if (options.autotuneSeconds > 0)
    autotune(plan, *best);
  takeContents(module, *best->module);
  auto buildEncoding = [&](OpPassManager &manager) {
    buildEncodePipeline(manager);
    auto &[f16, f8, f32] = options.ampFlags;
    manager.addPass(c600::createSetAmpFlagsPass(
        {llvm::to_vector(f16), llvm::to_vector(f8), llvm::to_vector(f32)}));
  };
  if (options.level == Level::C600 && failed(runPasses(module, buildEncoding)))
    return failure();

  result.report = std::move(best->report);
  result.report.fp8Scales = std::move(fp8Scales);
  result.report.secondsPerPass = std::move(seconds);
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
    for (auto [pass, time] : seconds)
      result->report.secondsPerPass[pass] += time;
  return result;
}

FailureOr<Compilation> tile::compile(ModuleOp module,
                                     const CompileOptions &options) {
  return Compiler(module, options).run();
}
