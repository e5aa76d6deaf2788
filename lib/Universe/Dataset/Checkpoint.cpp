//===- Checkpoint.cpp - The files of a checkpoint -------------------------===//

#include "Checkpoint.h"

#include "Arrays.h"
#include "Integrity.h"
#include "tile/Universe/Json.h"

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

/// The versions of a checkpoint's three files. The original program writes
/// whole ones, without a version.
constexpr llvm::StringLiteral wholeSchema = "tilestack.universe.checkpoint.v1";
constexpr llvm::StringLiteral incrementSchema =
    "tilestack.universe.checkpoint.v2";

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

namespace {

/// A key of a list's entries, and the name that it must hold in entry `i`.
struct FileKey {
  StringRef key;
  std::string (*getFile)(size_t i, const json::Value &entry);
};

} // namespace

/// Appends the list at `key`.
static bool parseList(const json::Object &object, StringRef key,
                      ArrayRef<FileKey> fileKeys, json::Array &target,
                      json::Path path) {
  json::Path listPath = path.field(key);
  const json::Array *list = object.getArray(key);
  if (!list) {
    listPath.report("expected a list");
    return false;
  }
  for (auto [i, entry] : llvm::enumerate(*list)) {
    const json::Object *fields = entry.getAsObject();
    for (auto [fileKey, getFile] : fileKeys) {
      if (fields && fields->getString(fileKey) == getFile(target.size(), entry))
        continue;
      listPath.index(i).field(fileKey).report(
          "expected the name that the format gives this file");
      return false;
    }
    target.push_back(entry);
  }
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
  return parseList(object, "cuts", {{"file", nameCut}}, cuts, path) &&
         parseList(object, seriesKey, {{"file", nameBlock}}, series, path) &&
         parseList(object, "records",
                   {{"file", nameRecord}, {"rng", nameGenerator}}, records,
                   path) &&
         parseList(object, "checkpoints", {{"file", nameCheckpoint}},
                   checkpoints, path);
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
  for (const json::Array *list : {&cuts, &series})
    for (const json::Value &entry : *list)
      files.push_back(entry.getAsObject()->getString("file")->str());
  for (const json::Value &entry : records)
    llvm::append_values(files, nameRecord(0, entry), nameGenerator(0, entry));
  for (const json::Value &entry : checkpoints)
    llvm::append_range(files, Checkpoint{getSweep(entry)}.getFiles());
  return files;
}

/// Returns the entries whose `key` is above `sweep`.
static auto getEntriesAfter(const json::Array &list, StringRef key,
                            int64_t sweep) {
  auto isEarlier = [&](const json::Value &entry) {
    return entry.getAsObject()->getInteger(key) <= sweep;
  };
  return llvm::make_range(llvm::partition_point(list, isEarlier), list.end());
}

Contents Contents::getAfter(int64_t sweep) const {
  return {json::Array(getEntriesAfter(cuts, "closed_sweep", sweep)),
          json::Array(getEntriesAfter(series, "last_sweep", sweep)),
          json::Array(getEntriesAfter(records, "sweep", sweep - 1)),
          json::Array(getEntriesAfter(checkpoints, "sweep", sweep))};
}

int64_t Contents::countCutsUpTo(int64_t sweep) const {
  return getEntriesAfter(cuts, "closed_sweep", sweep).begin() - cuts.begin();
}

json::Object History::toJson(const CutDepths &depths, int64_t nextCut,
                             std::optional<int64_t> since) const {
  json::Object object{{"schema", since ? incrementSchema : wholeSchema},
                      {"sweep", sweep},
                      {"rng", generator},
                      {"next_cut", json::Array{nextCut, depths[nextCut]}},
                      {"max_growth", maxGrowth},
                      {"v", squares},
                      {"balanced_at", balancedAt}};
  if (since) {
    object["since"] = *since;
    object["added"] = json::Object();
  }
  json::Object &lists = since ? *object.getObject("added") : object;
  (since ? contents.getAfter(*since) : contents).addTo(lists, "series_blocks");

  size_t firstCut = since ? contents.countCutsUpTo(*since) : 0;
  json::Array cutDepths, observers;
  for (size_t cut = firstCut; cut < contents.cuts.size(); ++cut)
    cutDepths.push_back(depths[cut]);
  for (ArrayRef<int32_t> ticks : observerTicks)
    observers.push_back(
        json::Object{{"depth", json::Array(cutDepths)},
                     {"ticks", json::Array(ticks.drop_front(firstCut))}});
  lists["feat_cut"] = std::move(observers);
  return object;
}

//===----------------------------------------------------------------------===//
// Reading the JSON files
//===----------------------------------------------------------------------===//

/// Runs `parse`, and names the checkpoint's file in what it reports.
static llvm::Error parseFrom(const RunDirectory &run,
                             const Checkpoint &checkpoint,
                             function_ref<bool(json::Path)> parse) {
  json::Path::Root root("$");
  if (parse(root))
    return llvm::Error::success();
  return addContext(root.getError(), run.getPath(checkpoint.getHistoryFile()));
}

static bool report(json::Path path, llvm::StringLiteral problem) {
  path.report(problem);
  return false;
}

