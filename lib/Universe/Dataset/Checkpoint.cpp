//===- Checkpoint.cpp - The files of a checkpoint -------------------------===//

#include "Checkpoint.h"

#include "Arrays.h"
#include "Integrity.h"
#include "tile/Universe/Json.h"

using namespace tile;
using namespace tile::universe;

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

void Contents::addTo(Json &object, StringRef seriesKey) const {
  object["cuts"] = cuts;
  object[seriesKey] = series;
  object["records"] = records;
  object["checkpoints"] = checkpoints;
}

int64_t Contents::getSweep(const Json &entry) {
  return getInteger(getOptional(entry, "sweep")).value_or(-1);
}

namespace {

/// A key of a list's entries, and the name that it must hold in entry `i`.
struct FileKey {
  StringRef key;
  std::string (*getFile)(size_t i, const Json &entry);
};

} // namespace

/// Appends the list at `key`.
static void parseList(const Json &object, StringRef key,
                      ArrayRef<FileKey> fileKeys, Json::array_t &target) {
  for (const Json &entry : getList(getRequired(object, key))) {
    for (auto [fileKey, getFile] : fileKeys)
      if (const Json &name = getRequired(entry, fileKey);
          getText(name) != getFile(target.size(), entry))
        rejectJson(name, "the name that the format gives this file");
    target.push_back(entry);
  }
}

static std::string nameCut(size_t i, const Json &) { return getCutFile(i); }
static std::string nameBlock(size_t i, const Json &) {
  return getSeriesFile(i);
}
static std::string nameRecord(size_t, const Json &entry) {
  return getRecordFile(Contents::getSweep(entry));
}
static std::string nameGenerator(size_t, const Json &entry) {
  return getRecordGeneratorFile(Contents::getSweep(entry));
}
static std::string nameCheckpoint(size_t, const Json &entry) {
  return Checkpoint{Contents::getSweep(entry)}.getStateFile();
}

void Contents::parse(const Json &value, StringRef seriesKey) {
  parseList(value, "cuts", {{"file", nameCut}}, cuts);
  parseList(value, seriesKey, {{"file", nameBlock}}, series);
  parseList(value, "records", {{"file", nameRecord}, {"rng", nameGenerator}},
            records);
  parseList(value, "checkpoints", {{"file", nameCheckpoint}}, checkpoints);
}

void Contents::addSeriesBlock(ArrayRef<int64_t> sweeps) {
  series.push_back({{"file", getSeriesFile(series.size())},
                    {"first_sweep", sweeps.front()},
                    {"last_sweep", sweeps.back()},
                    {"snapshots", std::ssize(sweeps)}});
}

void Contents::addRecord(int64_t sweep, int64_t attempts) {
  records.push_back({{"sweep", sweep},
                     {"file", getRecordFile(sweep)},
                     {"rng", getRecordGeneratorFile(sweep)},
                     {"attempts", attempts}});
}

void Contents::addCheckpoint(int64_t sweep) {
  checkpoints.push_back(
      {{"sweep", sweep}, {"file", Checkpoint{sweep}.getStateFile()}});
}

std::vector<std::string> Contents::getFiles() const {
  std::vector<std::string> files;
  for (const Json::array_t *list : {&cuts, &series})
    for (const Json &entry : *list)
      files.push_back(entry.at("file").get<std::string>());
  for (const Json &entry : records)
    llvm::append_values(files, nameRecord(0, entry), nameGenerator(0, entry));
  for (const Json &entry : checkpoints)
    llvm::append_range(files, Checkpoint{getSweep(entry)}.getFiles());
  return files;
}

/// Returns the entries whose `key` is above `sweep`.
static ArrayRef<Json> getEntriesAfter(ArrayRef<Json> list, StringRef key,
                                      int64_t sweep) {
  auto isEarlier = [&](const Json &entry) {
    return getInteger(getOptional(entry, key)) <= sweep;
  };
  return list.drop_front(llvm::partition_point(list, isEarlier) - list.begin());
}

Contents Contents::getAfter(int64_t sweep) const {
  return {getEntriesAfter(cuts, "closed_sweep", sweep).vec(),
          getEntriesAfter(series, "last_sweep", sweep).vec(),
          getEntriesAfter(records, "sweep", sweep - 1).vec(),
          getEntriesAfter(checkpoints, "sweep", sweep).vec()};
}

int64_t Contents::countCutsUpTo(int64_t sweep) const {
  return cuts.size() - getEntriesAfter(cuts, "closed_sweep", sweep).size();
}

