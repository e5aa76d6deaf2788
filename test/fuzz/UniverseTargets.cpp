//===- UniverseTargets.cpp - The targets for what tile-universe reads -----===//

#include "EditedRun.h"
#include "Fuzz.h"

#include "Batch/Ensemble/Grid.h"
#include "Batch/Inputs.h"
#include "Dataset/Dataset.h"
#include "Dataset/Integrity.h"
#include "Dipoles/Matrix.h"
#include "tile/Universe/Json.h"
#include "tile/Universe/Universe.h"
#include "tile/Viewer/Viewer.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace tile;
using namespace tile::fuzz;
using namespace tile::universe;
using llvm::Error;
using llvm::Expected;

/// The attempts of 40 sweeps at level 0.
constexpr int64_t kMostAttempts = 40 * 630;

static int64_t countAttempts(const Config &config, int64_t firstSweep = 0) {
  return (firstSweep + config.sweeps) * config.getSizes().seams;
}

namespace {
/// Fetches every element of every array, but compresses and stores nothing.
class Drain : public FileSink {
public:
  explicit Drain(const RunDirectory &directory) : FileSink(directory) {}

  void writeNpy(StringRef, const NpyHeader &header,
                const NpzWriter::Producer &producer) override {
    std::vector<char> bytes(header.getNumBytes());
    if (!bytes.empty())
      producer(0, bytes);
  }
  void writeArrays(StringRef name, const NpzWriter &arrays) override {
    for (const NpzWriter::Member &member : arrays.getMembers())
      writeNpy(name, member.header, member.producer);
  }
  void writeText(StringRef, StringRef) override {}
  void writeUnlessPresent(StringRef, StringRef) override {}
  void seal(StringRef, std::string) override {}
  void noteFailure(Error error) override { consumeError(std::move(error)); }
  Error getError() override { return Error::success(); }
};
} // namespace

/// Picks one input in `count` for a step that takes far longer than reading.
static bool isSampled(StringRef input, uint64_t count) {
  return llvm::xxh3_64bits(input) % count == 0;
}

/// Starts afresh or from a checkpoint of `run`, perhaps runs a sweep, and makes
/// the next checkpoint.
static Error simulate(const RunPlan &plan, const RunDirectory &run,
                      std::optional<Checkpoint> checkpoint, bool runsSweep) {
  static const Geometry geometry(/*level=*/0);
  const Config &config = plan.config;
  Expected<CompiledLaw> law =
      CompiledLaw::compile(plan.law, config, Simulation::getOutputs(config));
  if (!law)
    return law.takeError();
  Engine engine = cantFail(Engine::create(*law, geometry, config.twists));
  Simulation simulation(plan, engine);
  if (Error error = checkpoint ? simulation.restore(run, *checkpoint)
                               : simulation.prepare())
    return error;
  Drain files(run);
  ProgressBar unseen("", 0, "", llvm::nulls());
  if (runsSweep)
    if (Error error = simulation.runSweep(files, unseen))
      return error;
  return simulation.save(files, /*isInterruption=*/!runsSweep);
}

//===----------------------------------------------------------------------===//
// Laws and options
//===----------------------------------------------------------------------===//

Error fuzz::fuzzLaw(StringRef input) {
  auto [use, text] = input.split('\n');
  bool twists = use == "closed-loop";
  Expected<Law> law = use == "dipoles" ? Law::parseForDipoles("law", text)
                                       : Law::parseStored(text, twists, true);
  if (!law || !isSampled(text, 16))
    return law.takeError();
  Config config = cantFail(Config::parse(
      {{"level", 0}, {"twists", twists}, {"records", "all"}, {"sweeps", 1}}));
  if (law->isForDipoles())
    return CompiledLaw::compile(*law, config, {.series = true}).takeError();
  return simulate({config, *law}, cantFail(RunDirectory::open(getScratch(""))),
                  {}, /*runsSweep=*/true);
}

/// Parses `options`, which must then survive being stored.
template <typename Options>
static Expected<Options> parseAndStore(const Json &options) {
  Expected<Options> parsed = Options::parse(options);
  if (parsed)
    require(cantFail(Options::parse(parsed->toJson())).toJson() ==
                parsed->toJson(),
            "storing the options changed them");
  return parsed;
}

