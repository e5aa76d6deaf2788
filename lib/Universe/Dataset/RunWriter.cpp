//===- RunWriter.cpp - Writes the files of a run --------------------------===//

#include "RunWriter.h"

#include "Checkpoint.h"
#include "Hasher.h"
#include "tile/Support/OutputGroup.h"
#include "tile/Support/Parallel.h"
#include "tile/Support/UnfinishedFile.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace tile;
using namespace tile::universe;
namespace fs = llvm::sys::fs;
using llvm::sys::path::parent_path;

constexpr llvm::StringLiteral kFolders[] = {
    "checkpoints", "cuts", "observers",   "records",
    "series",      "view", kResumeFolder, kStagingFolder};

constexpr int64_t npyPartBytes = 1 << 20;

/// A device serves flushes that wait together in one trip.
constexpr size_t pathsPerFlusher = 64, maxFlushers = 16;

static llvm::Error toError(std::error_code code, StringRef path) {
  return code ? makeError("{0}: {1}", path, code.message())
              : llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// Taking a directory
//===----------------------------------------------------------------------===//

/// The release called its unfinished files staged-*.
static bool isStaged(StringRef name) {
  return name.consume_front(kStagingFolder) && name.consume_front("/") &&
         (name.starts_with(UnfinishedFile::kPrefix) ||
          name.starts_with("staged-"));
}

/// Returns whether `name` is a file that a run keeps only until it finishes.
static bool isTemporary(StringRef name) {
  std::optional<Checkpoint> checkpoint = Checkpoint::parse(name);
  return llvm::is_contained({kPlanFile, kJournalFile, kArrivalsFile}, name) ||
         isStaged(name) || (checkpoint && checkpoint->isInterruption);
}

llvm::Error universe::checkIsUnused(StringRef path) {
  if (llvm::Error error = checkOutputFolder(path))
    return error;
  if (!fs::exists(path))
    return llvm::Error::success();
  llvm::StringSet<> own = {kStagingFolder, kResumeFolder, kJournalFile,
                           kArrivalsFile};
  std::string arrivals = (path + "/" + kArrivalsFile).str();
  if (fs::is_regular_file(arrivals))
    if (auto list = llvm::MemoryBuffer::getFile(arrivals))
      for (StringRef name : llvm::split((*list)->getBuffer(), '\n'))
        own.insert_range(ArrayRef({name, parent_path(name)}));

  std::error_code code;
  for (fs::recursive_directory_iterator
           it(path, code, /*follow_symlinks=*/false),
       end;
       !code && it != end; it.increment(code)) {
    StringRef name = StringRef(it->path()).drop_front(path.size()).ltrim('/');
    if (!own.contains(name) && !isStaged(name))
      return makeError(
          "--out {0} is not empty; choose another directory, or use "
          "--resume to go on with a run in it",
          path);
  }
  return toError(code, path);
}

llvm::Error universe::checkFolder(StringRef path) {
  if (fs::is_symlink_file(path))
    return makeError("{0} is a link, which could lead outside the run", path);
  if (fs::exists(path) && !fs::is_directory(path))
    return makeError("{0} is not a directory", path);
  return llvm::Error::success();
}

llvm::Expected<std::unique_ptr<RunWriter>> RunWriter::open(StringRef path,
                                                           bool isNew) {
  int numNewFolders = 0;
  for (StringRef folder = path; !folder.empty() && !fs::exists(folder);
       folder = parent_path(folder))
    ++numNewFolders;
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

  for (StringRef folder = parent_path(directory->getPath());
       !folder.empty() && numNewFolders-- > 0; folder = parent_path(folder))
    writer->noteUnflushed(folder);
  if (isNew)
    if (llvm::Error error = checkIsUnused(path))
      return error;
  if (llvm::Error error = writer->takeOver(isNew))
    return error;
  return writer;
}

llvm::Error RunWriter::takeOver(bool isNew) {
  // A run that could not be finished is refused while it is still whole.
  for (StringRef folder : kFolders)
    if (llvm::Error error = checkFolder(directory.getPath(folder)))
      return error;
  if (!isNew)
    return readRecordedDigests(directory).moveInto(digests);

  llvm::Expected<std::vector<std::string>> leftovers = directory.listFiles();
  if (!leftovers)
    return leftovers.takeError();
  if (leftovers->empty())
    return llvm::Error::success();
  for (const std::string &name : *leftovers)
    if (name != kArrivalsFile)
      remove(name);
  noteFailure(commit());
  remove(kArrivalsFile);
  return getError();
}

RunWriter::~RunWriter() {
  llvm::consumeError(wait());
  waitForSeal();
  if (journal)
    journal->clear_error();
  ::close(lock);
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

void RunWriter::noteFailure(llvm::Error error) {
  std::string message = llvm::toString(std::move(error));
  std::lock_guard guard(mutex);
  if (failure.empty())
    failure = message;
}

llvm::Error RunWriter::getError() {
  std::lock_guard guard(mutex);
  return failure.empty() ? llvm::Error::success() : makeError("{0}", failure);
}

llvm::Error RunWriter::makeFolder(StringRef folder) {
  if (folder.empty())
    return llvm::Error::success();
  if (llvm::Error error = makeFolder(parent_path(folder)))
    return error;
  std::string path = directory.getPath(folder);
  // Whoever sees the folder must also see that its parent is unflushed.
  std::lock_guard guard(mutex);
  if (llvm::Error error = checkFolder(path))
    return error;
  if (fs::exists(path))
    return llvm::Error::success();
  unflushed.insert(parent_path(path).str());
  return toError(
      fs::create_directory(path, /*IgnoreExisting=*/true, fs::all_all), path);
}

llvm::Error RunWriter::tryWrite(StringRef name, bool isLast, Content content) {
  for (StringRef folder : {StringRef(kStagingFolder), parent_path(name)})
    if (llvm::Error error = makeFolder(folder))
      return error;
  std::string path = directory.getPath(name);
  auto file = UnfinishedFile::create(directory.getPath(kStagingFolder));
  if (!file)
    return toError(file.getError(), path);
  Hasher hasher(&(*file)->getStream());
  content(hasher);

  // Neither is ever taken over as it is.
  if (!isOutsideManifest(name) && name != kPlanFile && name != kArrivalsFile)
    if (llvm::Error error = record(name, hasher.finish()))
      return error;
  if (isLast)
    if (llvm::Error error = flush())
      return error;
  if (llvm::Error error = toError((*file)->publish(path, isLast), path))
    return error;
  noteUnflushed(parent_path(path));
  if (isLast)
    return flush();
  noteUnflushed(path);
  return llvm::Error::success();
}

void RunWriter::write(StringRef name, bool isLast, Content content) {
  if (!llvm::errorToBool(getError()))
    noteFailure(
        addContext(tryWrite(name, isLast, content), "cannot write " + name));
}

void RunWriter::writeText(StringRef name, StringRef text) {
  write(name, /*isLast=*/false,
        [&](llvm::raw_ostream &stream) { stream << text; });
}

void RunWriter::writeNpy(StringRef name, const NpyHeader &header,
                         const NpzWriter::Producer &producer) {
  write(name, /*isLast=*/false, [&](llvm::raw_ostream &stream) {
    stream << header.encode();
    int64_t size = header.getNumBytes();
    std::vector<char> part;
    for (int64_t done = 0; done < size; done += part.size()) {
      part.resize(std::min(npyPartBytes, size - done));
      producer(done / header.type.bytes, part);
      stream.write(part.data(), part.size());
    }
  });
}

void RunWriter::writeArrays(StringRef name, const NpzWriter &arrays) {
  write(name, /*isLast=*/false,
        [&](llvm::raw_ostream &stream) { arrays.write(stream); });
}

// No later run would mend what a power cut left of it.
void RunWriter::writeUnlessPresent(StringRef name, StringRef text) {
  if (!directory.contains(name))
    writeLast(name, text);
}

void RunWriter::announce(ArrayRef<std::string> names) {
  if (!names.empty())
    writeLast(kArrivalsFile, llvm::join(names, "\n"));
}

void RunWriter::copy(const RunDirectory &source, StringRef name) {
  auto bytes = source.readBytes(name);
  if (bytes)
    writeText(name, (*bytes)->getBuffer());
  else
    noteFailure(bytes.takeError());
}

void RunWriter::remove(StringRef name) {
  // What is removed may be what the latest seal is to replace.
  waitForSeal();
  if (llvm::errorToBool(getError()))
    return;
  std::string path = directory.getPath(name);
  llvm::Error error = makeFolder(parent_path(name));
  noteFailure(error ? std::move(error) : toError(fs::remove(path), path));
  std::lock_guard guard(mutex);
  digests.erase(name.str());
  unflushed.erase(path);
  unflushed.insert(parent_path(path).str());
}

//===----------------------------------------------------------------------===//
// Durability
//===----------------------------------------------------------------------===//

void RunWriter::noteUnflushed(StringRef path) {
  std::lock_guard guard(mutex);
  unflushed.insert(path.str());
}

llvm::Error RunWriter::flush() {
  std::lock_guard turn(flushing);
  std::unique_lock guard(mutex);
  std::set<std::string> paths = std::exchange(unflushed, {});
  guard.unlock();
  std::vector<std::error_code> codes(paths.size());
  size_t threads =
      std::clamp<size_t>(paths.size() / pathsPerFlusher, 1, maxFlushers);
  auto flushShare = [&](size_t thread) {
    for (auto [i, path] : llvm::enumerate(paths))
      if (i % threads == thread)
        codes[i] = flushToDevice(path);
  };
  std::vector<std::future<void>> others;
  for (size_t thread = 1; thread < threads; ++thread)
    others.push_back(runOnOwnThread([&, thread] { flushShare(thread); }));
  flushShare(0);
  for (std::future<void> &other : others)
    other.get();
  for (auto [code, path] : llvm::zip_equal(codes, paths))
    if (code)
      return toError(code, path);
  return llvm::Error::success();
}

void RunWriter::waitForSeal() {
  std::lock_guard guard(sealing);
  sealed = {};
}

void RunWriter::writeLast(StringRef name, StringRef text) {
  seal(name, text.str());
  waitForSeal();
}

void RunWriter::seal(StringRef name, std::string text) {
  llvm::consumeError(wait());
  std::lock_guard guard(sealing);
  sealed = {};
  sealed = startWriting([this, name = name.str(), text = std::move(text)] {
    write(name, /*isLast=*/true, [&](llvm::raw_ostream &out) { out << text; });
  });
}

llvm::Error RunWriter::commit() {
  llvm::consumeError(wait());
  waitForSeal();
  noteFailure(flush());
  return getError();
}

//===----------------------------------------------------------------------===//
// Digests
//===----------------------------------------------------------------------===//

/// An earlier journal may end within a line, so none is ever continued.
llvm::Error RunWriter::restartJournal() {
  std::string path = directory.getPath(kJournalFile);
  auto file = UnfinishedFile::create(directory.getPath(kStagingFolder));
  if (!file)
    return toError(file.getError(), path);
  for (const auto &[name, digest] : digests)
    (*file)->getStream() << printDigest(name, digest);
  std::error_code code = (*file)->publish(path, /*flushesFirst=*/true);
  if (code)
    return toError(code, path);
  unflushed.insert(parent_path(path).str());
  auto stream =
      std::make_unique<llvm::raw_fd_ostream>(path, code, fs::OF_Append);
  if (!code)
    journal = std::move(stream);
  return toError(code, path);
}

llvm::Error RunWriter::record(StringRef name, StringRef digest) {
  std::lock_guard guard(mutex);
  if (!journal)
    if (llvm::Error error = restartJournal())
      return error;
  digests[name.str()] = digest;
  *journal << printDigest(name, digest);
  journal->flush();
  std::string path = directory.getPath(kJournalFile);
  unflushed.insert(path);
  return toError(journal->error(), path);
}

/// Takes the digests of those files that have none recorded as they are now.
llvm::Error RunWriter::adopt(ArrayRef<std::string> names) {
  for (const std::string &name : names)
    if (!digests.contains(name))
      if (llvm::Error error =
              directory.readDigest(name).moveInto(digests[name]))
        return error;
  return llvm::Error::success();
}

void RunWriter::keepDigests(ArrayRef<std::string> names) {
  auto restart = [&]() -> llvm::Error {
    if (llvm::Error error = makeFolder(kStagingFolder))
      return error;
    llvm::StringSet<> isKept(llvm::from_range, names);
    std::lock_guard guard(mutex);
    std::erase_if(digests, [&](const Digests::value_type &entry) {
      return !isKept.contains(entry.first);
    });
    if (llvm::Error error = adopt(names))
      return error;
    return restartJournal();
  };
  if (!llvm::errorToBool(getError()))
    noteFailure(restart());
}

bool RunWriter::isIntact(StringRef name) {
  std::unique_lock guard(mutex);
  auto found = digests.find(name.str());
  if (found == digests.end())
    return false;
  std::string recorded = found->second;
  guard.unlock();
  return llvm::expectedToOptional(directory.readDigest(name)) == recorded;
}

llvm::Error RunWriter::writeManifest() {
  llvm::Expected<std::vector<std::string>> names = directory.listFiles();
  if (!names)
    return names.takeError();
  llvm::erase_if(*names, [](StringRef name) {
    return isOutsideManifest(name) || isTemporary(name) || name.contains('\n');
  });
  if (llvm::Error error = adopt(*names))
    return error;
  std::string manifest;
  for (const auto &[name, digest] : digests)
    if (!isTemporary(name))
      manifest += printDigest(name, digest);
  writeLast(kManifestFile, manifest);
  return getError();
}

llvm::Error RunWriter::finish(bool hasManifest) {
  if (llvm::Error error = commit())
    return error;
  if (hasManifest)
    if (llvm::Error error = writeManifest())
      return error;
  llvm::Expected<std::vector<std::string>> names = directory.listFiles();
  if (!names)
    return names.takeError();
  for (const std::string &name : *names)
    if (isTemporary(name) && name != kPlanFile)
      remove(name);
  // Without its plan, the run counts as finished.
  noteFailure(commit());
  remove(kPlanFile);
  if (llvm::Error error = commit())
    return error;
  for (StringRef folder : {kStagingFolder, kResumeFolder}) {
    std::string path = directory.getPath(folder);
    std::error_code code = fs::remove(path);
    if (code != std::errc::directory_not_empty)
      noteFailure(toError(code, path));
  }
  return getError();
}
