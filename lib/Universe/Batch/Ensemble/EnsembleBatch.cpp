//===- EnsembleBatch.cpp - The runs of an ensemble, as a batch ------------===//

#include "Batch/Batch.h"
#include "Run/Run.h"
#include "Run/Simulation.h"
#include "Run/StartingState.h"
#include "Table.h"
#include "Verify/Comparison.h"

#include "llvm/Support/Path.h"

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::ensemble;

/// A run of statistics alone has a folder, and a file with about 40 arrays.
constexpr double diskBytesPerRun = 16384, diskBytesPerSweep = 100;

/// The manifest lists the tapes and all other files of each run that is kept.
constexpr int64_t maxFiles = 1'000'000, fixedFilesPerRun = 45;

namespace {

class EnsembleBatch : public Batch {
public:
  EnsembleBatch(Grid grid, Inputs &inputs)
      : grid(std::move(grid)), inputs(inputs) {}

  /// Checks the options and the law of each point.
  llvm::Error readPoints();

  Json describe() const override;
  void allowChanges(Json &stored) const override;

  int64_t size() const override {
    return grid.getNumPoints() * grid.getNumSeeds();
  }
  std::string getName(int64_t run) const override {
    return Grid::getFolder(getPoint(run), getSeed(run));
  }
  int64_t countAttempts(int64_t run) const override {
    const Config &config = points[getPoint(run)].config;
    return config.sweeps * config.getSizes().seams;
  }
  // A run that is kept whole has a manifest of its own.
  std::vector<std::string> getFiles(int64_t run) const override {
    if (grid.keepsRuns)
      return {};
    return {getFile(run, kStatisticsFile)};
  }

  llvm::Expected<Needs> estimate() override;
  llvm::Expected<bool> execute(const Job &job) override {
    return grid.keepsRuns ? runWhole(job) : runBare(job);
  }
  llvm::Error check(const Job &job, Comparison &files) override;
  llvm::Error summarise(FileSink &files) const override;
  void setLeniency(Comparison &files, const Json &) const override {
    files.isExempt = [](StringRef, StringRef key) {
      return key == "seconds" || key == "config.cut_depth_rule";
    };
  }

private:
  struct Point {
    /// That of its first seed, without the arrays that it starts from.
    Config config;
    const Law *law;
  };

  int64_t getPoint(int64_t run) const { return run / grid.getNumSeeds(); }
  int64_t getSeed(int64_t run) const {
    return grid.firstSeed + run % grid.getNumSeeds();
  }
  std::string getFile(int64_t run, StringRef name) const {
    return getName(run) + "/" + name.str();
  }

  llvm::Expected<Config> makeConfig(int64_t point, int64_t seed) const;
  llvm::Expected<RunPlan> makePlan(int64_t run) const;
  llvm::Expected<const Law *> readLaw(StringRef path, bool twists);
  llvm::Error readPoint(int64_t point);
  const Geometry &getGeometry(int level);

  llvm::Expected<bool> runBare(const Job &job);
  llvm::Expected<bool> runWhole(const Job &job);

  Grid grid;
  Inputs &inputs;
  std::vector<Point> points;
  /// By path, and by whether the loop is closed.
  std::map<std::pair<std::string, bool>, Law> laws;
  LawCache compiledLaws;
  std::mutex meshing;
  std::map<int, Geometry> geometries;
};

} // namespace

//===----------------------------------------------------------------------===//
// Options
//===----------------------------------------------------------------------===//

llvm::Expected<Config> EnsembleBatch::makeConfig(int64_t point,
                                                 int64_t seed) const {
  llvm::Expected<Config> config = Config::parse(grid.getOptions(point, seed));
  if (!config)
    return config;
  auto read = [&](StringRef path)
      -> llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> {
    llvm::Expected<llvm::MemoryBufferRef> file = inputs.get(path);
    if (!file)
      return file.takeError();
    return llvm::MemoryBuffer::getMemBuffer(*file);
  };
  if (llvm::Error error = readStartingState(*config, read))
    return error;
  return config;
}

llvm::Expected<RunPlan> EnsembleBatch::makePlan(int64_t run) const {
  llvm::Expected<Config> config = makeConfig(getPoint(run), getSeed(run));
  if (!config)
    return config.takeError();
  return RunPlan{std::move(*config), *points[getPoint(run)].law};
}