/// Checks the options of a command, and counts the attempts that they ask for.
static Expected<int64_t> checkOptions(StringRef command, Json options) {
  constexpr int64_t kMostPoints = 100;

  if (!options.is_object())
    return makeError("the options are no object");
  int64_t attempts = 0;
  if (command == "dipoles") {
    options.erase(kLawKey.str());
    auto matrix = parseAndStore<dipoles::Matrix>(options);
    if (!matrix)
      return matrix.takeError();
    for (const dipoles::Member &member : matrix->members)
      attempts =
          llvm::SaturatingAdd<uint64_t>(attempts, countAttempts(member.config));
    return attempts;
  }
  if (command == "ensemble") {
    auto grid = parseAndStore<ensemble::Grid>(options);
    if (!grid || grid->getNumPoints() > kMostPoints)
      return grid ? skip() : grid.takeError();
    for (int64_t point : llvm::seq(grid->getNumPoints())) {
      auto each = checkOptions("run", grid->getOptions(point, grid->firstSeed));
      if (!each)
        return each;
      attempts += std::min(*each, kMostAttempts + 1) * grid->getNumSeeds();
    }
    return attempts;
  }
  Expected<Config> config = Config::parse(options);
  if (!config)
    return config.takeError();
  Json stored = config->toJson(/*isLawEdited=*/false);
  require(cantFail(Config::parseStored(stored)).toJson(false) == stored,
          "storing the options changed them");
  return countAttempts(*config);
}

Error fuzz::fuzzOptions(StringRef input) {
  auto [command, text] = input.split('\n');
  Expected<Json> options = parseJson(text);
  if (!options)
    return options.takeError();
  return checkOptions(command, *options).takeError();
}

//===----------------------------------------------------------------------===//
// Reading a directory
//===----------------------------------------------------------------------===//

Error fuzz::fuzzCheckpoint(StringRef input) {
  auto run = EditedRun::create(input);
  if (!run)
    return run.takeError();
  static std::map<std::string, std::pair<RunPlan, Checkpoint>> starts;
  std::string name = (*run)->getName().str();
  if (!starts.contains(name)) {
    RunDirectory original = (*run)->getOriginal();
    Expected<RunPlan> plan = original.readPlan();
    if (!plan)
      return plan.takeError();
    plan->config.sweeps += 1;
    starts.try_emplace(name, *plan,
                       cantFail(Checkpoint::list(original)).back());
  }
  const auto &[plan, checkpoint] = starts.at(name);
  return simulate(plan, (*run)->getCopy(), checkpoint, isSampled(input, 4));
}

Error fuzz::fuzzRunDirectory(StringRef input) {
  auto run = EditedRun::create(input);
  if (!run)
    return run.takeError();
  RunDirectory copy = (*run)->getCopy();
  if ((*run)->getFile().ends_with(".sha256"))
    return readRecordedDigests(copy).takeError();
  Error error = view(copy.getPath(), getScratch("page.html"));
  if ((*run)->getFile() != kRunFile)
    return error;
  return joinErrors(std::move(error), copy.readPlan().takeError());
}

//===----------------------------------------------------------------------===//
// Whole commands
//===----------------------------------------------------------------------===//

/// Skips a directory whose options ask for much work. Options that cannot be
/// read are left for the command to refuse.
static Error checkIsSmall(const RunDirectory &run) {
  int64_t attempts = 0;
  StringRef command = run.getCommand();
  if (command == "run") {
    if (auto plan = llvm::expectedToOptional(run.readPlan()))
      attempts = countAttempts(plan->config, plan->firstSweep);
  } else if (auto value = llvm::expectedToOptional(run.readJson(
                 command == "dipoles" ? kMatrixFile : kEnsembleFile))) {
    attempts = llvm::expectedToOptional(
                   checkOptions(command, getOptional(*value, "config")))
                   .value_or(0);
  }
  return attempts > kMostAttempts ? skip() : Error::success();
}

static Expected<std::unique_ptr<EditedRun>> editSmallRun(StringRef input) {
  auto run = EditedRun::create(input);
  if (run)
    if (Error error = checkIsSmall((*run)->getCopy()))
      return error;
  return run;
}

static Error runVerify(const RunDirectory &run) {
  Expected<Verdict> verdict = verify(run.getPath());
  if (!verdict || verdict->failures.empty())
    return verdict.takeError();
  return makeError("{0}", verdict->failures.front());
}

Error fuzz::fuzzVerify(StringRef input) {
  auto run = editSmallRun(input);
  return run ? runVerify((*run)->getCopy()) : run.takeError();
}

Error fuzz::fuzzResume(StringRef input) {
  auto run = editSmallRun(input);
  if (!run)
    return run.takeError();
  RunDirectory copy = (*run)->getCopy();
  (*run)->giveAway();
  RunRequest request{.resume = copy.getPath().str()};
  if (copy.getCommand() == "dipoles")
    return runDipoles(request).takeError();
  if (copy.getCommand() == "ensemble")
    return runEnsemble(request).takeError();

  std::string records = getScratch("records");
  llvm::scope_exit remove(
      [&] { std::ignore = llvm::sys::fs::remove_directories(records); });
  Error replayed = replay(request.resume, "2:3", records);
  request.setOptions({{"sweeps", 1}});
  return joinErrors(std::move(replayed), universe::run(request).takeError());
}
