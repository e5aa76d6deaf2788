//===- Simulation.cpp - A run in progress ---------------------------------===//

#include "Simulation.h"

#include "Engine/CutSums.h"
#include "Observe/Record.h"
#include "Ranks/Threads.h"

#include <charconv>

using namespace tile;
using namespace tile::universe;

LawOutputs Simulation::getOutputs(const Config &config) {
  return {.cuts = config.cutStep > 0,
          .twists = config.track,
          .internalTwists = config.trackIntra,
          .releases = !config.twists,
          .tapes = config.hasObservers,
          .records = !config.recordRanges.empty(),
          .series = config.seriesEvery > 0};
}

static ByteCounts count(ArrayRef<int8_t> values) {
  ByteCounts counts;
  std::mutex mutex;
  forEachBlock(values.size(), /*blockSize=*/1 << 20,
               [&](int64_t first, int64_t size) {
                 ByteCounts part;
                 part.add(values.slice(first, size));
                 std::lock_guard guard(mutex);
                 counts.add(part);
               });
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

void Simulation::findBalance(const Window &window) {
  int64_t squares = history.squares;
  history.squares -= 2 * window.drop;
  if (history.balancedAt >= 0 ||
      squares - 2 * window.positiveDrop > band.leastSquares)
    return;
  for (const ReleaseRow &row : window.listReleases()) {
    squares -= int64_t{2} * row.drop;
    if (squares == band.leastSquares) {
      history.balancedAt =
          window.sweep * geometry.sizes.seams + row.position + 1;
      return;
    }
  }
}

llvm::Error Simulation::absorb(const Window &window) {
  findBalance(window);
  observers.absorb(window);
  if (onRecorded)
    onRecorded(window);
  return tracker.absorb(window);
}

llvm::Error Simulation::runSweep(FileSink &writer, ProgressBar &progress) {
  int64_t sweep = history.sweep, depthBefore = census.depth.greatest;
  Tracker::Totals totalsBefore = tracker.getTotals();
  if (llvm::Error error =
          cuts.beginSweep(sweep, census.depth, history.maxGrowth))
    return error;
  std::optional<Record> record;
  if (config.isRecorded(sweep))
    record.emplace(geometry.sizes, sweep, history.generator);

  auto start = std::chrono::steady_clock::now();
  Orders orders{sweep, record || onRecorded, tracker.tracksInternalFaces()};
  if (llvm::Error error =
          engine.runSweep(history.generator, orders, [&](const Window &window) {
            progress.advance(window.size);
            if (record)
              record->absorb(window);
            return absorb(window);
          }))
    return error;
  attemptTime += std::chrono::steady_clock::now() - start;
  if (llvm::Error error = cuts.endSweep(sweep))
    return error;

  int64_t loadBefore = census.loads.getSum();
  census = Census::take(engine);
  if (census.loads.getSum() != loadBefore)
    return makeError("the law failed in sweep {0}: {1}: a load has overflowed "
                     "its 8 bits, so that their sum went from {2} to {3}",
                     sweep, engine.law.loadWrite, loadBefore,
                     census.loads.getSum());
  history.sweep = sweep + 1;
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

CutFile Simulation::makeCutFile(int64_t depth, const Slice &slice) {
  observers.addCut(slice);
  CutFile file(config, geometry, depth);
  file.addDefects(tracker);
  file.addSlice(slice, band, observers.getCarriers());
  return file;
}

void Simulation::closeCuts(FileSink &writer) {
  while (auto cut = cuts.findComplete(census.depth.least)) {
    int64_t depth = cuts.depths[cut->index];
    CutFile file = makeCutFile(depth, cut->slice);
    cuts.closeOldest();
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
  const Json::array_t &saved = history.contents.checkpoints;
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
                           cuts.getNextIndex(), state, std::move(tables));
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
  for (int64_t next = start->sweep; next < sweep; ++next) {
    if (next == snapshot)
      series.resetCounts();
    if (llvm::Error error = engine.runSweep(start->generator, {next}))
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
  observers.restore(tables, history.observerTicks, closed, initialLoads);
  if (hasSeries && checkpoint.isInterruption)
    series.restore(tables);
  if (tables.hasFailed())
    return tables.getError();
  earlierSeconds = statistics.getSeconds();
  return observers.watch(engine);
}
