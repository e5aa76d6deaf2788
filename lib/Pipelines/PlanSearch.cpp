//===- PlanSearch.cpp - Tries plans on copies of a model ------------------===//

#include "PlanSearch.h"

#include "tile/Dialect/Mid/Transforms/Batching.h"
#include "tile/Dialect/Mid/Transforms/Recipes.h"
#include "tile/Package/BatchPasses.h"
#include "tile/Support/Progress.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace tile;

FailureOr<Draft> PlanSearch::tryLayouts(const PlanOptions &plan) {
  Draft draft{module.clone(), plan};
  if (failed(runner.run(*draft.module, [&](OpPassManager &manager) {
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

FailureOr<Trial> PlanSearch::tryPlan(const PlanOptions &plan) {
  FailureOr<Draft> draft = tryLayouts(plan);
  if (failed(draft))
    return failure();
  return trySchedule(std::move(*draft));
}

FailureOr<Trial> PlanSearch::trySchedule(Draft draft) {
  OwningOpRef<ModuleOp> copy = std::move(draft.module);
  const PlanOptions &plan = draft.plan;
  if (failed(runner.run(*copy, [&](OpPassManager &manager) {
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

FailureOr<Trial> PlanSearch::tryPlanOrSearch(const PlanOptions &plan) {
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

double PlanSearch::measurePressure() {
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

SmallVector<Draft, 0> PlanSearch::draftPasses(PlanOptions plan, int easy,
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

FailureOr<Trial> PlanSearch::tryPasses(PlanOptions &plan) {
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
void PlanSearch::autotune(const PlanOptions &plan, Trial &best) {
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
