//===- Checkpoint.cpp - The files of a checkpoint -------------------------===//

#include "Checkpoint.h"

#include "Arrays.h"
#include "tile/Universe/Json.h"

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

/// The version of a checkpoint's three files. The original program writes the
/// same layout, without a version.
constexpr llvm::StringLiteral checkpointSchema =
    "tilestack.universe.checkpoint.v1";

std::string Checkpoint::getFile(StringRef stem, StringRef extension) const {
  return llvm::formatv("{0}/{1}_{2:d6}.{3}",
                       isInterruption ? kResumeFolder : "checkpoints", stem,
                       sweep, extension);
}

std::optional<Checkpoint> Checkpoint::parse(StringRef file) {
  Checkpoint checkpoint;
  checkpoint.isInterruption = file.starts_with(kResumeFolder);
  StringRef number = file.rsplit('_').second;
  if (number.consumeInteger(10, checkpoint.sweep) || checkpoint.sweep < 0 ||
      !llvm::is_contained(checkpoint.getFiles(), file))
    return std::nullopt;
  return checkpoint;
}

llvm::Expected<std::vector<Checkpoint>>
Checkpoint::list(const RunDirectory &run) {
  llvm::Expected<std::vector<std::string>> files = run.listFiles();
  if (!files)
    return files.takeError();
  std::vector<Checkpoint> checkpoints;
  for (const std::string &file : *files)
    if (auto found = parse(file); found && found->getHistoryFile() == file)
      checkpoints.push_back(*found);
  llvm::sort(checkpoints, [](const Checkpoint &a, const Checkpoint &b) {
    return std::pair(a.sweep, !a.isInterruption) <
           std::pair(b.sweep, !b.isInterruption);
  });
  return checkpoints;
}

//===----------------------------------------------------------------------===//
// Contents and History
//===----------------------------------------------------------------------===//

void Contents::addTo(json::Object &object, StringRef seriesKey) const {
  object["cuts"] = json::Array(cuts);
  object[seriesKey] = json::Array(series);
  object["records"] = json::Array(records);
  object["checkpoints"] = json::Array(checkpoints);
}

int64_t Contents::getSweep(const json::Value &entry) {
  const json::Object *object = entry.getAsObject();
  return object ? object->getInteger("sweep").value_or(-1) : -1;
}

/// Copies the list at `key`, whose entries' `fileKey` must be as `getFile`
/// says.
static bool
parseList(const json::Object &object, StringRef key, StringRef fileKey,
          function_ref<std::string(size_t, const json::Value &)> getFile,
          json::Array &target, json::Path path) {
  json::Path listPath = path.field(key);
  const json::Array *list = object.getArray(key);
  if (!list) {
    listPath.report("expected a list");
    return false;
  }
  for (auto [i, entry] : llvm::enumerate(*list)) {
    const json::Object *fields = entry.getAsObject();
    if (!fields || fields->getString(fileKey) != getFile(i, entry)) {
      listPath.index(i).field(fileKey).report(
          "expected the name that the format gives this file");
      return false;
    }
  }
  target = *list;
  return true;
}

static std::string nameCut(size_t i, const json::Value &) {
  return getCutFile(i);
}
static std::string nameBlock(size_t i, const json::Value &) {
  return getSeriesFile(i);
}
static std::string nameRecord(size_t, const json::Value &entry) {
  return getRecordFile(Contents::getSweep(entry));
}
static std::string nameGenerator(size_t, const json::Value &entry) {
  return getRecordGeneratorFile(Contents::getSweep(entry));
}
static std::string nameCheckpoint(size_t, const json::Value &entry) {
  return Checkpoint{Contents::getSweep(entry)}.getStateFile();
}

bool Contents::parse(const json::Value &value, StringRef seriesKey,
                     json::Path path) {
  if (!json::ObjectMapper(value, path))
    return false;
  const json::Object &object = *value.getAsObject();
  return parseList(object, "cuts", "file", nameCut, cuts, path) &&
         parseList(object, seriesKey, "file", nameBlock, series, path) &&
         parseList(object, "records", "file", nameRecord, records, path) &&
         parseList(object, "records", "rng", nameGenerator, records, path) &&
         parseList(object, "checkpoints", "file", nameCheckpoint, checkpoints,
                   path);
}

