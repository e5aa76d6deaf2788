//===- RunWriter.cpp - Writes the files of a run --------------------------===//

#include "RunWriter.h"

#include "Checkpoint.h"
#include "tile/Support/File.h"
#include "tile/Universe/Json.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace tile;
using namespace tile::universe;
namespace fs = llvm::sys::fs;

constexpr llvm::StringLiteral stagingFolder = "resume/partial";
constexpr llvm::StringLiteral stagingPrefix = "resume/partial/staged-";
/// What `writeFile` calls a staged file until it is whole.
constexpr llvm::StringLiteral unfinishedPrefix = "resume/partial/unfinished-";

constexpr llvm::StringLiteral kFolders[] = {
    "checkpoints", "cuts", "observers",   "records",
    "series",      "view", kResumeFolder, stagingFolder};

/// Bounds the memory of files that wait to be written.
constexpr size_t maxPending = 2;

std::launch universe::getLaunchPolicy() {
  return llvm::parallel::strategy.compute_thread_count() > 1
             ? std::launch::async
             : std::launch::deferred;
}

static llvm::Error toError(std::error_code code, StringRef path) {
  return code ? makeError("{0}: {1}", path, code.message())
              : llvm::Error::success();
}

static bool isStaged(StringRef name) {
  return name.starts_with(stagingPrefix) || name.starts_with(unfinishedPrefix);
}

llvm::Error universe::checkIsUnused(StringRef path) {
  if (!fs::exists(path))
    return llvm::Error::success();
  std::error_code code;
  for (fs::recursive_directory_iterator
           it(path, code, /*follow_symlinks=*/false),
       end;
       !code && it != end; it.increment(code)) {
    StringRef name = StringRef(it->path()).drop_front(path.size()).ltrim('/');
    if (name != kResumeFolder && name != stagingFolder && !isStaged(name))
      return makeError(
          "--out {0} is not empty; choose another directory, or use "
          "--resume to go on with a run in it",
          path);
  }
  return toError(code, path);
}

static llvm::Error checkFolder(StringRef path) {
  if (fs::is_symlink_file(path))
    return makeError("{0} is a link, which could lead outside the run", path);
  if (fs::exists(path) && !fs::is_directory(path))
    return makeError("{0} is not a directory", path);
  return llvm::Error::success();
}

/// Refuses a run that could not be finished, while it is still whole.
static llvm::Error checkFolders(const RunDirectory &directory) {
  for (StringRef folder : kFolders)
    if (llvm::Error error = checkFolder(directory.getPath(folder)))
      return error;
  return llvm::Error::success();
}

