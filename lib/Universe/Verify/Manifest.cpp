//===- Manifest.cpp - Checks a directory against its manifest -------------===//

#include "Manifest.h"

#include "Dataset/Integrity.h"

using namespace tile;
using namespace tile::universe;

llvm::Error universe::checkManifest(const RunDirectory &run, Comparison &files,
                                    Verdict &verdict) {
  llvm::Expected<Digests> digests = readManifest(run);
  if (!digests)
    return digests.takeError();
  std::vector<std::string> listed;
  llvm::copy_if(llvm::make_first_range(*digests), std::back_inserter(listed),
                std::not_fn(isOutsideManifest));
  verdict.files = listed.size();
  for (const Damage &damage : findDamage(run, *digests, listed))
    files.noteFailure(makeError("{0}", damage.message));
  llvm::Expected<std::vector<std::string>> names = run.listFiles();
  if (!names)
    return names.takeError();
  for (const std::string &file : *names)
    if (!digests->contains(file) && !isOutsideManifest(file))
      files.fail(file, kManifestFile + " does not list it");
  return llvm::Error::success();
}
