//===- Schedule.cpp - Schedules the best finalists ------------------------===//

#include "Finalists.h"
#include "SharedRows.h"

#include "tile/Dialect/Exchange/Transforms/Passes.h"

namespace tile::exchange {
#define GEN_PASS_DEF_EXCHANGESCHEDULEPASS
#include "tile/Dialect/Exchange/Transforms/Passes.h.inc"
} // namespace tile::exchange

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

using Jobs = SmallVector<const PhaseScheduler::Job *>;

static Jobs requestPhases(PhaseScheduler &scheduler, const Program &program) {
  return llvm::map_to_vector(program.getPhases(), [&](unsigned step) {
    return &scheduler.request(program.resolve(program.steps[step]));
  });
}

static Diagnostic describeExcessRows(const FunctionProgram &program,
                                     SupportNeed need) {
  Diagnostic error(program.function->getLoc(), DiagnosticSeverity::Error);
  error << "the model does not fit in memory: tile " << need.tile << " needs "
        << need.executableEnd - kInterleavedBegin
        << " bytes more than are executable for its code and exchange rows. "
           "Try --max-row-bytes";
  return error;
}

/// Makes the reserve suit the rows, or says why it cannot. If it has to grow,
/// the buffers move. If rows have to be shared, sets each phase's `patches`.
static std::optional<Diagnostic>
adjustReserve(FunctionProgram &program, ArrayRef<PhaseOutcome> outcomes,
              std::vector<AllocationTable> &patches) {
  SupportNeed whole = getSupportNeed(program, outcomes);
  if (whole.isExecutable() && whole.end <= program.supportEnd) {
    program.supportEnd = whole.end;
    return std::nullopt;
  }
  if (whole.isExecutable() && !place(program, whole.end, whole.end))
    return std::nullopt;

  // Sharing may cost cycles for patches, so it is the last resort.
  SharedRows rows(program, outcomes);
  SupportNeed shared = rows.getLeastNeed();
  if (!shared.isExecutable())
    return describeExcessRows(program, shared);
  if (shared.end <= program.supportEnd) {
    patches = rows.getPatches();
    return std::nullopt;
  }
  if (std::optional<Overflow> overflow =
          place(program, shared.end, whole.getUsefulEnd()))
    return describeOverflow(program, *overflow);
  return std::nullopt;
}

/// Takes the results of `jobs`, placing and scheduling again for as long as the
/// rows outgrow their reserve. Says why if that fails.
static std::optional<Diagnostic> finishScheduling(PhaseScheduler &scheduler,
                                                  FunctionProgram &program,
                                                  Jobs jobs) {
  SmallVector<unsigned> phases = program.getPhases();
  while (true) {
    SmallVector<PhaseOutcome> outcomes;
    for (auto [step, job] : llvm::zip(phases, jobs)) {
      if (!job->error.empty()) {
        PhaseOp phase = program.getPhaseOp(step);
        Diagnostic error(phase.getLoc(), DiagnosticSeverity::Error);
        error << "cannot schedule phase " << Attribute(phase.getNameAttr())
              << ": " << job->error;
        return error;
      }
      outcomes.push_back(job->outcome);
    }

    uint32_t reserved = program.supportEnd;
    std::vector<AllocationTable> patches;
    if (std::optional<Diagnostic> error =
            adjustReserve(program, outcomes, patches))
      return error;
    if (program.supportEnd <= reserved) {
      storePlacement(program);
      for (auto [step, outcome] : llvm::zip(phases, outcomes))
        outcome.storeIn(program.getPhaseOp(step));
      for (auto [step, table] : llvm::zip(phases, patches))
        program.getPhaseOp(step).setPatches(std::move(table));
      return std::nullopt;
    }
    jobs = requestPhases(scheduler, program);
    scheduler.run();
  }
}

/// Takes the first function off `programs`, with its challengers.
static MutableArrayRef<FunctionProgram>
takePlan(MutableArrayRef<FunctionProgram> &programs) {
  func::FuncOp first = programs.front().function;
  auto challengers =
      programs.drop_front().take_while([&](const FunctionProgram &next) {
        return !hasMapping(first) && hasMapping(next.function) &&
               getPlan(next.function) == getPlan(first);
      });
  MutableArrayRef<FunctionProgram> plan =
      programs.take_front(1 + challengers.size());
  programs = programs.drop_front(plan.size());
  return plan;
}

namespace {
struct SchedulePass : exchange::impl::ExchangeSchedulePassBase<SchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    auto programs =
        getFinalists(getOperation(), FunctionProgram::Stage::Placed);
    if (failed(programs))
      return signalPassFailure();

    PhaseScheduler scheduler(&getContext(), programs->front(), maxRowBytes);
    SmallVector<std::pair<FunctionProgram *, Diagnostic>, 0> unfit;
    MutableArrayRef<FunctionProgram> waiting = *programs;
    unsigned scheduled = 0;
    while (!waiting.empty() && scheduled < std::max<unsigned>(finalists, 1)) {
      MutableArrayRef<FunctionProgram> plan = takePlan(waiting);
      auto jobs = llvm::map_to_vector(plan, [&](const Program &program) {
        return requestPhases(scheduler, program);
      });
      scheduler.run();
      size_t before = unfit.size();
      for (auto [program, itsJobs] : llvm::zip(plan, jobs))
        if (auto error = finishScheduling(scheduler, program, itsJobs))
          unfit.emplace_back(&program, std::move(*error));
      scheduled += unfit.size() - before < plan.size();
    }

    if (scheduled == 0) {
      getContext().getDiagEngine().emit(std::move(unfit.front().second));
      return signalPassFailure();
    }
    for (FunctionProgram *program : llvm::make_first_range(unfit))
      dropUnfitFinalist(*program);
  }
};
} // namespace
