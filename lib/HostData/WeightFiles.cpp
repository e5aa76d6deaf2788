//===- WeightFiles.cpp - A model's weights, from several files ------------===//

#include "tile/HostData/WeightFiles.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace tile;

std::string tile::listNames(ArrayRef<std::string> names) {
  constexpr size_t kMostListed = 8;
  if (names.empty())
    return "none";
  std::string list =
      "'" + llvm::join(names.take_front(kMostListed), "', '") + "'";
  if (names.size() > kMostListed)
    list += llvm::formatv(" and {0} more", names.size() - kMostListed);
  return list;
}

llvm::Error WeightFiles::add(StringRef path, ArrayRef<std::string> wanted) {
  auto archive = TensorArchive::open(path);
  if (!archive)
    return archive.takeError();
  std::vector<std::string> names = (*archive)->getNames(), replaced;
  llvm::StringSet<> isWanted(llvm::from_range, wanted);
  bool isUsed = false;
  for (const std::string &name : names) {
    isUsed |= isWanted.contains(name);
    if (!isWanted.contains(name))
      unused.push_back(name);
    else if (!homes.insert_or_assign(name, files.size()).second)
      replaced.push_back(name);
  }
  if (!isUsed && !names.empty())
    return makeError("{0}: none of its names is one of the model's\n"
                     "  the file has: {1}\n  the model has: {2}",
                     path, listNames(names), listNames(wanted));
  if (!replaced.empty())
    warnings.push_back(
        llvm::formatv("{0} replaces what an earlier file gives for {1}", path,
                      listNames(replaced)));
  files.push_back({path.str(), std::move(*archive)});
  return llvm::Error::success();
}

llvm::Expected<WeightFiles> WeightFiles::open(ArrayRef<std::string> paths,
                                              ArrayRef<std::string> wanted) {
  WeightFiles weights;
  for (const std::string &path : paths)
    if (llvm::Error error = weights.add(path, wanted))
      return error;
  return weights;
}

llvm::Expected<HostTensor> WeightFiles::read(StringRef name) {
  return files[homes.at(name)].archive->read(name);
}
