//===- Verify.cpp - Checks a run by executing it again --------------------===//

#include "Batch/Batch.h"
#include "Dataset/Dataset.h"
#include "Dataset/Integrity.h"
#include "Leniency.h"
#include "Manifest.h"
#include "Reexecution.h"
#include "Run/StartingState.h"
#include "tile/Universe/Dipoles.h"
#include "tile/Universe/Universe.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

using namespace tile;
using namespace tile::universe;

/// Checks that run.json lists exactly the numbered files that are there.
static void checkContents(const RunDirectory &run, const Contents &contents,
                          ArrayRef<std::string> names, Comparison &files) {
  llvm::StringSet<> listed;
  for (const std::string &file : contents.getFiles()) {
    listed.insert(file);
    files.noteFailure(run.resolve(file).takeError());
  }
  for (const std::string &file : names)
    if (isNumberedFile(file) && !listed.contains(file))
      files.fail(file, kRunFile + " does not list it");
}

namespace {

/// What verification reads of run.json besides the plan.
struct Description {
  Listing listing;
  int64_t numObservers = 0;
  Authors authors;
  /// The program that wrote run.json also wrote the checkpoints after this.
  int64_t resumedSweep = -1;
};

void from_json(const Json &run, Description &description) {
  description.listing.contents.parse(run, "series");
  if (auto checkpoint = Checkpoint::parse(
          getText(getOptional(run, "resumed_from")).value_or("")))
    description.resumedSweep = checkpoint->sweep;
  description.numObservers = std::ssize(getOptional(run, "observers"));
  Authors &authors = description.authors;
  authors.hasNumbersDigest = run.contains(kNumbersDigestKey);
  authors.originalFinished =
      !authors.hasNumbersDigest && !getOptional(run, "law").contains("text") &&
      getText(getOptional(getOptional(run, "provenance"), "program")) !=
          kProgramName;
}

} // namespace

/// Earlier programs leave out some files and keys, and are then held to less.
/// So what the directory itself says that its program writes must be there.
static Authors checkAuthors(const RunDirectory &run,
                            const Description &description, Comparison &files) {
  Authors authors = description.authors;
  for (const Json &entry : description.listing.contents.checkpoints) {
    Checkpoint checkpoint{Contents::getSweep(entry)};
    auto head = llvm::expectedToOptional(readHead(run, checkpoint));
    if (!head || !head->isOriginal)
      continue;
    if (authors.originalFinished ||
        checkpoint.sweep <= description.resumedSweep)
      authors.originalBegan = true;
    else
      files.fail(checkpoint.getHistoryFile(), "schema is missing");
  }
  if (authors.originalFinished)
    return authors;
  files.noteFailure(run.resolve(kNamesFile).takeError());
  auto definition = run.readText(kDefinitionFile);
  if (!definition)
    files.noteFailure(definition.takeError());
  else if (!authors.hasNumbersDigest &&
           (*definition)->getBuffer().contains(kNumbersDigestKey))
    files.fail(kRunFile, kNumbersDigestKey + " is missing, though " +
                             kDefinitionFile + " defines it");
  return authors;
}

/// A reader would take a file of such a name for a part of the run.
static bool isOptionalFile(StringRef file) {
  static const llvm::Regex optional(
      "^((initial|final)_(loads|offsets)\\.npy|(observers/obs_[0-9]+|geometry|"
      "view/observer_defects)\\.npz)$");
  return optional.match(file);
}

/// A run that is not marked as edited claims to hold what the format defines.
/// If its law is worded otherwise than this release's, ours must agree with it.
static void checkClaim(RunPlan plan, const Listing &listing, Comparison &files,
                       llvm::raw_ostream &progress) {
  if (plan.law.isEdited())
    return;
  Law shipped = Law::getShipped(plan.config.twists);
  if (shipped.isSameAs(plan.law))
    return;
  plan.law = std::move(shipped);
  // The stored law may have had further fields and tallies.
  files.allowsMore = true;
  files.isExempt = [isExempt = files.isExempt](StringRef file, StringRef key) {
    return key == "stats_fields" || isExempt(file, key);
  };
  files.noteFailure(reexecute(plan, listing, files, progress));
  std::vector<std::string> failures = files.takeFailures();
  if (!failures.empty())
    files.fail(kRunFile, "config.cost is not custom, but the data is not that "
                         "of the shipped law: " +
                             failures.front());
}

static llvm::Error checkData(const RunDirectory &run, Comparison &files,
                             Verdict &verdict, llvm::raw_ostream &progress) {
  llvm::Expected<RunPlan> plan = run.readPlan();
  if (!plan)
    return plan.takeError();
  Description description;
  if (llvm::Error error = run.readJson(
          kRunFile, [&](const Json &root) { root.get_to(description); }))
    return error;
  Listing &listing = description.listing;
  listing.optionsSince = std::max(description.resumedSweep, plan->firstSweep);
  const Contents &contents = listing.contents;
  verdict.records = contents.records.size();
  verdict.cuts = contents.cuts.size();
  verdict.checkpoints = contents.checkpoints.size();
  verdict.tapes = description.numObservers;

  llvm::Expected<std::vector<std::string>> names = run.listFiles();
  if (!names)
    return names.takeError();
  checkContents(run, contents, *names, files);
  setLeniency(files, checkAuthors(run, description, files), plan->config);
  writeStartingState(plan->config, files);
  if (llvm::Error error = reexecute(*plan, listing, files, progress))
    return error;
  for (const std::string &file : *names)
    if (isOptionalFile(file) && !files.isExpected(file))
      files.fail(file, "a run with these options has no such file");
  if (!files.hasFailures())
    checkClaim(std::move(*plan), listing, files, progress);
  return llvm::Error::success();
}

static llvm::Expected<Verdict> verifyOnRoot(StringRef directory,
                                            llvm::raw_ostream &progress) {
  llvm::Expected<RunDirectory> run = RunDirectory::openFinished(directory);
  if (!run)
    return run.takeError();
  if (!run->contains(kRunFile) && run->contains(dipoles::kSummaryFile))
    return makeError("{0} has no {1}, as the original program's matrices have "
                     "none, so nothing says how to execute it again",
                     directory, kMatrixFile);
  Verdict verdict;
  Comparison files(*run);
  files.noteFailure(checkManifest(*run, files, verdict));
  files.noteFailure(checkData(*run, files, verdict, progress));
  verdict.failures = files.takeFailures();
  return verdict;
}

llvm::Expected<Verdict> universe::verify(StringRef directory,
                                         llvm::raw_ostream &progress) {
  if (const BatchKind *kind = findBatchKind(directory))
    return verifyBatch(*kind, directory, progress);
  Verdict verdict;
  if (llvm::Error error = lead(
          [&] { return verifyOnRoot(directory, progress).moveInto(verdict); }))
    return error;
  return verdict;
}
