//===- Resume.cpp - Where a run starts, and what it takes over ------------===//

#include "Resume.h"

#include "Dataset.h"
#include "Ranks/Threads.h"
#include "Run/StartingState.h"
#include "tile/Support/File.h"
#include "tile/Universe/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace tile;
using namespace tile::universe;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static llvm::Expected<RunPlan> makeNewPlan(const RunRequest &request) {
  llvm::Expected<Config> config = Config::parse(request.getOptions());
  if (!config)
    return config.takeError();
  if (llvm::Error error = readStartingState(*config, readFile))
    return error;
  llvm::Expected<Law> law = request.lawFile.empty()
                                ? Law::getShipped(config->twists)
                                : Law::read(request.lawFile, config->twists);
  if (!law)
    return law.takeError();
  return RunPlan{std::move(*config), std::move(*law)};
}

/// Returns the plan of `source` with the request's options.
static llvm::Expected<RunPlan> makeResumedPlan(const RunRequest &request,
                                               const RunDirectory &source) {
  llvm::Expected<RunPlan> plan = source.readPlan();
  if (!plan)
    return plan;
  Json options = request.getOptions();
  if (llvm::Error error = digestStartingFiles(options, plan->config))
    return error;
  if (llvm::Error error =
          plan->config.resumeWith(options).moveInto(plan->config))
    return error;
  if (request.lawFile.empty())
    return plan;
  llvm::Expected<Law> law = Law::read(request.lawFile, plan->config.twists);
  if (!law)
    return law.takeError();
  if (!law->isSameAs(plan->law))
    return makeError("--law would change the run's history: {0} is not the law "
                     "that it began with",
                     request.lawFile);
  return plan;
}

/// Splits the path of a checkpoint's file into its run and the checkpoint.
static llvm::Expected<std::pair<std::string, Checkpoint>>
locateCheckpoint(StringRef file) {
  llvm::SmallString<128> real;
  if (std::error_code code = fs::real_path(file, real))
    return makeError("--resume {0}: {1}", file, code.message());
  StringRef folder = path::parent_path(real);
  std::optional<Checkpoint> checkpoint = Checkpoint::parse(
      (path::filename(folder) + "/" + path::filename(real)).str());
  if (!checkpoint)
    return makeError("--resume {0} is neither a run directory nor a "
                     "checkpoints/ckpt_*.npz in one",
                     file);
  return std::pair(path::parent_path(folder).str(), *checkpoint);
}

/// Refuses a new `--records` that names sweeps which are over and have no
/// record. "all" means all that are still to run, if there are any.
static llvm::Error checkRecordsAhead(const RunPlan &plan,
                                     const RunDirectory &source,
                                     int64_t nextSweep) {
  const Config &config = plan.config;
  if (config.records == "all" && nextSweep < plan.getEndSweep())
    return llvm::Error::success();
  for (SweepRange range : config.recordRanges)
    for (int64_t sweep = range.begin; sweep < std::min(range.end, nextSweep);
         ++sweep)
      if (!source.contains(getRecordFile(sweep)))
        return makeError("--records {0}: sweep {1} is over and has no record; "
                         "`tile-universe replay` makes those of past sweeps",
                         config.records, sweep);
  return llvm::Error::success();
}

/// Adds to the plan the records that `run` holds from `nextSweep` on. A resume
/// in place removes them, and so has to make them again.
static llvm::Error keepRecords(RunPlan &plan, const RunDirectory &run,
                               int64_t nextSweep) {
  llvm::Expected<std::vector<std::string>> files = run.listFiles();
  if (!files)
    return files.takeError();
  std::vector<SweepRange> missing;
  for (StringRef file : *files) {
    StringRef number = file.rsplit('_').second;
    int64_t sweep = 0;
    if (number.consumeInteger(10, sweep) || sweep < nextSweep ||
        sweep >= plan.getEndSweep() || file != getRecordFile(sweep) ||
        plan.config.isRecorded(sweep))
      continue;
    if (missing.empty() || missing.back().end != sweep)
      missing.push_back({sweep, sweep});
    ++missing.back().end;
  }
  if (missing.empty())
    return llvm::Error::success();
  SmallVector<std::string> parts;
  for (SweepRange range : missing)
    parts.push_back(llvm::formatv("{0}:{1}", range.begin, range.end));
  if (!plan.config.recordRanges.empty())
    parts.push_back(plan.config.records);
  return plan.config.resumeWith({{"records", llvm::join(parts, ",")}})
      .moveInto(plan.config);
}

