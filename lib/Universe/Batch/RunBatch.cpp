//===- RunBatch.cpp - Starts or resumes a batch ---------------------------===//
//
// The root checks the request and stores its description. From then on every
// rank works from the directory, as a resume does.
//
//===----------------------------------------------------------------------===//

#include "BatchPlan.h"
#include "Bundle.h"
#include "Dataset/RunWriter.h"
#include "Ranks/Threads.h"
#include "tile/Support/Utf8.h"
#include "tile/Universe/Json.h"

#include "llvm/Support/FileSystem.h"

#include <chrono>

using namespace tile;
using namespace tile::universe;
using namespace std::chrono_literals;

/// A power cut costs the runs that ended in this time.
constexpr auto flushInterval = 10s;

static std::string getSavedFile(int64_t run) {
  return llvm::formatv("{0}/run_{1}.npz", kResumeFolder, run);
}

namespace {

/// The root's hold on a batch's directory.
class Keeper {
public:
  explicit Keeper(BatchPlan &plan) : plan(plan) {}

  /// Nothing is changed unless the request can be met.
  llvm::Error open(const RunRequest &request);

  /// Takes a job's message: whether its run has ended, and then its files.
  llvm::Error collect(Message message);

  llvm::Error close();

  BatchResult result;
  std::vector<int64_t> pending;

private:
  llvm::Error start(const Json &options);
  llvm::Error resume(const Json &options);
  std::vector<std::string> findPending();
  llvm::Error markUnfinished();

  using Clock = std::chrono::steady_clock;

  BatchPlan &plan;
  std::unique_ptr<RunWriter> writer;
  bool wasFinished = false;
  Clock::time_point lastFlush = Clock::now();
};

} // namespace

llvm::Error Keeper::open(const RunRequest &request) {
  Json options = request.getOptions();
  if (!isUtf8(request.lawFile))
    return makeError("--law must be a path in UTF-8");
  if (!request.lawFile.empty())
    options[kLawKey] = request.lawFile;
  if (request.resume.empty()) {
    result.directory = request.out;
    return start(options);
  }
  if (!request.out.empty() && request.out != request.resume &&
      !llvm::sys::fs::equivalent(request.out, request.resume))
    return makeError("--out cannot differ from --resume; copy the {0} first",
                     plan.kind.noun);
  result.directory = request.resume;
  return resume(options);
}

llvm::Error Keeper::markUnfinished() {
  writer->writeLast(kPlanFile, printJson({{"schema", plan.kind.schema}}));
  writer->remove(kArrivalsFile);
  return writer->getError();
}

llvm::Error Keeper::start(const Json &options) {
  const std::string &out = result.directory;
  if (llvm::Error error = plan.create(options))
    return error;
  if (out.empty())
    return makeError("--out is required");
  if (llvm::Error error = checkIsUnused(out))
    return error;
  if (llvm::Error error = plan.prepare(out, /*share=*/1))
    return error;
  if (llvm::Error error = RunWriter::open(out, /*isNew=*/true).moveInto(writer))
    return error;
  result.plannedRuns = plan.batch->size();
  llvm::append_range(pending, llvm::seq(result.plannedRuns));

  std::vector<std::string> first = plan.inputs.getFiles();
  first.push_back(plan.kind.file.str());
  writer->announce(first);
  plan.inputs.write(*writer);
  writer->writeJson(plan.kind.file, plan.describe());
  if (llvm::Error error = markUnfinished())
    return error;
  // The user's files are mapped, and may be saved again while the batch runs.
  return Inputs::readStored(writer->getDirectory(), plan.inputs.toJson())
      .moveInto(plan.inputs);
}

/// Returns the files of the other runs.
std::vector<std::string> Keeper::findPending() {
  std::vector<uint8_t> isDone(result.plannedRuns);
  forEachTask(result.plannedRuns, [&](int64_t run, int) {
    std::vector<std::string> files = plan.batch->getFiles(run);
    isDone[run] = !files.empty() && llvm::all_of(files, [&](StringRef file) {
      return writer->isIntact(file);
    });
  });
  std::vector<std::string> intact;
  for (int64_t run : llvm::seq(result.plannedRuns)) {
    if (isDone[run])
      llvm::append_range(intact, plan.batch->getFiles(run));
    else
      pending.push_back(run);
  }
  result.runs = result.plannedRuns - std::ssize(pending);
  return intact;
}

