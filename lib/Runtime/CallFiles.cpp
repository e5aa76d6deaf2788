//===- CallFiles.cpp - Writes recorded kernel calls to a folder -----------===//

#include "tile/Runtime/CallFiles.h"

#include "FileNames.h"

#include "tile/Support/File.h"

#include "llvm/Support/FileSystem.h"

using namespace tile;
namespace fs = llvm::sys::fs;

llvm::Error tile::checkCallFolder(StringRef folder) {
  if (fs::exists(folder) && !fs::is_directory(folder))
    return makeError("{0}: not a folder", folder);
  return llvm::Error::success();
}

llvm::Error tile::writeCallFiles(StringRef folder,
                                 ArrayRef<processor::Case> calls) {
  if (std::error_code code = fs::create_directories(folder))
    return makeError("{0}: {1}", folder, code.message());
  llvm::StringSet<> taken;
  for (const processor::Case &call : calls)
    if (llvm::Error error = writeFile(
            (folder + "/" + makeStem(call.note, taken) + ".json").str(),
            [&](llvm::raw_ostream &os) { processor::printCase(call, os); }))
      return error;
  return llvm::Error::success();
}
