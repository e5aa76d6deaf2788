//===- File.cpp - Files that appear whole or not at all -------------------===//

#include "tile/Support/File.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

llvm::Error tile::writeFile(StringRef path,
                            function_ref<void(llvm::raw_ostream &)> write) {
  return llvm::writeToOutput(
      path, [&](llvm::raw_ostream &stream) -> llvm::Error {
        write(stream);
        stream.flush();
        auto *file = dynamic_cast<llvm::raw_fd_ostream *>(&stream);
        if (!file || !file->has_error())
          return llvm::Error::success();
        std::error_code code = file->error();
        file->clear_error();
        return makeError("{0}: {1}", path, code.message());
      });
}

/// One name for each file, whether or not it exists yet.
static llvm::Expected<std::string> resolve(llvm::StringRef path) {
  namespace fs = llvm::sys::fs;
  llvm::SmallString<128> real;
  if (fs::real_path(path, real)) {
    llvm::StringRef parent = llvm::sys::path::parent_path(path);
    if (std::error_code code =
            fs::real_path(parent.empty() ? "." : parent, real))
      return llvm::createFileError(path, code);
    llvm::sys::path::append(real, llvm::sys::path::filename(path));
  }
  if (fs::is_directory(real))
    return llvm::createFileError(
        path, std::make_error_code(std::errc::is_a_directory));
  return std::string(real);
}

llvm::Error tile::checkOutputPaths(ArrayRef<std::string> outputs,
                                   ArrayRef<std::string> inputs) {
  llvm::StringSet<> taken;
  for (const std::string &path : outputs) {
    if (path.empty() || path == "/dev/null")
      continue;
    llvm::Expected<std::string> name = path == "-" ? path : resolve(path);
    if (!name)
      return name.takeError();
    if (!taken.insert(*name).second)
      return makeError("'{0}' is named for two outputs", path);
    for (const std::string &input : inputs)
      if (llvm::sys::fs::equivalent(path, input))
        return makeError("'{0}' is an input, and would be overwritten", path);
  }
  return llvm::Error::success();
}
