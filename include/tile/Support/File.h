//===- File.h - Files that appear whole or not at all -----------*- C++ -*-===//

#ifndef TILE_SUPPORT_FILE_H
#define TILE_SUPPORT_FILE_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace tile {

/// Writes a file through llvm::writeToOutput, so that "-" is standard output.
/// A failed write, as on a full disk, is an error here and leaves no file;
/// llvm::writeToOutput alone would end the process.
llvm::Error writeFile(StringRef path,
                      function_ref<void(llvm::raw_ostream &)> write);

/// Checks, before any long work, that each of `outputs` can be made and is
/// neither another of them nor one of `inputs`. Empty paths are ignored.
llvm::Error checkOutputPaths(ArrayRef<std::string> outputs,
                             ArrayRef<std::string> inputs);

} // namespace tile

#endif // TILE_SUPPORT_FILE_H
