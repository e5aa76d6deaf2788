//===- RunDirectory.cpp - Reads the files of a run ------------------------===//

#include "tile/Universe/RunDirectory.h"

#include "Hasher.h"
#include "Run/StartingState.h"
#include "tile/Support/File.h"
#include "tile/Support/Json.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

using namespace tile;
using namespace tile::universe;
namespace fs = llvm::sys::fs;

/// A run of `kMaxListedFiles` cuts has checkpoints with half as much JSON.
constexpr size_t maxTextMebibytes = 256;

std::string universe::getCutFile(int64_t index) {
  return llvm::formatv("cuts/cut_{0:d5}.npz", index);
}
std::string universe::getObserverFile(int64_t carrier) {
  return llvm::formatv("observers/obs_{0}.npz", carrier);
}
std::string universe::getRecordFile(int64_t sweep) {
  return llvm::formatv("records/sweep_{0:d6}.npz", sweep);
}
std::string universe::getRecordGeneratorFile(int64_t sweep) {
  return llvm::formatv("records/sweep_{0:d6}.rng.json", sweep);
}
std::string universe::getSeriesFile(int64_t block) {
  return llvm::formatv("series/block_{0:d5}.npz", block);
}

std::string universe::getDigest(StringRef bytes) {
  Hasher hasher;
  hasher << bytes;
  return hasher.finish();
}

llvm::Expected<RunDirectory> RunDirectory::open(StringRef path) {
  llvm::SmallString<128> root;
  if (std::error_code code = fs::real_path(path, root))
    return makeError("{0}: {1}", path, code.message());
  if (!fs::is_directory(root))
    return makeError("{0} is not a directory", path);
  return RunDirectory(root.str().str());
}

llvm::Expected<RunDirectory> RunDirectory::openFinished(StringRef path) {
  llvm::Expected<RunDirectory> run = open(path);
  if (run && run->contains(kPlanFile))
    return makeError("{0} is unfinished; `{1} --resume` finishes it", path,
                     run->getCommand());
  return run;
}

bool RunDirectory::contains(StringRef name) const {
  return fs::exists(getPath(name));
}

StringRef RunDirectory::getCommand() const {
  // A run's directory may hold its user's files of any name.
  auto isMarkedBy = [&](StringRef file) {
    return contains(file) && !contains(kRunFile) && !contains("checkpoints");
  };
  if (isMarkedBy(kMatrixFile))
    return "dipoles";
  return isMarkedBy(kEnsembleFile) ? "ensemble" : "run";
}

llvm::Error RunDirectory::checkIsMadeBy(StringRef command) const {
  if (getCommand() == command)
    return llvm::Error::success();
  return makeError("{0} was made by `{1}`, and this needs a directory of `{2}`",
                   root, getCommand(), command);
}

llvm::Expected<std::string> RunDirectory::resolve(StringRef name) const {
  auto leadsOutside = [&] {
    return makeError("{0}: the path '{1}' leads outside the run", root, name);
  };
  if (name.starts_with("/") || llvm::is_contained(llvm::split(name, '/'), ".."))
    return leadsOutside();
  llvm::SmallString<128> real;
  if (std::error_code code = fs::real_path(getPath(name), real))
    return makeError("{0}: {1}", getPath(name), code.message());
  if (!real.starts_with(getPath("")))
    return leadsOutside();
  if (!fs::is_regular_file(real))
    return makeError("{0} is not a regular file", getPath(name));
  return real.str().str();
}

llvm::Expected<std::vector<std::string>> RunDirectory::listFiles() const {
  std::vector<std::string> names;
  std::error_code code;
  for (fs::recursive_directory_iterator
           it(root, code, /*follow_symlinks=*/false),
       end;
       !code && it != end; it.increment(code))
    if (fs::get_file_type(it->path(), /*Follow=*/false) ==
        fs::file_type::regular_file)
      names.push_back(it->path().substr(root.size() + 1));
  if (code)
    return makeError("{0}: {1}", root, code.message());
  llvm::sort(names);
  return names;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
RunDirectory::readBytes(StringRef name) const {
  llvm::Expected<std::string> path = resolve(name);
  return path ? readFile(*path) : path.takeError();
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
RunDirectory::readText(StringRef name) const {
  llvm::Expected<std::string> path = resolve(name);
  if (!path)
    return path.takeError();
  uint64_t size = 0;
  if (!fs::file_size(*path, size) && size > maxTextMebibytes << 20)
    return makeError("{0} is past the limit of {1} MiB", getPath(name),
                     maxTextMebibytes);
  return readFile(*path);
}

// Mapping a whole file would count against the run's peak memory.
llvm::Expected<std::string> RunDirectory::readDigest(StringRef name) const {
  llvm::Expected<std::string> path = resolve(name);
  if (!path)
    return path.takeError();
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(*path);
  if (!file)
    return addContext(file.takeError(), *path);
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
  Hasher hasher;
  std::array<char, 1 << 16> buffer;
  while (true) {
    llvm::Expected<size_t> count = fs::readNativeFile(*file, buffer);
    if (!count)
      return addContext(count.takeError(), *path);
    if (*count == 0)
      return hasher.finish();
    hasher.write(buffer.data(), *count);
  }
}

llvm::Expected<Json> RunDirectory::readJson(StringRef name) const {
  auto file = readText(name);
  if (!file)
    return file.takeError();
  llvm::Expected<Json> value = parseJson((*file)->getBuffer());
  if (!value)
    return addContext(value.takeError(), getPath(name));
  return value;
}

llvm::Error
RunDirectory::readJson(StringRef name,
                       function_ref<void(const Json &)> decode) const {
  llvm::Expected<Json> value = readJson(name);
  return value ? addContext(decodeJson(*value, decode), getPath(name))
               : value.takeError();
}

llvm::Expected<NpzReader> RunDirectory::openArchive(StringRef name) const {
  llvm::Expected<std::string> path = resolve(name);
  return path ? NpzReader::open(*path) : path.takeError();
}

ArrayReader RunDirectory::readArrays(StringRef name) const {
  return ArrayReader(openArchive(name));
}

llvm::Expected<RunPlan> RunDirectory::readPlan() const {
  if (llvm::Error error = checkIsMadeBy("run"))
    return error;
  bool isUnfinished = contains(kPlanFile);
  StringRef name = isUnfinished ? kPlanFile : kRunFile;
  llvm::Expected<Json> value = readJson(name);
  if (!value)
    return value.takeError();
  llvm::Expected<RunPlan> plan =
      RunPlan::parse(*value, isUnfinished ? kPlanSchema : kSchema);
  if (!plan)
    return addContext(plan.takeError(), getPath(name));
  if (llvm::Error error = readStoredStartingState(plan->config, *this))
    return error;
  return plan;
}