/// Returns whether a finished batch has lost a file, or one of its runs has
/// changed. A summary that is there may hold the user's edits.
static bool needsRepair(const RunDirectory &directory) {
  std::optional<Digests> digests =
      llvm::expectedToOptional(readManifest(directory));
  if (!digests)
    return true;
  auto files = llvm::to_vector(llvm::make_first_range(*digests));
  return llvm::any_of(findDamage(directory, *digests, files),
                      [&](const Damage &damage) {
                        return StringRef(damage.file).contains('/') ||
                               !directory.contains(damage.file);
                      });
}

llvm::Error Keeper::resume(const Json &options) {
  const std::string &path = result.directory;
  llvm::Expected<RunDirectory> directory = RunDirectory::open(path);
  if (!directory)
    return directory.takeError();
  bool isUnfinished = directory->contains(kPlanFile);
  if (!isUnfinished && directory->contains(kArrivalsFile))
    return makeError("{0} was stopped before it had all its first files; the "
                     "command that began it starts it again",
                     path);
  if (directory->getCommand() != plan.kind.command)
    return makeError("{0} holds no {1} to resume", path, plan.kind.noun);
  if (llvm::Error error =
          RunWriter::open(path, /*isNew=*/false).moveInto(writer))
    return error;
  if (llvm::Error error = plan.read(*directory, options))
    return error;
  result.runs = result.plannedRuns = plan.batch->size();
  Json description = plan.describe();
  wasFinished = !isUnfinished &&
                description["config"] == plan.stored["config"] &&
                !needsRepair(*directory);
  if (wasFinished)
    return llvm::Error::success();

  std::vector<std::string> kept = findPending();
  if (llvm::Error error = plan.prepare(
          path, static_cast<double>(pending.size()) / result.plannedRuns))
    return error;
  if (llvm::Error error = markUnfinished())
    return error;
  llvm::append_range(kept, plan.inputs.getFiles());
  writer->keepDigests(kept);
  plan.batch->inherit(plan.stored, description);
  writer->writeLast(plan.kind.file, printJson(description));
  writer->remove(kManifestFile);

  // A run whose saved state is damaged starts again.
  std::vector<std::string> saved;
  llvm::copy_if(llvm::map_range(pending, getSavedFile),
                std::back_inserter(saved),
                [&](StringRef file) { return directory->contains(file); });
  for (const Damage &damage : findDamage(*directory, {}, saved))
    writer->remove(damage.file);
  return writer->getError();
}

llvm::Error Keeper::collect(Message message) {
  if (!message.take<bool>())
    return llvm::Error::success();
  Bundle::unpack(message, *writer);
  ++result.runs;
  if (Clock::now() - lastFlush < flushInterval)
    return writer->getError();
  lastFlush = Clock::now();
  return writer->commit();
}

llvm::Error Keeper::close() {
  const RunDirectory &directory = writer->getDirectory();
  if (wasFinished)
    return directory.contains(kResumeFolder)
               ? writer->finish(/*hasManifest=*/false)
               : llvm::Error::success();
  if (!result.isFinished())
    return writer->commit();
  for (int64_t run : llvm::seq(result.plannedRuns))
    if (directory.contains(getSavedFile(run)))
      writer->remove(getSavedFile(run));
  if (llvm::Error error = plan.batch->summarise(*writer))
    return error;
  return writer->finish();
}

llvm::Expected<BatchResult> universe::runBatch(const BatchKind &kind,
                                               const RunRequest &request) {
  BatchPlan plan(kind);
  Keeper keeper(plan);
  if (llvm::Error error =
          broadcast(isRoot() ? keeper.open(request) : llvm::Error::success()))
    return error;

  std::optional<RunDirectory> directory;
  auto join = [&]() -> llvm::Error {
    StringRef path = request.resume.empty() ? request.out : request.resume;
    if (llvm::Error error = RunDirectory::open(path).moveInto(directory))
      return error;
    return isRoot() ? llvm::Error::success() : plan.join(*directory);
  };
  auto work =
      [&](int64_t run,
          function_ref<void(int64_t)> advance) -> llvm::Expected<std::string> {
    Bundle bundle(*directory);
    Job job{run, bundle, advance, request.stop, getSavedFile(run)};
    bundle.message.put(true);
    llvm::Expected<bool> hasEnded =
        job.isStopped() ? false : plan.batch->execute(job);
    if (!hasEnded)
      return hasEnded.takeError();
    if (llvm::Error error = bundle.getError())
      return error;
    return (*hasEnded ? bundle.message : Message().put(false)).getBytes().str();
  };
  if (llvm::Error error =
          plan.spread(join(), keeper.pending, kind.noun, *request.progress,
                      work, [&](std::string bytes) {
                        return keeper.collect(Message(std::move(bytes)));
                      }))
    return error;
  if (llvm::Error error =
          broadcast(isRoot() ? keeper.close() : llvm::Error::success()))
    return error;
  return keeper.result;
}
