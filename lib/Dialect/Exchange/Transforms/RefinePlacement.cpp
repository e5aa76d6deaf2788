//===- RefinePlacement.cpp - Moves buffers against exact schedules --------===//

#include "Finalists.h"
#include "PhaseScheduler.h"

#include "tile/Dialect/Exchange/Transforms/Passes.h"
#include "tile/Placement/ResourceModel.h"

namespace tile::exchange {
#define GEN_PASS_DEF_EXCHANGEREFINEPLACEMENTPASS
#include "tile/Dialect/Exchange/Transforms/Passes.h.inc"
} // namespace tile::exchange

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

/// A round costs up to a whole scheduling, so it must be able to win this share
/// of the function's cycles.
constexpr double kMinGain = 0.003;

/// For each step, the cycles a run of it may be losing to contended elements:
/// its distance from a schedule that only lanes and receivers limit, but no
/// more than the words in contention.
static std::vector<int64_t> getLosses(const FunctionProgram &program,
                                      std::vector<int64_t> contendedWords) {
  std::vector<int64_t> losses = std::move(contendedWords);
  for (unsigned step : program.getPhases()) {
    TimingAttr timing = program.getPhaseOp(step).getTimingAttr();
    if (timing.getResource() != getName(Resource::Element))
      losses[step] = std::clamp<int64_t>(
          timing.getHorizon() - getExpectedHorizon({timing.getBound()}), 0,
          losses[step]);
  }
  return losses;
}

/// Moves buffers in favour of the phases that lose the most, if that promises
/// enough.
static std::optional<FunctionProgram>
proposePlacement(const FunctionProgram &program, ArrayRef<int64_t> before,
                 ArrayRef<int64_t> losses) {
  // Contention costs a phase that is at its bound nothing so far, but more of
  // it might.
  constexpr float kHarmlessImportance = 0.05F;
  double leastGain = kMinGain * double(program.getMeanCycles());
  int64_t lost = 0;
  for (auto [step, loss] : llvm::zip(program.steps, losses))
    lost += step.executions * loss;
  if (double(lost) < leastGain)
    return std::nullopt;

  std::vector<float> importance;
  for (auto [step, loss, words] : llvm::zip(program.steps, losses, before))
    importance.push_back(step.executions * (kHarmlessImportance +
                                            float(loss) / float(words + 1)));
  FunctionProgram moved = program;
  if (!improvePlacement(moved, importance))
    return std::nullopt;

  int64_t promise = 0;
  for (auto [step, loss, was, is] :
       llvm::zip(program.steps, losses, before, getContendedWords(moved)))
    promise += step.executions * std::min(loss, was - is);
  if (double(promise) < leastGain)
    return std::nullopt;
  return moved;
}

/// The schedule that `phase` has, if it still suits the transfers `resolved`.
static std::optional<PhaseOutcome> revalidate(PhaseOp phase,
                                              const ExchangePhase &resolved) {
  if (llvm::errorToBool(verify(*phase.getSchedule(), resolved)))
    return std::nullopt;
  return PhaseOutcome::get(phase.getContext(), phase.getSchedule(),
                           getReport(*phase.getSchedule(), resolved));
}

/// The best outcome of each phase at the addresses of `moved`, or nothing if
/// one has none.
static std::optional<SmallVector<PhaseOutcome>>
reschedule(const FunctionProgram &program, const Program &moved,
           ArrayRef<int64_t> losses, unsigned maxRowBytes) {
  PhaseScheduler scheduler(program.function->getContext(), program,
                           maxRowBytes);
  SmallVector<PhaseOutcome> outcomes;
  SmallVector<std::pair<size_t, const PhaseScheduler::Job *>> jobs;
  for (unsigned step : program.getPhases()) {
    PhaseOp phase = program.getPhaseOp(step);
    ExchangePhase resolved = moved.resolve(moved.steps[step]);
    if (resolved == program.resolve(program.steps[step])) {
      outcomes.push_back(PhaseOutcome::get(phase));
      continue;
    }
    outcomes.push_back(revalidate(phase, resolved).value_or(PhaseOutcome()));
    if (!outcomes.back().timing || losses[step] > 0)
      jobs.emplace_back(outcomes.size() - 1,
                        &scheduler.request(std::move(resolved)));
  }
  scheduler.run();
  for (auto [index, job] : jobs) {
    if (!job->error.empty())
      return std::nullopt;
    if (TimingAttr kept = outcomes[index].timing;
        !kept || job->outcome.timing.getHorizon() < kept.getHorizon())
      outcomes[index] = job->outcome;
  }
  return outcomes;
}

/// Returns whether the function got faster.
static bool refine(FunctionProgram &program, unsigned maxRowBytes) {
  std::vector<int64_t> contended = getContendedWords(program);
  std::vector<int64_t> losses = getLosses(program, contended);
  std::optional<FunctionProgram> moved =
      proposePlacement(program, contended, losses);
  if (!moved)
    return false;
  auto outcomes = reschedule(program, *moved, losses, maxRowBytes);
  if (!outcomes)
    return false;
  if (SupportNeed need = getSupportNeed(*moved, *outcomes);
      !need.isExecutable() || need.end > moved->supportEnd)
    return false;
  if (getMeanCycles(*moved, getSummaries(*moved, *outcomes)) >=
      program.getMeanCycles())
    return false;

  program = std::move(*moved);
  storePlacement(program);
  for (auto [step, outcome] : llvm::zip(program.getPhases(), *outcomes))
    outcome.storeIn(program.getPhaseOp(step));
  return true;
}

namespace {
struct RefinePlacementPass
    : exchange::impl::ExchangeRefinePlacementPassBase<RefinePlacementPass> {
  using Base::Base;

  void runOnOperation() override {
    auto programs =
        getFinalists(getOperation(), FunctionProgram::Stage::Placed);
    if (failed(programs))
      return signalPassFailure();
    bool changed = false;
    for (FunctionProgram &program : *programs)
      for (unsigned round = 0; round < rounds && program.isScheduled() &&
                               refine(program, maxRowBytes);
           ++round)
        changed = true;
    if (!changed)
      markAllAnalysesPreserved();
  }
};
} // namespace