void Contents::addSeriesBlock(ArrayRef<int64_t> sweeps) {
  series.push_back(json::Object{{"file", getSeriesFile(series.size())},
                                {"first_sweep", sweeps.front()},
                                {"last_sweep", sweeps.back()},
                                {"snapshots", std::ssize(sweeps)}});
}

void Contents::addRecord(int64_t sweep, int64_t attempts) {
  records.push_back(json::Object{{"sweep", sweep},
                                 {"file", getRecordFile(sweep)},
                                 {"rng", getRecordGeneratorFile(sweep)},
                                 {"attempts", attempts}});
}

void Contents::addCheckpoint(int64_t sweep) {
  checkpoints.push_back(json::Object{
      {"sweep", sweep}, {"file", Checkpoint{sweep}.getStateFile()}});
}

std::vector<std::string> Contents::getFiles() const {
  std::vector<std::string> files;
  files.reserve(cuts.size() + series.size());
  for (size_t i = 0; i < cuts.size(); ++i)
    files.push_back(getCutFile(i));
  for (size_t i = 0; i < series.size(); ++i)
    files.push_back(getSeriesFile(i));
  for (const json::Value &entry : records)
    llvm::append_values(files, nameRecord(0, entry), nameGenerator(0, entry));
  for (const json::Value &entry : checkpoints)
    llvm::append_range(files, Checkpoint{getSweep(entry)}.getFiles());
  return files;
}

json::Object History::toJson(const CutDepths &depths, int64_t nextCut) const {
  json::Array cutDepths, observers;
  for (size_t cut = 0; cut < contents.cuts.size(); ++cut)
    cutDepths.push_back(depths[cut]);
  for (const std::vector<int32_t> &ticks : observerTicks)
    observers.push_back(json::Object{{"depth", json::Array(cutDepths)},
                                     {"ticks", json::Array(ticks)}});
  json::Object object{{"schema", checkpointSchema},
                      {"sweep", sweep},
                      {"rng", generator},
                      {"next_cut", json::Array{nextCut, depths[nextCut]}},
                      {"max_growth", maxGrowth},
                      {"v", squares},
                      {"balanced_at", balancedAt},
                      {"feat_cut", std::move(observers)}};
  contents.addTo(object, "series_blocks");
  return object;
}

namespace {

struct ObserverCuts {
  std::vector<int32_t> ticks;
};

bool fromJSON(const json::Value &value, ObserverCuts &cuts, json::Path path) {
  json::ObjectMapper mapper(value, path);
  return mapper && mapper.map("ticks", cuts.ticks);
}

} // namespace