/// Checks that the options which a resume may change can still take effect.
static llvm::Error checkChanges(const RunPlan &plan, const RunDirectory &source,
                                int64_t nextSweep, bool continues) {
  llvm::Expected<RunPlan> stored = source.readPlan();
  if (!stored)
    return stored.takeError();
  bool changesRecords = plan.config.records != stored->config.records;
  if (changesRecords)
    if (llvm::Error error = checkRecordsAhead(plan, source, nextSweep))
      return error;
  if (continues || (!changesRecords && plan.config.checkpointEvery ==
                                           stored->config.checkpointEvery))
    return llvm::Error::success();
  return makeError("{0} is finished, so --records and --checkpoint-every "
                   "change nothing without --sweeps",
                   source.getPath());
}

static llvm::Expected<Start> findResumption(const RunRequest &request) {
  std::string root = request.resume;
  std::optional<Checkpoint> named;
  if (!fs::is_directory(root)) {
    auto located = locateCheckpoint(root);
    if (!located)
      return located.takeError();
    std::tie(root, named) = *located;
  }
  llvm::Expected<RunDirectory> source = RunDirectory::open(root);
  if (!source)
    return source.takeError();
  if (llvm::Error error = source->checkIsMadeBy("run"))
    return error;
  bool isInPlace = request.out.empty() || fs::equivalent(request.out, root);
  std::unique_ptr<RunWriter> writer;
  if (isInPlace)
    if (llvm::Error error =
            RunWriter::open(root, /*isNew=*/false).moveInto(writer))
      return error;
  if (!isInPlace)
    if (llvm::Error error = checkIsOutside(*source, request.out))
      return error;

  llvm::Expected<std::vector<Checkpoint>> all = Checkpoint::list(*source);
  if (!all)
    return all.takeError();
  // The original program writes its options only at the end of a run.
  bool isUnfinished = source->contains(kPlanFile);
  bool hasPlan = isUnfinished || source->contains(kRunFile);
  if (!hasPlan && source->contains(kArrivalsFile))
    return makeError("{0} was stopped before it had all its first files; the "
                     "command that began it starts it again",
                     root);
  if (!hasPlan && all->empty())
    return makeError("{0} holds no run to resume", root);
  if (!hasPlan && !request.getOptions().contains("level"))
    return makeError("{0} does not record its options; give the flags that it "
                     "was started with",
                     root);
  llvm::Expected<RunPlan> plan =
      hasPlan ? makeResumedPlan(request, *source) : makeNewPlan(request);
  if (!plan)
    return plan.takeError();

  std::optional<Checkpoint> checkpoint = named;
  if (!named && !all->empty())
    checkpoint = all->back();
  bool setsSweeps = request.getOptions().contains("sweeps");
  bool extends = setsSweeps || named || !hasPlan;
  int64_t nextSweep = checkpoint ? checkpoint->sweep : 0;
  if (extends) {
    plan->firstSweep = nextSweep;
    if (!setsSweeps)
      plan->config.sweeps = Config().sweeps;
  }
  if (plan->getEndSweep() > kMaxSweeps)
    return makeError("a run may have {0} sweeps in all", kMaxSweeps);
  if ((isInPlace || !named) && !all->empty() &&
      plan->getEndSweep() < all->back().sweep)
    return makeError("{0} already holds {1} sweeps, and this would end at {2}; "
                     "give --out for a shorter copy",
                     root, all->back().sweep, plan->getEndSweep());
  bool continues = extends || isUnfinished;
  if (hasPlan)
    if (llvm::Error error = checkChanges(*plan, *source, nextSweep, continues))
      return error;
  if (isInPlace)
    if (llvm::Error error = keepRecords(*plan, *source, nextSweep))
      return error;
  return Start{std::move(*plan),   isInPlace ? root : request.out,
               std::move(*source), checkpoint,
               isInPlace,          continues,
               std::move(writer),  /*isUnrecorded=*/!hasPlan};
}

llvm::Expected<Start> Start::find(const RunRequest &request) {
  if (!request.resume.empty())
    return findResumption(request);
  llvm::Expected<RunPlan> plan = makeNewPlan(request);
  if (!plan)
    return plan.takeError();
  if (request.out.empty())
    return makeError("--out is required");
  return Start{std::move(*plan), request.out};
}

std::vector<std::string> Start::listFiles(const Contents &contents) const {
  std::vector<std::string> files = contents.getFiles();
  llvm::append_range(files, getStartingFiles(plan.config));
  if (checkpoint && checkpoint->isInterruption)
    llvm::append_range(files, checkpoint->getFiles());
  return files;
}

