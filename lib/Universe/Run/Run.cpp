//===- Run.cpp - Runs a universe from start to end ------------------------===//

#include "Run.h"

#include "Budget.h"
#include "Dataset/Dataset.h"
#include "Verify/Reexecution.h"
#include "tile/Support/OutputGroup.h"

#include "llvm/ADT/ScopeExit.h"

using namespace tile;
using namespace tile::universe;

/// Runs and saves until the plan's end, or until the caller asks to stop.
static llvm::Error runSweeps(Simulation &simulation, const RunRequest &request,
                             std::optional<Checkpoint> latest,
                             RunWriter &writer) {
  const History &history = simulation.history;
  const Sizes &sizes = simulation.geometry.sizes;
  int64_t end = simulation.plan.getEndSweep();
  ProgressBar progress("run", (end - history.sweep) * sizes.seams, "attempts",
                       *request.progress);

  auto save = [&](bool isInterruption) -> llvm::Error {
    if (llvm::Error error = simulation.save(writer, isInterruption))
      return error;
    if (latest && latest->isInterruption)
      removeCheckpoint(*latest, writer);
    latest = Checkpoint{history.sweep, isInterruption};
    return writer.getError();
  };
  while (true) {
    int64_t sweep = history.sweep;
    if (simulation.plan.isCheckpointDue(sweep) && !simulation.isSaved())
      if (llvm::Error error = save(/*isInterruption=*/false))
        return error;
    if (sweep == end)
      return llvm::Error::success();
    if (request.stop && *request.stop)
      return latest->sweep == sweep ? llvm::Error::success()
                                    : save(/*isInterruption=*/true);
    if (llvm::Error error = simulation.runSweep(writer, progress))
      return error;
  }
}

/// Brings `simulation` to where the run starts. Only then is the output
/// touched.
static llvm::Error begin(Start &start, Simulation &simulation,
                         llvm::raw_ostream &progress) {
  if (llvm::Error error = start.checkFiles())
    return error;
  if (llvm::Error error =
          start.checkpoint
              ? simulation.restore(*start.source, *start.checkpoint)
              : simulation.prepare())
    return error;
  const Contents &contents = simulation.history.contents;
  if (start.isUnrecorded)
    if (llvm::Error error =
            checkOptions(*start.source, start.plan, contents, progress))
      return error;
  if (!start.writer)
    if (llvm::Error error =
            RunWriter::open(start.out, /*isNew=*/true).moveInto(start.writer))
      return error;
  return start.takeOver(contents, *start.writer);
}

static llvm::Error execute(Start &start, const RunRequest &request,
                           Engine &engine, RunResult &result) {
  Simulation simulation(start.plan, engine);
  // Files that are still being written read the simulation.
  llvm::scope_exit release([&] { start.writer.reset(); });
  if (llvm::Error error = begin(start, simulation, *request.progress))
    return error;
  int64_t firstSweep = simulation.history.sweep;
  if (llvm::Error error =
          runSweeps(simulation, request, start.checkpoint, *start.writer))
    return error;
  result.sweeps = simulation.history.sweep;
  result.attempts = (result.sweeps - firstSweep) * engine.geometry.sizes.seams;
  result.attemptSeconds = simulation.attemptTime.count();
  if (!result.isFinished())
    return start.writer->commit();
  if (llvm::Error error = writeDataset(
          simulation, *start.writer,
          start.checkpoint ? start.checkpoint->getStateFile() : ""))
    return error;
  return start.writer->finish();
}

llvm::Expected<RunResult>
universe::runFrom(Start &start, const RunRequest &request, LawCache &laws) {
  const RunPlan &plan = start.plan;
  RunResult result{start.out, plan.getEndSweep(), plan.getEndSweep()};
  if (start.isFinished()) {
    if (start.source->contains(kResumeFolder))
      if (llvm::Error error = start.writer->finish(/*hasManifest=*/false))
        return error;
    return result;
  }
  if (llvm::Error error = start.isInPlace ? checkOutputFolder(start.out)
                                          : checkIsUnused(start.out))
    return error;

  llvm::Expected<CompiledLaw> law =
      laws.compile(plan.law, plan.config, Simulation::getOutputs(plan.config));
  if (!law)
    return law.takeError();
  int64_t firstSweep =
      start.isInPlace && start.checkpoint ? start.checkpoint->sweep : 0;
  if (llvm::Error error =
          Budget::forRun(plan, *law, firstSweep).check(start.out))
    return error;
  Geometry geometry(plan.config.level);
  llvm::Expected<Engine> engine =
      Engine::create(*law, geometry, plan.config.twists);
  if (!engine)
    return engine.takeError();
  if (llvm::Error error = execute(start, request, *engine, result))
    return error;
  return result;
}

llvm::Expected<RunResult> universe::run(const RunRequest &request) {
  RunResult result;
  if (llvm::Error error = lead([&] {
        llvm::Expected<Start> start = Start::find(request);
        LawCache laws;
        return start ? runFrom(*start, request, laws).moveInto(result)
                     : start.takeError();
      }))
    return error;
  return result;
}
