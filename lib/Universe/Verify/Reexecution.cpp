//===- Reexecution.cpp - Executes a stored run again ----------------------===//
//
// The code that writes a run is the code that checks it, with a Comparison in
// place of the RunWriter. No file or array can thus be left out.
//
//===----------------------------------------------------------------------===//

#include "Reexecution.h"

#include "CutCheck.h"
#include "Dataset/Dataset.h"
#include "Leniency.h"
#include "Run/Budget.h"

#include "llvm/ADT/ScopeExit.h"

#include <set>

using namespace tile;
using namespace tile::universe;

/// Attempts wait for their cut for about this many sweeps.
/// A short run has only shallow cuts, for which few attempts wait.
constexpr double waitingSweeps = 6, leastDepthPerSweep = 10;

static std::set<int64_t> getSweeps(ArrayRef<Json> entries) {
  auto sweeps = llvm::map_range(entries, Contents::getSweep);
  return {sweeps.begin(), sweeps.end()};
}

/// Returns `plan`, made to record the sweeps that the stored run did.
static RunPlan followRecords(RunPlan plan, const Listing &listing) {
  std::vector<SweepRange> ranges;
  for (int64_t sweep : getSweeps(listing.contents.records)) {
    if (sweep >= listing.optionsSince)
      break;
    if (ranges.empty() || ranges.back().end != sweep)
      ranges.push_back({sweep, sweep});
    ++ranges.back().end;
  }
  for (auto [begin, end] : plan.config.recordRanges)
    if (end > listing.optionsSince)
      ranges.push_back({std::max(begin, listing.optionsSince), end});
  plan.config.recordRanges = std::move(ranges);
  return plan;
}

/// Runs and saves up to sweep `end`, and calls `afterSweep` after each.
static llvm::Error runSweeps(Simulation &simulation, const Listing &listing,
                             int64_t end, Comparison &files,
                             llvm::raw_ostream &stream,
                             function_ref<llvm::Error()> afterSweep) {
  simulation.checkpoints.imitate(files.getDirectory());
  if (llvm::Error error = simulation.prepare())
    return error;
  const Sizes &sizes = simulation.geometry.sizes;
  std::set<int64_t> listed = getSweeps(listing.contents.checkpoints);
  ProgressBar progress("verify", end * sizes.seams, "attempts", stream);
  for (int64_t sweep = 0;; ++sweep) {
    bool isDue = sweep > listing.optionsSince
                     ? simulation.plan.isCheckpointDue(sweep)
                     : listed.contains(sweep);
    if (isDue || sweep == end)
      if (llvm::Error error = simulation.save(files, /*isInterruption=*/false))
        return error;
    if (sweep == end)
      return llvm::Error::success();
    if (llvm::Error error = simulation.runSweep(files, progress))
      return error;
    if (llvm::Error error = afterSweep())
      return error;
  }
}

static llvm::Error checkMemory(const RunPlan &plan, const CompiledLaw &law,
                               int64_t cuts, StringRef path) {
  const Config &config = plan.config;
  Budget budget = Budget::forRun(plan, law, 0);
  budget.memory += Budget::forEngines(config, law, 2).memory -
                   Budget::forEngines(config, law, 1).memory;
  double deepest = cuts > 0 ? CutDepths(config)[cuts - 1] : 0;
  budget.memory += sizeof(uint32_t) * config.getSizes().seams *
                   std::min(waitingSweeps, deepest / leastDepthPerSweep);
  budget.disk = budget.files = 0;
  return budget.check(path);
}

llvm::Error universe::reexecute(const RunPlan &stored, const Listing &listing,
                                Comparison &files,
                                llvm::raw_ostream &progress) {
  RunPlan plan = followRecords(stored, listing);
  const Config &config = plan.config;
  LawOutputs outputs = Simulation::getOutputs(config);
  outputs.records = true;
  llvm::Expected<CompiledLaw> law =
      CompiledLaw::compile(plan.law, config, outputs);
  if (!law)
    return law.takeError();
  if (llvm::Error error =
          checkMemory(plan, *law, std::ssize(listing.contents.cuts),
                      files.getDirectory().getPath()))
    return error;
  Geometry geometry(config.level);
  llvm::Expected<Engine> whole = Engine::create(*law, geometry, config.twists);
  if (!whole)
    return whole.takeError();
  llvm::Expected<Engine> inCut = Engine::create(*law, geometry, config.twists);
  if (!inCut)
    return inCut.takeError();

  Simulation simulation(plan, *whole);
  // Files that are still being compared read the simulation.
  llvm::scope_exit wait([&] { llvm::consumeError(files.wait()); });
  CutCheck cuts(simulation, listing.contents.cuts, *inCut, files);
  if (llvm::Error error = cuts.prepare())
    return error;
  simulation.onRecorded = [&](const Window &window) { cuts.absorb(window); };
  if (llvm::Error error =
          runSweeps(simulation, listing, plan.getEndSweep(), files, progress,
                    [&] { return cuts.checkClosed(); }))
    return error;
  cuts.finish();
  checkConservation(kEndFile, *whole, simulation, files);
  return writeDataset(simulation, files, /*resumedFrom=*/"");
}

llvm::Error universe::checkOptions(const RunDirectory &run,
                                   const RunPlan &given,
                                   const Contents &contents,
                                   llvm::raw_ostream &progress) {
  std::set<int64_t> saved = getSweeps(contents.checkpoints);
  Listing listing{contents, saved.empty() ? 0 : *saved.rbegin()};
  RunPlan plan = followRecords(given, listing);
  const Config &config = plan.config;
  llvm::Expected<CompiledLaw> law =
      CompiledLaw::compile(plan.law, config, Simulation::getOutputs(config));
  if (!law)
    return law.takeError();
  Geometry geometry(config.level);
  llvm::Expected<Engine> engine = Engine::create(*law, geometry, config.twists);
  if (!engine)
    return engine.takeError();

  Simulation simulation(plan, *engine);
  Comparison files(run);
  setLeniency(files, {.originalBegan = true}, config);
  files.stopsAtFailure = true;
  return addContext(
      runSweeps(simulation, listing, listing.optionsSince, files, progress,
                [] { return llvm::Error::success(); }),
      "these flags do not give the history in " + run.getPath() +
          "; check them all, --cost, --kappa and --no-register too");
}