/// Names the latest checkpoint that rests on none of the damaged files.
static std::string suggestRepair(const Start &start, const Contents &contents,
                                 ArrayRef<Damage> damage) {
  auto isSound = [&](const Json &entry) {
    llvm::StringSet<> later(
        llvm::from_range,
        contents.getAfter(Contents::getSweep(entry)).getFiles());
    if (start.checkpoint->isInterruption)
      later.insert_range(start.checkpoint->getFiles());
    return llvm::all_of(
        damage, [&](const Damage &one) { return later.contains(one.file); });
  };
  auto unsound = llvm::partition_point(contents.checkpoints, isSound);
  if (unsound == contents.checkpoints.begin())
    return "";
  int64_t sweep = Contents::getSweep(*std::prev(unsound));
  return llvm::formatv(
      "; `run --resume {0} --sweeps {1}` makes what is damaged again",
      start.source->getPath(Checkpoint{sweep}.getStateFile()),
      start.plan.getEndSweep() - sweep);
}

llvm::Error Start::checkFiles() const {
  if (!checkpoint)
    return llvm::Error::success();
  History history;
  if (llvm::Error error = readLists(*source, *checkpoint, plan.config, history))
    return error;
  const Contents &contents = history.contents;
  llvm::Expected<Digests> digests = readRecordedDigests(*source);
  if (!digests)
    return digests.takeError();
  std::vector<std::string> files = listFiles(contents);
  if (source->contains(kRunFile) && !source->contains(kPlanFile))
    files.push_back(kRunFile.str());
  std::vector<Damage> damage = findDamage(*source, *digests, files);
  if (damage.empty())
    return llvm::Error::success();
  const Damage &first = damage.front();
  return makeError(
      "{0}{1}{2}",
      source->contains(first.file) ? "" : "the checkpoint lists a lost file: ",
      first.message, suggestRepair(*this, contents, damage));
}

/// Returns whether README.md is the one that follows from run.json.
static bool hasUneditedCard(const RunDirectory &run) {
  auto card = llvm::expectedToOptional(run.readText(kCardFile));
  auto value = llvm::expectedToOptional(run.readJson(kRunFile));
  if (!card || !value)
    return false;
  auto plan = llvm::expectedToOptional(RunPlan::parse(*value, kSchema));
  return plan && (*card)->getBuffer() == makeCard(*plan, *value);
}

/// Removes what a run wrote after the point that it now resumes from. Files of
/// other names are the user's, and stay.
static llvm::Error removeLaterFiles(std::vector<std::string> kept,
                                    RunWriter &writer) {
  const RunDirectory &run = writer.getDirectory();
  llvm::Expected<std::vector<std::string>> files = run.listFiles();
  if (!files)
    return files.takeError();
  llvm::StringSet<> isKept(llvm::from_range, kept);
  // Whenever this stops, the latest checkpoint has its files and their digests.
  for (const std::string &file : llvm::reverse(*files)) {
    std::optional<Checkpoint> found = Checkpoint::parse(file);
    if (!found || found->getHistoryFile() != file || isKept.contains(file))
      continue;
    writer.remove(file);
    if (llvm::Error error = writer.commit())
      return error;
  }

  if (hasUneditedCard(run))
    writer.remove(kCardFile);
  if (writer.isIntact(kDefinitionFile))
    writer.remove(kDefinitionFile);
  if (llvm::Error error = writer.commit())
    return error;
  // Nothing tells an edit of these from damage, so their old digests stay.
  for (StringRef text : {kDefinitionFile, kNamesFile})
    if (run.contains(text))
      kept.push_back(text.str());
  writer.keepDigests(kept);
  if (llvm::Error error = writer.commit())
    return error;

  writer.remove(kManifestFile);
  writer.remove(kRunFile);
  for (const std::string &file : *files)
    if (!isKept.contains(file) && isNumberedFile(file))
      writer.remove(file);
  return writer.getError();
}

llvm::Error Start::takeOver(const Contents &contents, RunWriter &writer) const {
  std::vector<std::string> files = listFiles(contents);
  // A directory with a plan can be resumed, so it must have its history.
  if (!isInPlace) {
    writer.announce(files);
    if (source)
      forEachTask(files.size(),
                  [&](int64_t i, int) { writer.copy(*source, files[i]); });
    else
      writeStartingState(plan.config, writer);
  }
  Json planned = plan.toJson();
  planned["schema"] = kPlanSchema;
  writer.writeLast(kPlanFile, printJson(planned));
  writer.remove(kArrivalsFile);
  return isInPlace ? removeLaterFiles(files, writer) : writer.getError();
}

void universe::removeCheckpoint(const Checkpoint &checkpoint,
                                RunWriter &writer) {
  writer.remove(checkpoint.getHistoryFile());
  writer.remove(checkpoint.getStateFile());
  writer.remove(checkpoint.getTablesFile());
}
