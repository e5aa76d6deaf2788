//===- VerifyBatch.cpp - Checks a batch by executing it again -------------===//

#include "BatchPlan.h"
#include "Ranks/Messages.h"
#include "Verify/Comparison.h"
#include "Verify/Manifest.h"

#include "llvm/Support/Regex.h"

using namespace tile;
using namespace tile::universe;

constexpr const BatchKind *allKinds[] = {&kMatrixKind, &kEnsembleKind};

// The root looks, since the other ranks of a single run need not see its
// directory.
const BatchKind *universe::findBatchKind(StringRef path) {
  auto directory = llvm::expectedToOptional(RunDirectory::open(path));
  const auto *found = llvm::find_if(allKinds, [&](const BatchKind *kind) {
    return directory && directory->getCommand() == kind->command;
  });
  Message message;
  broadcast(message.put<size_t>(found - allKinds));
  auto index = message.take<size_t>();
  return index < std::size(allKinds) ? allKinds[index] : nullptr;
}

/// Executes all runs, and adds how their files differ to the root's `failures`.
static llvm::Error checkRuns(BatchPlan &plan, const RunDirectory &directory,
                             llvm::raw_ostream &progress,
                             std::vector<std::string> &failures) {
  llvm::Error ready = plan.join(directory);
  std::vector<int64_t> runs;
  if (!ready)
    llvm::append_range(runs, llvm::seq(plan.batch->size()));
  auto work = [&](int64_t run, function_ref<void(int64_t)> advance) {
    Comparison files(directory);
    plan.batch->setLeniency(files, plan.stored);
    files.noteFailure(
        addContext(plan.batch->check({run, files, advance}, files),
                   plan.batch->getName(run)));
    Message message;
    for (const std::string &failure : files.takeFailures())
      message.putText(failure);
    return message.getBytes().str();
  };
  return plan.spread(std::move(ready), runs, "verify", progress, work,
                     [&](std::string bytes) {
                       Message message(std::move(bytes));
                       while (!message.isExhausted())
                         failures.push_back(message.takeText().str());
                       return llvm::Error::success();
                     });
}

/// Checks that whatever is named as a run or an input is one of the batch's.
static llvm::Error checkForStrays(const BatchPlan &plan, Comparison &files) {
  llvm::StringSet<> own(llvm::from_range, plan.inputs.getFiles());
  for (int64_t run : llvm::seq(plan.batch->size()))
    own.insert(plan.batch->getName(run));
  llvm::Regex reserved(
      ("^(" + plan.kind.runNames + R"(|inputs/[0-9a-f]{64}\.[a-z]+)(/|$))")
          .str());
  auto names = files.getDirectory().listFiles();
  if (!names)
    return names.takeError();
  SmallVector<StringRef> groups;
  for (const std::string &name : *names)
    if (reserved.match(name, &groups) && !own.contains(groups[1]))
      files.fail(groups[1], plan.kind.file + " does not list it");
  return llvm::Error::success();
}

llvm::Expected<Verdict> universe::verifyBatch(const BatchKind &kind,
                                              StringRef path,
                                              llvm::raw_ostream &progress) {
  llvm::Expected<RunDirectory> directory = RunDirectory::openFinished(path);
  if (llvm::Error error = agree(directory.takeError()))
    return error;

  Verdict verdict;
  BatchPlan plan(kind);
  Comparison files(*directory);
  files.noteFailure(checkRuns(plan, *directory, progress, verdict.failures));
  if (!isRoot())
    return Verdict();
  if (!files.hasFailures()) {
    verdict.runs = plan.batch->size();
    plan.batch->setLeniency(files, plan.stored);
    files.writeJson(kind.file, plan.describe());
    files.noteFailure(plan.batch->summarise(files));
    files.noteFailure(checkForStrays(plan, files));
  }
  files.noteFailure(checkManifest(*directory, files, verdict));
  llvm::append_range(verdict.failures, files.takeFailures());
  llvm::sort(verdict.failures);
  return verdict;
}