llvm::Expected<CheckpointHead>
universe::readHead(const RunDirectory &run, const Checkpoint &checkpoint) {
  llvm::Expected<json::Value> value = run.readJson(checkpoint.getHistoryFile());
  if (!value)
    return value.takeError();
  CheckpointHead head{std::move(*value)};
  if (llvm::Error error = parseFrom(run, checkpoint, [&](json::Path path) {
        json::ObjectMapper mapper(head.value, path);
        std::optional<std::string> schema;
        if (!mapper || !mapper.map("schema", schema))
          return false;
        head.isOriginal = !schema;
        if (head.isOriginal || schema == wholeSchema)
          return true;
        if (schema != incrementSchema)
          return report(path.field("schema"),
                        "expected a version that this release reads");
        return mapper.map("since", head.since.emplace()) &&
               ((head.since >= 0 && head.since < checkpoint.sweep) ||
                report(path.field("since"), "expected an earlier sweep"));
      }))
    return error;
  return head;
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

static bool appendLists(const json::Value &value, History &history,
                        json::Path path) {
  json::ObjectMapper mapper(value, path);
  std::vector<ObserverCuts> observers;
  if (!mapper || !mapper.map("feat_cut", observers) ||
      !history.contents.parse(value, "series_blocks", path))
    return false;
  history.observerTicks.resize(observers.size());
  for (auto [ticks, added] :
       llvm::zip_equal(history.observerTicks, observers)) {
    llvm::append_range(ticks, added.ticks);
    if (ticks.size() != history.contents.cuts.size())
      return report(path.field("feat_cut"), "expected ticks for each cut");
  }
  return true;
}

/// The original program leaves the block that ends at a checkpoint off its
/// list.
static llvm::Error findSeriesBlocks(const RunDirectory &run, int64_t sweep,
                                    int64_t every, Contents &contents) {
  int64_t snapshots = 0;
  for (const json::Value &block : contents.series)
    snapshots += std::clamp<int64_t>(
        block.getAsObject()->getInteger("snapshots").value_or(0), 0, sweep);
  while (snapshots < sweep / every) {
    ArrayReader arrays = run.readArrays(getSeriesFile(contents.series.size()));
    std::vector<int64_t> sweeps = arrays.readWithin<int64_t>(
        "sweep", {ArrayReader::kAny}, (snapshots + 1) * every, sweep);
    if (sweeps.empty())
      arrays.fail("sweep", "it is empty");
    if (arrays.hasFailed())
      return arrays.getError();
    contents.addSeriesBlock(sweeps);
    snapshots += sweeps.size();
  }
  return llvm::Error::success();
}

llvm::Error universe::readLists(const RunDirectory &run,
                                const Checkpoint &checkpoint,
                                const Config &config, History &history) {
  std::deque<std::pair<Checkpoint, CheckpointHead>> chain;
  for (Checkpoint link = checkpoint;; link = {*chain.front().second.since}) {
    llvm::Expected<CheckpointHead> head = readHead(run, link);
    if (!head)
      return head.takeError();
    if (!chain.emplace_front(link, std::move(*head)).second.since)
      break;
  }
  for (const auto &[link, head] : chain) {
    if (head.since)
      history.bases.push_back(*head.since);
    if (llvm::Error error = parseFrom(run, link, [&](json::Path path) {
          if (!head.since)
            return appendLists(head.value, history, path);
          const json::Value *added = head.value.getAsObject()->get("added");
          return added ? appendLists(*added, history, path.field("added"))
                       : report(path.field("added"), "expected the new lists");
        }))
      return error;
    if (head.isOriginal && config.seriesEvery > 0)
      if (llvm::Error error = findSeriesBlocks(
              run, link.sweep, config.seriesEvery, history.contents))
        return error;
  }
  return llvm::Error::success();
}

static llvm::Expected<History> readCounters(const RunDirectory &run,
                                            const Checkpoint &checkpoint) {
  llvm::Expected<CheckpointHead> head = readHead(run, checkpoint);
  if (!head)
    return head.takeError();
  History history;
  if (llvm::Error error = parseFrom(run, checkpoint, [&](json::Path path) {
        json::ObjectMapper mapper(head->value, path);
        return mapper.map("sweep", history.sweep) &&
               mapper.map("rng", history.generator) &&
               mapper.map("max_growth", history.maxGrowth) &&
               mapper.map("v", history.squares) &&
               mapper.map("balanced_at", history.balancedAt);
      }))
    return error;
  return history;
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
  FieldTail tails[] = {
      {engine.getField(kPortDepthField)},
      {engine.getField(kPlaquetteDepthField), sizes.internalFaces}};
  restoreJoined(arrays, "depth",
                {NpyType::of<int32_t>(), {sizes.ports + sizes.plaquettes}},
                tails);
  return arrays.getError();
}

llvm::Expected<History> universe::restoreFields(const RunDirectory &run,
                                                const Checkpoint &checkpoint,
                                                const RunPlan &plan,
                                                Engine &engine) {
  History history;
  std::string file = checkpoint.getHistoryFile();
  if (llvm::Error error = readCounters(run, checkpoint).moveInto(history))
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
  for (const Checkpoint &checkpoint : llvm::reverse(*checkpoints)) {
    if (checkpoint.sweep > sweep)
      continue;
    if (llvm::Error error = checkDigests(
            run, {checkpoint.getHistoryFile(), checkpoint.getStateFile()}))
      return error;
    return restoreFields(run, checkpoint, plan, engine);
  }
  if (llvm::Error error =
          engine.prepare(plan.config, prepareLoads(plan.config)))
    return error;
  return History{.generator = Pcg64::fromSeed(plan.config.getSeed())};
}