llvm::Expected<const Law *> EnsembleBatch::readLaw(StringRef path,
                                                   bool twists) {
  auto parse = [&]() -> llvm::Expected<Law> {
    if (path.empty())
      return Law::parseStored(
          inputs.keepShipped(twists ? "closed-loop.mlir" : "exact.mlir",
                             Law::getShippedText(twists)),
          twists, /*isEdited=*/false);
    llvm::Expected<llvm::MemoryBufferRef> file = inputs.get(path);
    return file ? Law::parse(path, file->getBuffer(), twists)
                : file.takeError();
  };
  std::pair key(path.str(), twists);
  if (!laws.contains(key)) {
    llvm::Expected<Law> law = parse();
    if (!law)
      return law.takeError();
    laws.emplace(key, std::move(*law));
  }
  return &laws.at(key);
}

llvm::Error EnsembleBatch::readPoint(int64_t point) {
  llvm::Expected<Config> config = makeConfig(point, grid.firstSeed);
  if (!config)
    return config.takeError();
  llvm::Expected<const Law *> law = readLaw(grid.getLaw(point), config->twists);
  if (!law)
    return law.takeError();
  config->givenLoads = config->givenOffsets = nullptr;
  points.push_back({std::move(*config), *law});
  return llvm::Error::success();
}

llvm::Error EnsembleBatch::readPoints() {
  int64_t rows = 0;
  for (int64_t point : llvm::seq(grid.getNumPoints())) {
    if (llvm::Error error = readPoint(point))
      return grid.axes.empty()
                 ? std::move(error)
                 : addContext(std::move(error),
                              llvm::formatv("at {0}", grid.getValues(point)));
    rows += llvm::divideCeil(points.back().config.sweeps, grid.tableEvery);
  }
  if (rows > kMaxRows)
    return makeError("the table may have {0} rows, and would have {1}; raise "
                     "--table-every",
                     kMaxRows, rows);
  return llvm::Error::success();
}

Json EnsembleBatch::describe() const {
  Json::array_t values;
  for (int64_t point : llvm::seq(grid.getNumPoints()))
    values.push_back(grid.getValues(point));
  return {{"config", grid.toJson()}, {"points", std::move(values)}};
}

void EnsembleBatch::allowChanges(Json &stored) const {
  stored.erase("table_every");
  auto seeds =
      SweepRange::parse(getText(getOptional(stored, "seeds")).value_or(""));
  if (seeds && grid.firstSeed <= seeds->begin && seeds->end <= grid.endSeed)
    stored.erase("seeds");
}

llvm::Expected<Batch::Needs> EnsembleBatch::estimate() {
  Needs needs;
  double files = 0;
  // The size of a state hardly depends on the other options.
  std::map<std::pair<const Law *, int64_t>, CompiledLaw> samples;
  for (const auto &[config, law] : points) {
    auto [sample, isNew] = samples.try_emplace({law, config.level});
    if (isNew)
      if (llvm::Error error =
              compiledLaws.compile(*law, config, Simulation::getOutputs(config))
                  .moveInto(sample->second))
        return error;
    for (StringRef tally : sample->second.interface.tallies)
      if (llvm::Error error = checkTally(tally))
        return error;
    Budget one = Budget::forRun({config, *law}, sample->second, 0);
    double fixed = Budget::forEngines(config, sample->second, 0).memory;
    needs.shared.memory = std::max(needs.shared.memory, fixed);
    needs.memoryPerRun = std::max(needs.memoryPerRun, one.memory - fixed);
    if (grid.keepsRuns)
      files += grid.getNumSeeds() * (one.files + fixedFilesPerRun);
    else
      one.disk = diskBytesPerRun + diskBytesPerSweep * config.sweeps;
    needs.shared.disk += grid.getNumSeeds() * one.disk;
  }
  if (files > maxFiles)
    return makeError("an ensemble may have {0} files, and with --keep-runs "
                     "this has about {1:f0}",
                     maxFiles, files);
  return needs;
}

//===----------------------------------------------------------------------===//
// Runs
//===----------------------------------------------------------------------===//

const Geometry &EnsembleBatch::getGeometry(int level) {
  std::lock_guard guard(meshing);
  return geometries.try_emplace(level, level).first->second;
}

