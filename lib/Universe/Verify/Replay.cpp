//===- Replay.cpp - Makes the records of any sweeps again -----------------===//

#include "Budget.h"
#include "Dataset/Checkpoint.h"
#include "Dataset/RunWriter.h"
#include "Engine/Schedule.h"
#include "Observe/Observers.h"
#include "Observe/Record.h"
#include "tile/Support/Progress.h"
#include "tile/Universe/Universe.h"

using namespace tile;
using namespace tile::universe;

static llvm::Error writeRecords(Engine &engine, const History &start,
                                SweepRange range, RunWriter &writer,
                                llvm::raw_ostream &stream) {
  const Sizes &sizes = engine.geometry.sizes;
  Schedule schedule(sizes, {start.sweep, range.end}, start.generator);
  ProgressBar progress("replay", (range.end - start.sweep) * sizes.seams,
                       "attempts", stream);
  while (schedule.getSweep() < range.end) {
    std::optional<Record> record;
    if (schedule.getSweep() >= range.begin)
      record.emplace(sizes, schedule.getSweep(), schedule.getGenerator());
    llvm::Error error = schedule.runSweep([&](const Chunk &chunk) {
      progress.advance(chunk.attempts.size());
      llvm::Error error = engine.run(chunk, record.has_value());
      if (!error && record)
        return record->absorb(chunk, engine.getRows<RecordRow>());
      return error;
    });
    if (!error && record)
      error = record->write(writer);
    if (error)
      return error;
  }
  return writer.finish(/*hasManifest=*/false);
}

llvm::Error universe::replay(StringRef directory, StringRef text, StringRef out,
                             llvm::raw_ostream &progress) {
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
  if (llvm::Error error =
          checkDigests(*run, Checkpoint{start->sweep}.getFiles()))
    return error;
  if (llvm::Error error = Observers(config, geometry).watch(*engine))
    return error;
  auto writer = RunWriter::open(out, /*isNew=*/true);
  if (!writer)
    return writer.takeError();
  return writeRecords(*engine, *start, *range, **writer, progress);
}
