//===- File.cpp - Reads files, and writes them whole or not at all --------===//

#include "tile/Support/File.h"

#include "tile/Support/Error.h"
#include "tile/Support/OutputGroup.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>
#include <set>

#include <unistd.h>

using namespace tile;
namespace fs = llvm::sys::fs;

using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

/// A pipe is held in memory, and may never end.
constexpr size_t kMostPipedGibibytes = 2;

static llvm::Error describe(StringRef path, std::error_code code) {
  return addContext(llvm::errorCodeToError(code), path);
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

static llvm::Expected<Buffer> readStream(fs::file_t file, StringRef name) {
  constexpr size_t kChunkBytes = 1 << 16;

  SmallVector<char, 0> bytes;
  while (bytes.size() <= kMostPipedGibibytes << 30) {
    size_t size = bytes.size();
    bytes.resize_for_overwrite(size + kChunkBytes);
    llvm::Expected<size_t> count =
        fs::readNativeFile(file, MutableArrayRef(bytes).drop_front(size));
    if (!count)
      return count.takeError();
    bytes.truncate(size + *count);
    if (*count == 0)
      return std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes),
                                                             name);
  }
  return makeError("a pipe or a device may give at most {0} GiB; use a file",
                   kMostPipedGibibytes);
}

static llvm::Expected<Buffer> readPath(StringRef path) {
  if (path == "-")
    return readStream(fs::getStdinHandle(), "<stdin>");
  if (fs::is_regular_file(path)) {
    llvm::ErrorOr<Buffer> buffer = llvm::MemoryBuffer::getFile(path);
    if (buffer.getError() == std::errc::not_enough_memory)
      llvm::report_bad_alloc_error("cannot map a file");
    return llvm::errorOrToExpected(std::move(buffer));
  }
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
  return readStream(*file, path);
}

llvm::Expected<Buffer> tile::readFile(StringRef path) {
  llvm::Expected<Buffer> buffer = readPath(path);
  if (!buffer)
    return addContext(buffer.takeError(), path);
  return buffer;
}

//===----------------------------------------------------------------------===//
// Paths
//===----------------------------------------------------------------------===//

/// The one name of a descriptor of this process.
static std::string nameDescriptor(int descriptor) {
  return llvm::formatv("/proc/{0}/fd/{1}", getpid(), descriptor);
}

static bool isDescriptor(StringRef resolved) {
  return resolved.starts_with("/proc/");
}

/// One name for each file, whether or not it exists yet. Links are followed,
/// but not those of descriptors: a shell may have opened theirs to append.
static llvm::ErrorOr<std::string> resolve(StringRef path, int dashDescriptor) {
  constexpr int kMostLinks = 40;

  if (path == "-")
    return nameDescriptor(dashDescriptor);
  std::error_code code;
  std::filesystem::path name = std::filesystem::absolute(path.str(), code);
  for (int links = 0; !code && links < kMostLinks; ++links) {
    name = canonical(name.parent_path(), code) / name.filename();
    if (code)
      break;
    if (isDescriptor(name.native()) || !fs::is_symlink_file(name.native()))
      return name.native();
    name = name.parent_path() / read_symlink(name, code);
  }
  return code ? code
              : make_error_code(std::errc::too_many_symbolic_link_levels);
}

static bool isStandardStream(StringRef path, int descriptor) {
  llvm::ErrorOr<std::string> name = resolve(path, descriptor);
  return name && *name == nameDescriptor(descriptor);
}

/// Whether an output goes straight into what has the name, and replaces
/// nothing.
static bool isWrittenDirectly(StringRef resolved) {
  return isDescriptor(resolved) ||
         (fs::exists(resolved) && !fs::is_regular_file(resolved));
}

/// In a folder such as /tmp, only an owner may replace a file.
static bool isGuardedByFolder(StringRef name, const fs::file_status &file) {
  fs::file_status folder;
  return !fs::status(llvm::sys::path::parent_path(name), folder) &&
         (folder.permissions() & fs::sticky_bit) &&
         !llvm::is_contained({0U, file.getUser(), folder.getUser()}, geteuid());
}