llvm::Expected<bool> EnsembleBatch::runBare(const Job &job) {
  llvm::Expected<RunPlan> plan = makePlan(job.run);
  if (!plan)
    return plan.takeError();
  const Config &config = plan->config;
  llvm::Expected<CompiledLaw> law =
      compiledLaws.compile(plan->law, config, Simulation::getOutputs(config));
  if (!law)
    return law.takeError();
  llvm::Expected<Engine> engine =
      Engine::create(*law, getGeometry(config.level), config.twists);
  if (!engine)
    return engine.takeError();

  Simulation simulation(*plan, *engine);
  if (llvm::Error error = simulation.prepare())
    return error;
  ProgressBar unseen("", 0, "", llvm::nulls());
  while (simulation.history.sweep < config.sweeps) {
    if (job.isStopped())
      return false;
    if (llvm::Error error = simulation.runSweep(job.files, unseen))
      return error;
    job.advance(engine->geometry.sizes.seams);
  }
  NpzWriter statistics;
  simulation.statistics.addTo(statistics, "");
  job.files.writeArrays(getFile(job.run, kStatisticsFile), statistics);
  return true;
}

/// The ensemble's manifest takes a finished run's files as they are.
static llvm::Error checkIsIntact(const RunDirectory &run) {
  llvm::Expected<Digests> digests = readManifest(run);
  if (!digests)
    return digests.takeError();
  std::vector<Damage> damage = findDamage(
      run, *digests, llvm::to_vector(llvm::make_first_range(*digests)));
  if (damage.empty())
    return llvm::Error::success();
  return makeError("{0}; remove this run's folder, and resume again",
                   damage.front().message);
}

llvm::Expected<bool> EnsembleBatch::runWhole(const Job &job) {
  const RunDirectory &directory = job.files.getDirectory();
  std::string path = directory.getPath(getName(job.run));
  for (StringRef folder = path; folder != directory.getPath();
       folder = llvm::sys::path::parent_path(folder))
    if (llvm::Error error = checkFolder(folder))
      return error;
  llvm::Expected<RunPlan> plan = makePlan(job.run);
  if (!plan)
    return plan.takeError();
  RunRequest request{.resume = path, .stop = job.stop};
  bool hasBegun = directory.contains(getFile(job.run, kPlanFile)) ||
                  directory.contains(getFile(job.run, kRunFile));
  llvm::Expected<Start> start =
      hasBegun ? Start::find(request) : Start{*plan, path};
  if (!start)
    return start.takeError();
  if (start->plan.toJson() != plan->toJson())
    return makeError("this is no longer the ensemble's run; move its folder "
                     "away, and resume again");
  if (start->isFinished())
    if (llvm::Error error = checkIsIntact(*start->source))
      return error;
  llvm::Expected<RunResult> result = runFrom(*start, request, compiledLaws);
  if (!result)
    return result.takeError();
  return result->isFinished();
}

llvm::Error EnsembleBatch::check(const Job &job, Comparison &files) {
  if (!grid.keepsRuns)
    return runBare(job).takeError();
  llvm::Expected<RunPlan> plan = makePlan(job.run);
  if (!plan)
    return plan.takeError();
  const RunDirectory &directory = files.getDirectory();
  std::string runFile = getFile(job.run, kRunFile);
  llvm::Expected<Json> stored = directory.readJson(runFile);
  if (!stored)
    return stored.takeError();
  files.compareSome(runFile, "", *stored,
                    {{"config", plan->config.toJson(plan->law.isEdited())},
                     {"law", {{"sha256", getDigest(plan->law.getText())}}}});
  llvm::Expected<Verdict> verdict = verify(directory.getPath(getName(job.run)));
  if (!verdict)
    return verdict.takeError();
  for (const std::string &failure : verdict->failures)
    files.noteFailure(makeError("{0}", failure));
  return llvm::Error::success();
}

llvm::Error EnsembleBatch::summarise(FileSink &files) const {
  llvm::Expected<std::string> table = makeTable(grid, files.getDirectory());
  if (!table)
    return table.takeError();
  files.writeText(kTableFile, *table);
  return files.getError();
}

static llvm::Expected<std::unique_ptr<Batch>>
createEnsemble(const Json &options, Inputs &inputs) {
  llvm::Expected<Grid> grid = Grid::parse(options);
  if (!grid)
    return grid.takeError();
  auto batch = std::make_unique<EnsembleBatch>(std::move(*grid), inputs);
  if (llvm::Error error = batch->readPoints())
    return error;
  return batch;
}

const BatchKind universe::kEnsembleKind = {"ensemble",
                                           "ensemble",
                                           kEnsembleFile,
                                           "tilestack.universe.ensemble.v1",
                                           "runs/point_[0-9]+/seed_[0-9]+",
                                           createEnsemble};

llvm::Expected<BatchResult> universe::runEnsemble(const RunRequest &request) {
  return runBatch(kEnsembleKind, request);
}
