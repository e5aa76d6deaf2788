//===- Verify.cpp - Checks a run by executing it again --------------------===//

#include "Comparison.h"
#include "Dataset/Checkpoint.h"
#include "Dataset/Integrity.h"
#include "Reexecution.h"

#include "llvm/ADT/StringSet.h"

using namespace tile;
using namespace tile::universe;

static llvm::Error checkManifest(const RunDirectory &run, Comparison &files,
                                 Verdict &verdict) {
  llvm::Expected<std::vector<ManifestEntry>> entries = readManifest(run);
  if (!entries)
    return entries.takeError();
  llvm::StringSet<> listed = {kManifestFile, kCardFile};
  for (const ManifestEntry &entry : *entries) {
    listed.insert(entry.file);
    ++verdict.files;
    files.note(entry.check(run));
  }
  llvm::Expected<std::vector<std::string>> names = run.listFiles();
  if (!names)
    return names.takeError();
  for (const std::string &file : *names)
    if (!listed.contains(file))
      files.note(makeError("{0}: {1} does not list it", run.getPath(file),
                           kManifestFile));
  return llvm::Error::success();
}

/// Checks that run.json lists exactly the numbered files that are there.
static llvm::Error checkContents(const RunDirectory &run,
                                 const Contents &contents, Comparison &files) {
  llvm::StringSet<> listed;
  for (const std::string &file : contents.getFiles()) {
    listed.insert(file);
    files.note(addContext(run.resolve(file).takeError(), kRunFile));
  }
  llvm::Expected<std::vector<std::string>> names = run.listFiles();
  if (!names)
    return names.takeError();
  for (const std::string &file : *names)
    if (isNumberedFile(file) && !listed.contains(file))
      files.note(
          makeError("{0}: {1} does not list it", run.getPath(file), kRunFile));
  return llvm::Error::success();
}

/// A run that is not marked as edited claims to hold what the format defines.
/// If its law is worded otherwise than this release's, ours must agree with it.
static llvm::Error checkClaim(const RunDirectory &run, RunPlan plan,
                              const Listing &listing, Comparison &files,
                              llvm::raw_ostream &progress) {
  if (plan.law.isEdited())
    return llvm::Error::success();
  Law shipped = Law::getShipped(plan.config.twists);
  if (shipped.isSameAs(plan.law))
    return llvm::Error::success();
  plan.law = std::move(shipped);
  Verdict second;
  if (llvm::Error error = reexecute(run, plan, listing, second, progress))
    return error;
  if (!second.failures.empty())
    files.fail(kRunFile, "config.cost is not custom, but the data is not that "
                         "of the shipped law: " +
                             second.failures.front());
  return llvm::Error::success();
}

static llvm::Error checkData(const RunDirectory &run, Comparison &files,
                             Verdict &verdict, llvm::raw_ostream &progress) {
  llvm::Expected<RunPlan> plan = run.readPlan();
  if (!plan)
    return plan.takeError();
  Listing listing;
  if (llvm::Error error = run.readJson(kRunFile, listing))
    return error;
  files.note(checkContents(run, listing.contents, files));
  if (llvm::Error error = reexecute(run, *plan, listing, verdict, progress))
    return error;
  return verdict.failures.empty()
             ? checkClaim(run, std::move(*plan), listing, files, progress)
             : llvm::Error::success();
}

llvm::Expected<Verdict> universe::verify(StringRef directory,
                                         llvm::raw_ostream &progress) {
  llvm::Expected<RunDirectory> run = RunDirectory::openFinished(directory);
  if (!run)
    return run.takeError();
  Verdict verdict;
  Comparison files(*run, verdict.failures);
  files.note(checkManifest(*run, files, verdict));
  files.note(checkData(*run, files, verdict, progress));
  return verdict;
}