/// What is wrong with the thing that has the name of an output, if any has.
static std::error_code checkPresent(StringRef name) {
  fs::file_status status;
  std::error_code code = fs::status(name, status);
  if (code == std::errc::no_such_file_or_directory && !isDescriptor(name))
    return {};
  if (code)
    return code;
  if (is_directory(status))
    return make_error_code(std::errc::is_a_directory);
  if (isDescriptor(name))
    return {};
  // Renaming would replace even a file that is protected.
  if (!fs::can_write(name) ||
      (is_regular_file(status) && isGuardedByFolder(name, status)))
    return make_error_code(std::errc::permission_denied);
  return {};
}

static llvm::Expected<std::string> resolveOutput(StringRef path) {
  llvm::ErrorOr<std::string> name = resolve(path, STDOUT_FILENO);
  if (std::error_code code = name ? checkPresent(*name) : name.getError())
    return describe(path, code);
  return *name;
}

llvm::Error tile::checkOutputPaths(ArrayRef<std::string> outputs,
                                   ArrayRef<std::string> inputs) {
  std::set<fs::UniqueID> read;
  int numPiped = 0;
  for (const std::string &path : inputs) {
    numPiped += isStandardStream(path, STDIN_FILENO);
    fs::file_status status;
    if (!(path == "-" ? fs::status(STDIN_FILENO, status)
                      : fs::status(path, status)) &&
        is_regular_file(status))
      read.insert(status.getUniqueID());
  }
  if (numPiped > 1)
    return makeError("standard input is named for two inputs");

  llvm::StringSet<> taken, folders;
  for (const std::string &path : outputs) {
    if (path.empty() || path == "/dev/null")
      continue;
    llvm::Expected<std::string> name = resolveOutput(path);
    if (!name)
      return name.takeError();
    if (!taken.insert(*name).second)
      return makeError("'{0}' is named for two outputs", path);
    if (fs::UniqueID id; !fs::getUniqueID(*name, id) && read.contains(id))
      return makeError("'{0}' is an input, and would be overwritten", path);
    // Only a try tells whether a folder takes files.
    if (StringRef folder = llvm::sys::path::parent_path(*name);
        !isWrittenDirectly(*name) && folders.insert(folder).second)
      if (auto file = UnfinishedFile::create(folder); !file)
        return describe(path, file.getError());
  }
  return llvm::Error::success();
}

llvm::raw_ostream &tile::getSummaryStream(ArrayRef<std::string> outputs) {
  bool isTaken = llvm::any_of(outputs, [](StringRef path) {
    return isStandardStream(path, STDOUT_FILENO);
  });
  return isTaken ? llvm::errs() : llvm::outs();
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

using Writer = function_ref<llvm::Error(llvm::raw_ostream &)>;

/// Takes the stream's error, with which its destructor would end the process.
static llvm::Error writeStream(StringRef path, llvm::raw_fd_ostream &stream,
                               Writer write) {
  llvm::Error error = write(stream);
  if (&stream == &llvm::outs())
    stream.flush();
  else
    stream.close();
  std::error_code code = stream.error();
  stream.clear_error();
  return llvm::joinErrors(std::move(error), describe(path, code));
}

static llvm::Error append(StringRef path, Writer write) {
  int descriptor = -1;
  if (std::error_code code = fs::openFileForWrite(
          path, descriptor, fs::CD_OpenExisting, fs::OF_Append))
    return describe(path, code);
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  return writeStream(path, stream, write);
}

/// llvm::writeToOutput would install signal handlers in a library's host.
static llvm::Error replace(StringRef path, const std::string &target,
                           Writer write) {
  auto file = UnfinishedFile::create(llvm::sys::path::parent_path(target));
  if (!file)
    return describe(path, file.getError());
  // Some file systems have no permissions to set.
  if (llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(target))
    std::ignore = fs::setPermissions((*file)->getDescriptor(), *permissions);
  if (llvm::Error error = write((*file)->getStream()))
    return error;
  return OutputGroup::run([&](OutputGroup &group) {
    return group.add(path, target, std::move(*file));
  });
}

llvm::Error tile::tryWriteFile(StringRef path, Writer write) {
  llvm::Expected<std::string> target = resolveOutput(path);
  if (!target)
    return target.takeError();
  if (*target == nameDescriptor(STDOUT_FILENO))
    return writeStream("standard output", llvm::outs(), write);
  if (isWrittenDirectly(*target))
    return append(path, write);
  return replace(path, *target, write);
}

llvm::Error tile::writeFile(StringRef path,
                            function_ref<void(llvm::raw_ostream &)> write) {
  return tryWriteFile(path, [&](llvm::raw_ostream &stream) {
    write(stream);
    return llvm::Error::success();
  });
}