Json History::toJson(const CutDepths &depths, int64_t nextCut,
                     std::optional<int64_t> since) const {
  Json object = {{"schema", since ? incrementSchema : wholeSchema},
                 {"sweep", sweep},
                 {"rng", generator},
                 {"next_cut", Json::array({nextCut, depths[nextCut]})},
                 {"max_growth", maxGrowth},
                 {"v", squares},
                 {"balanced_at", balancedAt}};
  if (since)
    object["since"] = *since;
  Json &lists = since ? object["added"] : object;
  (since ? contents.getAfter(*since) : contents).addTo(lists, "series_blocks");

  size_t firstCut = since ? contents.countCutsUpTo(*since) : 0;
  Json::array_t cutDepths, observers;
  for (size_t cut = firstCut; cut < contents.cuts.size(); ++cut)
    cutDepths.push_back(depths[cut]);
  for (ArrayRef<int32_t> ticks : observerTicks)
    observers.push_back(
        {{"depth", cutDepths}, {"ticks", ticks.drop_front(firstCut)}});
  lists["feat_cut"] = std::move(observers);
  return object;
}

//===----------------------------------------------------------------------===//
// Reading the JSON files
//===----------------------------------------------------------------------===//

static CheckpointHead decodeHead(const Json &value, int64_t sweep) {
  if (!value.is_object())
    rejectJson(value, "an object");
  const Json &schema = getOptional(value, "schema");
  if (schema.is_null() || getText(schema) == wholeSchema)
    return {.isOriginal = schema.is_null()};
  if (getText(schema) != incrementSchema)
    rejectJson(schema, "a version that this release reads");
  const Json &since = getRequired(value, "since");
  if (auto base = since.get<int64_t>(); base >= 0 && base < sweep)
    return {.since = base};
  rejectJson(since, "an earlier sweep");
}

llvm::Expected<CheckpointHead>
universe::readHead(const RunDirectory &run, const Checkpoint &checkpoint) {
  std::string file = checkpoint.getHistoryFile();
  llvm::Expected<Json> value = run.readJson(file);
  if (!value)
    return value.takeError();
  CheckpointHead head;
  if (llvm::Error error = decodeJson(*value, [&](const Json &root) {
        head = decodeHead(root, checkpoint.sweep);
      }))
    return addContext(std::move(error), run.getPath(file));
  head.value = std::move(*value);
  return head;
}

static void appendLists(const Json &value, History &history) {
  const Json &observers = getRequired(value, "feat_cut");
  history.observerTicks.resize(getList(observers).size());
  history.contents.parse(value, "series_blocks");
  for (auto [ticks, added] :
       llvm::zip_equal(history.observerTicks, getList(observers))) {
    llvm::append_range(ticks,
                       getRequired(added, "ticks").get<std::vector<int32_t>>());
    if (ticks.size() != history.contents.cuts.size())
      rejectJson(observers, "ticks for each cut");
  }
}

/// The original program leaves the block that ends at a checkpoint off its
/// list.
static llvm::Error findSeriesBlocks(const RunDirectory &run, int64_t sweep,
                                    int64_t every, Contents &contents) {
  int64_t snapshots = 0;
  for (const Json &block : contents.series)
    snapshots += std::clamp<int64_t>(
        getInteger(getOptional(block, "snapshots")).value_or(0), 0, sweep);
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
    if (llvm::Error error = decodeJson(head.value, [&](const Json &root) {
          appendLists(head.since ? getRequired(root, "added") : root, history);
        }))
      return addContext(std::move(error), run.getPath(link.getHistoryFile()));
    if (head.isOriginal && config.seriesEvery > 0)
      if (llvm::Error error = findSeriesBlocks(
              run, link.sweep, config.seriesEvery, history.contents))
        return error;
  }
  return llvm::Error::success();
}

static llvm::Expected<History> readCounters(const RunDirectory &run,
                                            const Checkpoint &checkpoint) {
  History history;
  if (llvm::Error error =
          run.readJson(checkpoint.getHistoryFile(), [&](const Json &root) {
            // This refuses other versions.
            decodeHead(root, checkpoint.sweep);
            getRequired(root, "sweep").get_to(history.sweep);
            getRequired(root, "rng").get_to(history.generator);
            getRequired(root, "max_growth").get_to(history.maxGrowth);
            getRequired(root, "v").get_to(history.squares);
            getRequired(root, "balanced_at").get_to(history.balancedAt);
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