bool universe::fromJSON(const json::Value &value, History &history,
                        json::Path path) {
  json::ObjectMapper mapper(value, path);
  std::vector<ObserverCuts> observers;
  std::string schema = checkpointSchema.str();
  if (!mapper || !mapper.mapOptional("schema", schema))
    return false;
  if (schema != checkpointSchema) {
    path.field("schema").report("expected a version that this release reads");
    return false;
  }
  if (!mapper.map("sweep", history.sweep) ||
      !mapper.map("rng", history.generator) ||
      !mapper.map("max_growth", history.maxGrowth) ||
      !mapper.map("v", history.squares) ||
      !mapper.map("balanced_at", history.balancedAt) ||
      !mapper.map("feat_cut", observers) ||
      !history.contents.parse(value, "series_blocks", path))
    return false;
  for (ObserverCuts &cuts : observers) {
    if (cuts.ticks.size() != history.contents.cuts.size()) {
      path.field("feat_cut").report("expected ticks for each cut");
      return false;
    }
    history.observerTicks.push_back(std::move(cuts.ticks));
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Fields
//===----------------------------------------------------------------------===//

/// Pairs each array that is exactly one field with that field.
static std::vector<std::pair<std::string, Field>>
listPlainArrays(const Engine &engine, const Law &law) {
  std::vector<std::pair<std::string, Field>> arrays;
  arrays.emplace_back("loads", engine.getField(kLoadField));
  arrays.emplace_back("classes", engine.getClasses());
  arrays.emplace_back("depth_native", engine.getField(kNativeDepthField));
  arrays.emplace_back("ticks", engine.getField(kTicksField));
  if (engine.twists)
    arrays.emplace_back("offsets", engine.getField(kOffsetField));
  else
    arrays.emplace_back("register", engine.getField(kLinkField));
  for (const std::string &name : law.getOwnFields())
    arrays.emplace_back("field_" + name, engine.getField(name));
  return arrays;
}

void universe::saveFields(NpzWriter &arrays, const Engine &engine,
                          const Law &law) {
  const Sizes &sizes = engine.geometry.sizes;
  for (const auto &[name, field] : listPlainArrays(engine, law))
    field.addTo(arrays, name);
  addColumn<int8_t>(arrays, engine.twists ? "register" : "offsets",
                    engine.twists ? sizes.seams : 1, [](int64_t) { return 0; });
  addRows<int32_t>(
      arrays, "depth", {sizes.ports + sizes.plaquettes}, sizes.ports,
      [&engine](int64_t row, int64_t first, MutableArrayRef<int32_t> part) {
        if (row == 0)
          engine.getField(kPortDepthField).read(first, part);
        else
          engine.getField(kPlaquetteDepthField)
              .read(engine.geometry.sizes.internalFaces + first, part);
      });
}

static llvm::Error restoreDepths(ArrayReader &arrays, Engine &engine) {
  const Sizes &sizes = engine.geometry.sizes;
  NpyArray array = arrays.read(
      "depth", {NpyType::of<int32_t>(), {sizes.ports + sizes.plaquettes}});
  if (arrays.hasFailed())
    return arrays.getError();
  ArrayRef<int32_t> depths = array.getValues<int32_t>();
  return llvm::joinErrors(
      engine.getField(kPortDepthField).write(0, depths.take_front(sizes.ports)),
      engine.getField(kPlaquetteDepthField)
          .write(sizes.internalFaces, depths.drop_front(sizes.ports)));
}

llvm::Expected<History> universe::restoreFields(const RunDirectory &run,
                                                const Checkpoint &checkpoint,
                                                const RunPlan &plan,
                                                Engine &engine) {
  History history;
  std::string file = checkpoint.getHistoryFile();
  if (llvm::Error error = run.readJson(file, history))
    return error;
  if (history.sweep != checkpoint.sweep)
    return makeError("{0}: sweep is {1}", run.getPath(file), history.sweep);
  if (history.generator.increment !=
      Pcg64::fromSeed(plan.config.getSeed()).increment)
    return makeError("{0}: rng is not the generator of --level {1} and "
                     "--schedule {2}",
                     run.getPath(file), plan.config.level,
                     plan.config.schedule);

  ArrayReader arrays = run.readArrays(checkpoint.getStateFile());
  arrays.readWithin<int64_t>("sweep", {}, history.sweep, history.sweep);
  if (!engine.twists && arrays.read<int8_t>("offsets").size() > 1)
    arrays.fail("offsets", "the run was made with --twists");
  for (auto &[name, field] : listPlainArrays(engine, plan.law))
    field.restore(arrays, name);
  if (llvm::Error error = restoreDepths(arrays, engine))
    return error;
  return history;
}

llvm::Expected<History> universe::rewindTo(const RunDirectory &run,
                                           const RunPlan &plan, int64_t sweep,
                                           Engine &engine) {
  llvm::Expected<std::vector<Checkpoint>> checkpoints = Checkpoint::list(run);
  if (!checkpoints)
    return checkpoints.takeError();
  for (const Checkpoint &checkpoint : llvm::reverse(*checkpoints))
    if (checkpoint.sweep <= sweep)
      return restoreFields(run, checkpoint, plan, engine);
  if (llvm::Error error =
          engine.prepare(plan.config, prepareLoads(plan.config)))
    return error;
  return History{.generator = Pcg64::fromSeed(plan.config.getSeed())};
}
