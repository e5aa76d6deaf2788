//===- Integrity.cpp - Which files a run owns, and if intact --------------===//

#include "Integrity.h"

#include "Checkpoint.h"
#include "Ranks/Threads.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <filesystem>

using namespace tile;
using namespace tile::universe;

std::string universe::printDigest(StringRef file, StringRef digest) {
  return (digest + "  " + file + "\n").str();
}

/// Adds the lines of `file` to `digests`. A journal may end within a line, and
/// names a file again if it was written again.
static llvm::Error readDigests(const RunDirectory &run, StringRef file,
                               Digests &digests) {
  auto buffer = run.readText(file);
  if (!buffer)
    return buffer.takeError();
  bool isJournal = file == kJournalFile;
  StringRef text = (*buffer)->getBuffer();
  if (isJournal)
    text = text.take_front(text.rfind('\n') + 1);
  SmallVector<StringRef> lines;
  llvm::SplitString(text, lines, "\r\n");
  for (auto [number, line] : llvm::enumerate(lines)) {
    auto [digest, rest] = line.split(' ');
    if (digest.size() != 64 || rest.size() < 2) {
      if (isJournal)
        continue;
      return makeError("{0}: entry {1} is not a digest and a name",
                       run.getPath(file), number + 1);
    }
    std::string &known = digests[rest.drop_front().str()];
    if (!isJournal && !known.empty() && !digest.equals_insensitive(known))
      return makeError("{0}: entry {1} gives a file a second digest",
                       run.getPath(file), number + 1);
    known = digest.lower();
  }
  return llvm::Error::success();
}

llvm::Expected<Digests> universe::readManifest(const RunDirectory &run) {
  Digests digests;
  if (llvm::Error error = readDigests(run, kManifestFile, digests))
    return error;
  return digests;
}

llvm::Expected<Digests> universe::readRecordedDigests(const RunDirectory &run) {
  Digests digests;
  for (StringRef file : {kManifestFile, kJournalFile})
    if (run.contains(file))
      if (llvm::Error error = readDigests(run, file, digests))
        return error;
  return digests;
}

/// An archive has a checksum for each array.
static llvm::Error checkIsReadable(const RunDirectory &run, StringRef file) {
  if (file.ends_with(".json"))
    return run.readJson(file).takeError();
  if (!file.ends_with(".npz"))
    return run.resolve(file).takeError();
  llvm::Expected<NpzReader> archive = run.openArchive(file);
  if (!archive)
    return archive.takeError();
  auto begin = [](const NpyHeader &) -> llvm::Expected<int64_t> {
    return 1 << 20;
  };
  for (const std::string &name : archive->getNames())
    if (llvm::Error error =
            archive->read(name, {begin, [](int64_t, ArrayRef<char>) {}}))
      return error;
  return llvm::Error::success();
}

static llvm::Error checkFile(const RunDirectory &run, const Digests &digests,
                             const std::string &file) {
  auto recorded = digests.find(file);
  if (recorded == digests.end())
    return checkIsReadable(run, file);
  llvm::Expected<std::string> actual = run.readDigest(file);
  if (!actual || *actual == recorded->second)
    return actual.takeError();
  return makeError("{0}: its SHA-256 is not the one in {1}", run.getPath(file),
                   run.contains(kJournalFile) ? kJournalFile : kManifestFile);
}

std::vector<Damage> universe::findDamage(const RunDirectory &run,
                                         const Digests &digests,
                                         ArrayRef<std::string> files) {
  std::vector<Damage> damage(files.size());
  forEachTask(files.size(), [&](int64_t i, int) {
    damage[i] = {files[i], llvm::toString(checkFile(run, digests, files[i]))};
  });
  llvm::erase_if(damage, [](const Damage &one) { return one.message.empty(); });
  return damage;
}

llvm::Error universe::checkDigests(const RunDirectory &run,
                                   ArrayRef<std::string> files) {
  llvm::Expected<Digests> digests = readRecordedDigests(run);
  if (!digests)
    return digests.takeError();
  std::vector<std::string> recorded;
  llvm::copy_if(
      files, std::back_inserter(recorded),
      [&](const std::string &file) { return digests->contains(file); });
  std::vector<Damage> damage = findDamage(run, *digests, recorded);
  return damage.empty() ? llvm::Error::success()
                        : makeError("{0}", damage.front().message);
}

bool universe::isOutsideManifest(StringRef file) {
  return file == kManifestFile ||
         llvm::sys::path::filename(file) == kCardFile ||
         file.ends_with_insensitive(".html");
}

bool universe::isNumberedFile(StringRef file) {
  static const llvm::Regex numbered(
      "^(cuts/cut|series/block|records/sweep)_[0-9]+\\.(npz|rng\\.json)$");
  return Checkpoint::parse(file) || numbered.match(file);
}

llvm::Error universe::checkIsOutside(const RunDirectory &run, StringRef out) {
  std::error_code code;
  std::filesystem::path path = std::filesystem::absolute(out.str(), code);
  if (!code)
    path = std::filesystem::weakly_canonical(path, code);
  if (code)
    return makeError("--out {0}: {1}", out, code.message());
  if (!path.native().starts_with(run.getPath("")))
    return llvm::Error::success();
  return makeError("--out {0} is inside the run, whose manifest would not list "
                   "the new files; choose a directory outside it",
                   out);
}
