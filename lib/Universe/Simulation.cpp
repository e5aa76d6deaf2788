//===- Simulation.cpp - A run in progress ---------------------------------===//

#include "Simulation.h"

#include "Observe/Record.h"

#include <charconv>

using namespace tile;
using namespace tile::universe;

LawOutputs Simulation::getOutputs(const Config &config) {
  return {.cuts = config.cutStep > 0,
          .twists = config.track,
          .releases = !config.twists,
          .tapes = config.hasObservers,
          .records = !config.recordRanges.empty(),
          .series = config.seriesEvery > 0};
}

static ByteCounts count(ArrayRef<int8_t> values) {
  ByteCounts counts;
  counts.add(values);
  return counts;
}

Simulation::Simulation(const RunPlan &plan, Engine &engine)
    : plan(plan), config(plan.config), engine(engine),
      geometry(engine.geometry), initialLoads(prepareLoads(config)),
      initialCounts(count(initialLoads)),
      band(initialCounts.getSum(), geometry.sizes.ports),
      statistics(engine.law.interface.tallies), tracker(config, geometry),
      cuts(config, engine), observers(config, geometry), series(config, engine),
      checkpoints(plan) {}

llvm::Error Simulation::prepare() {
  if (llvm::Error error = engine.prepare(config, initialLoads))
    return error;
  tracker.prepare(engine);
  census = Census::take(engine);
  history.generator = Pcg64::fromSeed(config.getSeed());
  history.squares = initialCounts.getSumOfSquares();
  history.balancedAt = history.squares == band.leastSquares ? 0 : -1;
  return observers.watch(engine);
}

double Simulation::getSeconds() const {
  std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - started;
  return earlierSeconds + elapsed.count();
}

//===----------------------------------------------------------------------===//
// Sweeps
//===----------------------------------------------------------------------===//

llvm::Error Simulation::runChunk(const Chunk &chunk, bool recording) {
  if (llvm::Error error = engine.run(chunk, recording))
    return error;
  for (const ReleaseRow &row : engine.getRows<ReleaseRow>()) {
    history.squares -= int64_t{2} * row.drop;
    if (history.squares == band.leastSquares && history.balancedAt < 0)
      history.balancedAt =
          chunk.sweep * geometry.sizes.seams + chunk.start + row.position + 1;
  }
  observers.absorb(chunk, engine.getRows<TapeRow>());
  if (llvm::Error error = tracker.absorb(chunk, engine.getRows<TwistRow>()))
    return error;
  return cuts.absorb(chunk);
}

llvm::Error Simulation::runSweep(Schedule &schedule, FileSink &writer,
                                 ProgressBar &progress) {
  int64_t sweep = history.sweep, depthBefore = census.depth.greatest;
  Tracker::Totals totalsBefore = tracker.getTotals();
  if (llvm::Error error =
          cuts.beginSweep(sweep, census.depth, history.maxGrowth))
    return error;
  std::optional<Record> record;
  if (config.isRecorded(sweep))
    record.emplace(geometry.sizes, sweep, history.generator);

  if (llvm::Error error = schedule.runSweep([&](const Chunk &chunk) {
        auto start = std::chrono::steady_clock::now();
        llvm::Error error = runChunk(chunk, record || onRecorded);
        if (!error && record)
          error = record->absorb(chunk, engine.getRows<RecordRow>());
        if (!error && onRecorded)
          error = onRecorded(chunk, engine.getRows<RecordRow>());
        attemptTime += std::chrono::steady_clock::now() - start;
        progress.advance(chunk.attempts.size());
        return error;
      }))
    return error;

  census = Census::take(engine);
  history.sweep = sweep + 1;
  history.generator = schedule.getGenerator();
  history.squares = census.loads.getSumOfSquares();
  history.maxGrowth =
      std::max(history.maxGrowth, census.depth.greatest - depthBefore);
  if (record) {
    history.contents.addRecord(sweep, geometry.sizes.seams);
    if (llvm::Error error = record->write(writer))
      return error;
  }
  closeCuts(writer);
  if (config.seriesEvery > 0 && history.sweep % config.seriesEvery == 0) {
    series.takeSnapshot(history.sweep);
    if (series.isFull())
      endSeriesBlock(writer);
  }
  appendStatistics(totalsBefore);
  return writer.getError();
}

