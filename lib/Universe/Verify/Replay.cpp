//===- Replay.cpp - Makes the records of any sweeps again -----------------===//

#include "Dataset/Checkpoint.h"
#include "Dataset/RunWriter.h"
#include "Observe/Observers.h"
#include "Observe/Record.h"
#include "Run/Budget.h"
#include "tile/Support/Progress.h"
#include "tile/Universe/Universe.h"

using namespace tile;
using namespace tile::universe;

static llvm::Error writeRecords(Engine &engine, const History &start,
                                SweepRange range, RunWriter &writer,
                                llvm::raw_ostream &stream) {
  const Sizes &sizes = engine.geometry.sizes;
  Pcg64 generator = start.generator;
  ProgressBar progress("replay", (range.end - start.sweep) * sizes.seams,
                       "attempts", stream);
  for (int64_t sweep = start.sweep; sweep < range.end; ++sweep) {
    std::optional<Record> record;
    if (sweep >= range.begin)
      record.emplace(sizes, sweep, generator);
    llvm::Error error = engine.runSweep(generator, {sweep, record.has_value()},
                                        [&](const Window &window) {
                                          progress.advance(window.size);
                                          if (record)
                                            record->absorb(window);
                                          return llvm::Error::success();
                                        });
    if (!error && record)
      error = record->write(writer);
    if (error)
      return error;
  }
  return writer.finish(/*hasManifest=*/false);
}

static llvm::Error replayOnRoot(StringRef directory, StringRef text,
                                StringRef out, llvm::raw_ostream &progress) {
  std::optional<SweepRange> range = SweepRange::parse(text);
  if (!range || range->begin == range->end)
    return makeError("--sweeps must be A:B with 0 <= A < B, not '{0}'", text);
  llvm::Expected<RunDirectory> run = RunDirectory::open(directory);
  if (!run)
    return run.takeError();
  llvm::Expected<RunPlan> plan = run->readPlan();
  if (!plan)
    return plan.takeError();
  if (range->end > plan->getEndSweep())
    return makeError("--sweeps {0} goes past the run's {1} sweeps", text,
                     plan->getEndSweep());
  if (llvm::Error error = checkIsUnused(out))
    return error;
  if (llvm::Error error = checkIsOutside(*run, out))
    return error;

  const Config &config = plan->config;
  llvm::Expected<CompiledLaw> law =
      CompiledLaw::compile(plan->law, config, {.records = true});
  if (!law)
    return law.takeError();
  Budget budget = Budget::forEngines(config, *law, 1);
  budget.addRecords(config.getSizes(), range->end - range->begin);
  if (llvm::Error error = budget.check(out))
    return error;

  Geometry geometry(config.level);
  llvm::Expected<Engine> engine = Engine::create(*law, geometry, config.twists);
  if (!engine)
    return engine.takeError();
  llvm::Expected<History> start = rewindTo(*run, *plan, range->begin, *engine);
  if (!start)
    return start.takeError();
  if (llvm::Error error = Observers(config, geometry).watch(*engine))
    return error;
  auto writer = RunWriter::open(out, /*isNew=*/true);
  if (!writer)
    return writer.takeError();
  return writeRecords(*engine, *start, *range, **writer, progress);
}

llvm::Error universe::replay(StringRef directory, StringRef range,
                             StringRef out, llvm::raw_ostream &progress) {
  return lead([&] { return replayOnRoot(directory, range, out, progress); });
}
