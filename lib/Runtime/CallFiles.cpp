//===- CallFiles.cpp - Writes recorded kernel calls to a folder -----------===//

#include "tile/Runtime/CallFiles.h"

#include "FileNames.h"

#include "tile/Support/File.h"
#include "tile/Support/OutputGroup.h"

using namespace tile;

llvm::Error tile::writeCallFiles(StringRef folder,
                                 ArrayRef<processor::Case> calls) {
  return OutputGroup::run([&](OutputGroup &group) -> llvm::Error {
    if (llvm::Error error = group.makeFolder(folder))
      return error;
    llvm::StringSet<> taken;
    for (const processor::Case &call : calls)
      if (llvm::Error error = writeFile(
              (folder + "/" + makeStem(call.note, taken) + ".json").str(),
              [&](llvm::raw_ostream &os) { processor::printCase(call, os); }))
        return error;
    return llvm::Error::success();
  });
}