CutFile Simulation::makeCutFile(int64_t depth, Slice slice,
                                ArrayRef<int32_t> identities) {
  observers.addCut(slice);
  CutFile file(config, geometry, depth);
  file.addDefects(identities, tracker.getCatalogue());
  file.addSlice(std::move(slice), band, observers.getCarriers());
  return file;
}

void Simulation::closeCuts(FileSink &writer) {
  while (auto cut = cuts.closeOldest(census.depth.least)) {
    int64_t depth = cuts.depths[cut->index];
    CutFile file = makeCutFile(depth, std::move(cut->slice),
                               tracker.getIdentitiesAt(depth));
    tracker.forgetBefore(cuts.depths[cut->index + 1]);
    file.entry["file"] = getCutFile(cut->index);
    file.entry["k"] = cut->index;
    file.entry["opened_sweep"] = cut->openedSweep;
    file.entry["closed_sweep"] = history.sweep;
    history.contents.cuts.push_back(std::move(file.entry));
    writer.writeArraysLater(getCutFile(cut->index), std::move(file.arrays));
  }
}

void Simulation::endSeriesBlock(FileSink &writer) {
  if (series.getSweeps().empty())
    return;
  std::string file = getSeriesFile(history.contents.series.size());
  history.contents.addSeriesBlock(series.getSweeps());
  writer.writeArrays(file, series.takeBlock());
}

/// Rounds the exact value, which multiplying by 1000 first would not.
static double roundToThousandths(double value) {
  std::array<char, 32> text;
  char *end = std::to_chars(text.begin(), text.end(), value,
                            std::chars_format::fixed, 3)
                  .ptr;
  std::from_chars(text.begin(), end, value);
  return value;
}

void Simulation::appendStatistics(const Tracker::Totals &before) {
  llvm::StringMap<int64_t> tallies = engine.takeTallies();
  for (StringRef column : kTallyColumns)
    tallies.try_emplace(column, 0);
  for (const auto &[column, sum] : tallies)
    statistics.append(column, sum);
  statistics.append("swaps", geometry.sizes.seams - tallies["descents"] -
                                 tallies["waits"]);
  statistics.append("work_offered",
                    config.kappa * tallies["potential_released"]);

  statistics.append("V", history.squares);
  statistics.append("unsettled_ports", census.loads.countOutside(band));
  auto appendExtremes = [&](const std::string &stem, const Extremes &values) {
    statistics.append(stem + "_min", values.least);
    statistics.append(stem + "_max", values.greatest);
  };
  appendExtremes("ticks", census.ticks);
  appendExtremes("depth", census.depth);
  appendExtremes("depth_native", census.nativeDepth);
  statistics.appendReal("depth_mean",
                        roundToThousandths(census.depth.getMean()));
  statistics.appendReal("depth_native_mean",
                        roundToThousandths(census.nativeDepth.getMean()));
  statistics.append("counts_screen", census.screenClasses.countClasses());
  statistics.append("counts_intra", census.internalClasses.countClasses());

  for (auto [name, total, earlier] :
       llvm::zip_equal(Tracker::kEventNames, tracker.getTotals(), before))
    statistics.append(name, total - earlier);
  statistics.append("identities", tracker.getCatalogue().size());
  statistics.append("open_cuts", cuts.size());
  statistics.appendReal("seconds", getSeconds());
}

//===----------------------------------------------------------------------===//
// Checkpoints
//===----------------------------------------------------------------------===//

bool Simulation::isSaved() const {
  const llvm::json::Array &saved = history.contents.checkpoints;
  return !saved.empty() && Contents::getSweep(saved.back()) == history.sweep;
}