llvm::Expected<std::unique_ptr<RunWriter>> RunWriter::open(StringRef path,
                                                           bool isNew) {
  if (llvm::Error error = toError(
          fs::create_directories(path, /*IgnoreExisting=*/true, fs::all_all),
          path))
    return error;
  llvm::Expected<RunDirectory> directory = RunDirectory::open(path);
  if (!directory)
    return directory.takeError();
  int lock = ::open(path.str().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0)
    return toError(llvm::errnoAsErrorCode(), path);
  std::unique_ptr<RunWriter> writer(new RunWriter(*directory, lock));
  if (::flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return makeError("another process is writing to {0}", path);
  if (llvm::Error error =
          isNew ? checkIsUnused(path) : checkFolders(*directory))
    return error;
  return writer;
}

RunWriter::~RunWriter() {
  pending.clear();
  ::close(lock);
}

llvm::Error RunWriter::makeFolder(StringRef folder) const {
  if (folder.empty())
    return llvm::Error::success();
  assert(llvm::is_contained(kFolders, folder) && "a folder is not listed");
  if (llvm::Error error = makeFolder(llvm::sys::path::parent_path(folder)))
    return error;
  std::string path = directory.getPath(folder);
  if (llvm::Error error = checkFolder(path))
    return error;
  return toError(
      fs::create_directory(path, /*IgnoreExisting=*/true, fs::all_all), path);
}

llvm::Error
RunWriter::writeAndMove(StringRef name,
                        function_ref<llvm::Error(StringRef)> writeTo) {
  for (StringRef folder :
       {StringRef(stagingFolder), llvm::sys::path::parent_path(name)})
    if (llvm::Error error = makeFolder(folder))
      return error;
  std::string flatName = name.str();
  llvm::replace(flatName, '/', '-');
  std::string staged = directory.getPath(stagingPrefix) + flatName;
  std::string path = directory.getPath(name);
  // A link or a pipe of this name would be written through.
  if (::unlink(staged.c_str()) != 0 && errno != ENOENT)
    return toError(llvm::errnoAsErrorCode(), staged);
  if (llvm::Error error = writeTo(staged))
    return error;
  if (llvm::Error error = toError(fs::rename(staged, path), path))
    return error;

  llvm::Expected<std::string> digest = directory.readDigest(name);
  if (!digest)
    return digest.takeError();
  std::lock_guard guard(mutex);
  digests[name] = *digest;
  return llvm::Error::success();
}

void RunWriter::write(StringRef name,
                      function_ref<llvm::Error(StringRef)> writeTo) {
  if (!llvm::errorToBool(getError()))
    noteFailure(
        addContext(writeAndMove(name, writeTo), "cannot write " + name));
}

void RunWriter::noteFailure(llvm::Error error) {
  std::string message = llvm::toString(std::move(error));
  std::lock_guard guard(mutex);
  if (failure.empty())
    failure = message;
}

void RunWriter::writeText(StringRef name, StringRef text) {
  write(name, [&](StringRef path) {
    return writeFile(path, [&](llvm::raw_ostream &stream) { stream << text; });
  });
}

void RunWriter::writeJson(StringRef name, const llvm::json::Value &value) {
  writeText(name, printJson(value));
}

void RunWriter::writeBytesAsNpy(StringRef name, ArrayRef<int8_t> values) {
  write(name, [&](StringRef path) {
    return writeNpy(
        path, {NpyType::of<int8_t>(), {static_cast<int64_t>(values.size())}},
        {reinterpret_cast<const char *>(values.data()), values.size()});
  });
}

void RunWriter::writeArrays(StringRef name, const NpzWriter &arrays) {
  write(name, [&](StringRef path) { return arrays.write(path); });
}

void RunWriter::writeArraysLater(StringRef name, NpzWriter arrays) {
  if (getLaunchPolicy() == std::launch::deferred)
    return writeArrays(name, arrays);
  if (pending.size() == maxPending)
    pending.pop_front();
  pending.push_back(
      std::async(std::launch::async, [this, name = name.str(),
                                      arrays = std::move(arrays)]() mutable {
        writeArrays(name, std::exchange(arrays, {}));
      }));
}

void RunWriter::remove(StringRef name) {
  if (llvm::errorToBool(getError()))
    return;
  std::string path = directory.getPath(name);
  llvm::Error error = makeFolder(llvm::sys::path::parent_path(name));
  noteFailure(error ? std::move(error) : toError(fs::remove(path), path));
}

llvm::Error RunWriter::getError() {
  std::lock_guard guard(mutex);
  return failure.empty() ? llvm::Error::success() : makeError("{0}", failure);
}

llvm::Error RunWriter::wait() {
  pending.clear();
  return getError();
}

/// Returns whether `name` is a file that a run keeps only until it finishes.
static bool isTemporary(StringRef name) {
  std::optional<Checkpoint> checkpoint = Checkpoint::parse(name);
  return name == kPlanFile || isStaged(name) ||
         (checkpoint && checkpoint->isInterruption);
}

llvm::Error RunWriter::writeManifest() {
  if (llvm::Error error = wait())
    return error;
  llvm::Expected<std::vector<std::string>> names = directory.listFiles();
  if (!names)
    return names.takeError();
  std::string manifest;
  for (StringRef name : *names) {
    if (name == kManifestFile || name == kCardFile || isTemporary(name) ||
        name.contains('\n'))
      continue;
    if (!digests.contains(name))
      if (llvm::Error error =
              directory.readDigest(name).moveInto(digests[name]))
        return error;
    manifest += digests[name] + "  " + name.str() + "\n";
  }
  writeText(kManifestFile, manifest);
  return getError();
}

llvm::Error RunWriter::finish() {
  if (llvm::Error error = wait())
    return error;
  if (llvm::Error error = makeFolder(stagingFolder))
    return error;
  llvm::Expected<std::vector<std::string>> names = directory.listFiles();
  if (!names)
    return names.takeError();
  for (const std::string &name : *names)
    if (isTemporary(name))
      remove(name);
  for (StringRef folder : {stagingFolder, kResumeFolder}) {
    std::string path = directory.getPath(folder);
    std::error_code code = fs::remove(path);
    if (code != std::errc::directory_not_empty)
      noteFailure(toError(code, path));
  }
  return getError();
}
