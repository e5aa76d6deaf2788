//===- UnfinishedFile.cpp - A file that is named once it is whole ---------===//

#include "tile/Support/UnfinishedFile.h"

#include "tile/Support/File.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

#include <fcntl.h>
#include <unistd.h>

using namespace tile;
namespace fs = llvm::sys::fs;

/// A file without a name is linked through its entry here.
constexpr llvm::StringLiteral kDescriptorFolder = "/proc/self/fd/";

static bool removesOnSignal = false;

void tile::removeUnfinishedFilesOnSignal() { removesOnSignal = true; }

static std::error_code check(int result) {
  return result < 0 ? llvm::errnoAsErrorCode() : std::error_code();
}

/// Some file systems have nothing to flush, and say so with EINVAL.
static std::error_code flushDescriptor(int descriptor) {
  std::error_code code = check(::fsync(descriptor));
  return code == std::errc::invalid_argument ? std::error_code() : code;
}

std::error_code tile::flushToDevice(StringRef path) {
  int descriptor = ::open(path.str().c_str(), O_RDONLY | O_CLOEXEC);
  // A drop box takes files, but nobody may open it.
  if (descriptor < 0)
    return errno == EACCES ? std::error_code() : llvm::errnoAsErrorCode();
  llvm::scope_exit close([&] { ::close(descriptor); });
  return flushDescriptor(descriptor);
}

std::string UnfinishedFile::makeName(StringRef folder) {
  // Not derived from the final name, which may be as long as names can be.
  llvm::SmallString<32> unique;
  fs::createUniquePath(kPrefix + "%%%%%%%%%%%%.tmp", unique,
                       /*MakeAbsolute=*/false);
  return (folder + "/" + unique).str();
}

llvm::ErrorOr<std::unique_ptr<UnfinishedFile>>
UnfinishedFile::create(StringRef folder) {
  std::string name = makeName(folder);
  int descriptor = ::open(folder.str().c_str(),
                          O_TMPFILE | O_WRONLY | O_CLOEXEC, /*mode=*/0666);
  if (descriptor >= 0 && !fs::exists(kDescriptorFolder))
    ::close(std::exchange(descriptor, -1));
  bool isNamed = descriptor < 0;
  if (isNamed)
    if (std::error_code code =
            fs::openFileForWrite(name, descriptor, fs::CD_CreateNew))
      return code;
  return std::unique_ptr<UnfinishedFile>(
      new UnfinishedFile(descriptor, std::move(name), isNamed));
}

UnfinishedFile::UnfinishedFile(int descriptor, std::string name, bool isNamed)
    : descriptor(descriptor), stream(descriptor, /*shouldClose=*/false),
      name(std::move(name)), isNamed(isNamed) {
  if (isNamed && removesOnSignal)
    llvm::sys::RemoveFileOnSignal(this->name);
}

UnfinishedFile::~UnfinishedFile() {
  // The stream would end the process with an error that nobody took.
  stream.flush();
  stream.clear_error();
  if (descriptor >= 0)
    ::close(descriptor);
  if (!isNamed)
    return;
  std::ignore = fs::remove(name);
  llvm::sys::DontRemoveFileOnSignal(name);
}

std::error_code UnfinishedFile::link(const std::string &path) const {
  std::string entry = (kDescriptorFolder + llvm::Twine(descriptor)).str();
  return check(::linkat(AT_FDCWD, entry.c_str(), AT_FDCWD, path.c_str(),
                        AT_SYMLINK_FOLLOW));
}

std::error_code UnfinishedFile::takeTemporaryName() {
  if (isNamed)
    return {};
  if (std::error_code code = link(name))
    return code;
  isNamed = true;
  return {};
}

std::error_code UnfinishedFile::flush() {
  stream.flush();
  return stream.has_error() ? stream.error() : flushDescriptor(descriptor);
}

std::error_code UnfinishedFile::close() {
  if (!isNamed && removesOnSignal)
    llvm::sys::RemoveFileOnSignal(name);
  if (std::error_code code = flush())
    return code;
  if (std::error_code code = takeTemporaryName())
    return code;
  return check(::close(std::exchange(descriptor, -1)));
}

std::error_code UnfinishedFile::rename(StringRef path) {
  // Only renaming can replace a file.
  if (!isNamed)
    if (std::error_code code = link(path.str()); code != std::errc::file_exists)
      return code;
  if (std::error_code code = takeTemporaryName())
    return code;
  return fs::rename(name, path);
}

std::error_code UnfinishedFile::publish(StringRef path, bool flushesFirst) {
  stream.flush();
  // A network file system reports a full disk only as it flushes.
  if (!flushesFirst && !isNamed && !stream.has_error())
    // Only a hint, which shortens a later flush.
    ::sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
  else if (std::error_code code = flush())
    return code;
  return rename(path);
}