llvm::Error Simulation::save(FileSink &writer, bool isInterruption) {
  NpzWriter state, tables;
  if (!isInterruption) {
    endSeriesBlock(writer);
    history.contents.addCheckpoint(history.sweep);
  } else if (config.seriesEvery > 0) {
    series.save(tables);
  }
  state.addScalar("sweep", history.sweep);
  saveFields(state, engine, plan.law);
  tracker.save(state, cuts.getOpenDepths());
  cuts.save(state);
  if (history.sweep > 0)
    statistics.addTo(tables, "stats_");
  observers.save(tables);
  history.observerTicks.clear();
  for (const Observers::Observer &observer : observers.getAll())
    history.observerTicks.push_back(observer.cutTicks);

  return checkpoints.write(writer, history, isInterruption, cuts.depths,
                           cuts.getNextIndex(), std::move(state),
                           std::move(tables));
}

/// The dataset's checkpoints have no room for the events since the latest
/// snapshot, so those sweeps run again.
llvm::Error Simulation::recountEvents(const RunDirectory &run, int64_t sweep) {
  int64_t snapshot = sweep - sweep % config.seriesEvery;
  if (snapshot == sweep)
    return llvm::Error::success();
  llvm::Expected<History> start = rewindTo(run, plan, snapshot, engine);
  if (!start)
    return start.takeError();
  if (llvm::Error error = observers.watch(engine))
    return error;
  Schedule schedule(geometry.sizes, {start->sweep, sweep}, start->generator);
  while (schedule.getSweep() < sweep) {
    if (schedule.getSweep() == snapshot)
      series.resetCounts();
    if (llvm::Error error = schedule.runSweep([&](const Chunk &chunk) {
          return engine.run(chunk, /*recording=*/false);
        }))
      return error;
  }
  engine.takeTallies();
  return llvm::Error::success();
}

llvm::Error Simulation::checkRestored(StringRef file) const {
  if (census.loads.getSumOfSquares() != history.squares)
    return makeError("{0}: v is not the sum of the squared loads", file);
  if (!plan.law.isEdited() && census.loads.getSum() != band.total)
    return makeError("{0}: the total load is not that of --prep {1}", file,
                     config.prep);
  if (history.observerTicks.size() != observers.getAll().size())
    return makeError("{0}: feat_cut has {1} observers, but this run has {2}; "
                     "check --no-observers",
                     file, history.observerTicks.size(),
                     observers.getAll().size());
  if (!cuts.depths.empty() &&
      (census.depth.least < 0 || history.maxGrowth < 0 ||
       history.maxGrowth > kMaxGrowth ||
       census.depth.greatest > cuts.depths[cuts.getNextIndex()]))
    return makeError("{0}: max_growth or the depths do not match the cuts",
                     file);
  return llvm::Error::success();
}

llvm::Error Simulation::restore(const RunDirectory &run,
                                const Checkpoint &checkpoint) {
  bool hasSeries = config.seriesEvery > 0;
  if (hasSeries && !checkpoint.isInterruption)
    if (llvm::Error error = recountEvents(run, checkpoint.sweep))
      return error;
  if (llvm::Error error =
          restoreFields(run, checkpoint, plan, engine).moveInto(history))
    return error;
  if (llvm::Error error = readLists(run, checkpoint, config, history))
    return error;
  census = Census::take(engine);

  int64_t closed = history.contents.cuts.size();
  ArrayReader state = readCheckpointState(run, checkpoint, history);
  if (llvm::Error error = cuts.restore(state, closed))
    return error;
  tracker.restore(state, cuts.getOpenDepths());
  if (state.hasFailed())
    return state.getError();
  if (llvm::Error error =
          checkRestored(run.getPath(checkpoint.getHistoryFile())))
    return error;

  ArrayReader tables = readCheckpointTables(run, checkpoint, history);
  if (history.sweep > 0)
    statistics.restore(tables, "stats_", history.sweep);
  observers.restore(tables, history.observerTicks, closed);
  if (hasSeries && checkpoint.isInterruption)
    series.restore(tables);
  if (tables.hasFailed())
    return tables.getError();
  earlierSeconds = statistics.getSeconds();
  return observers.watch(engine);
}
