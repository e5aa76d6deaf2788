//===- Integrity.cpp - Which files a run owns, and if intact --------------===//

#include "Integrity.h"

#include "Checkpoint.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

#include <filesystem>

using namespace tile;
using namespace tile::universe;

llvm::Error ManifestEntry::check(const RunDirectory &run) const {
  llvm::Expected<std::string> actual = run.readDigest(file);
  if (!actual)
    return addContext(actual.takeError(), kManifestFile);
  if (StringRef(digest).equals_insensitive(*actual))
    return llvm::Error::success();
  return makeError("{0}: its SHA-256 is not the one in {1}", run.getPath(file),
                   kManifestFile);
}

llvm::Expected<std::vector<ManifestEntry>>
universe::readManifest(const RunDirectory &run) {
  auto manifest = run.readText(kManifestFile);
  if (!manifest)
    return manifest.takeError();
  SmallVector<StringRef> lines;
  llvm::SplitString((*manifest)->getBuffer(), lines, "\r\n");
  std::vector<ManifestEntry> entries;
  for (StringRef line : lines) {
    auto [digest, rest] = line.split(' ');
    if (digest.size() != 64 || rest.size() < 2)
      return makeError("{0}: entry {1} is not a digest and a name",
                       run.getPath(kManifestFile), entries.size() + 1);
    entries.push_back({digest.str(), rest.drop_front().str()});
  }
  return entries;
}

llvm::Error universe::checkDigests(const RunDirectory &run,
                                   ArrayRef<std::string> files) {
  if (!run.contains(kManifestFile))
    return llvm::Error::success();
  llvm::Expected<std::vector<ManifestEntry>> entries = readManifest(run);
  if (!entries)
    return entries.takeError();
  llvm::StringSet<> wanted(llvm::from_range, files);
  for (const ManifestEntry &entry : *entries)
    if (wanted.contains(entry.file))
      if (llvm::Error error = entry.check(run))
        return error;
  return llvm::Error::success();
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
