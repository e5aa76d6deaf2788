//===- File.h - Reads files, and writes them whole or not at all -*- C++ -*-==//
//
// "-" is standard input or output. Errors start with the path.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_FILE_H
#define TILE_SUPPORT_FILE_H

#include "tile/Support/Error.h"
#include "tile/Support/LLVM.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tile {

/// Maps a file, or reads a pipe to its end. The bytes are aligned to 16 and
/// followed by a zero.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(StringRef path);

/// Reads a file with `parse`, whose result must not point into the bytes.
template <typename T>
llvm::Expected<T> parseFile(StringRef path,
                            llvm::Expected<T> (*parse)(StringRef)) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  llvm::Expected<T> result = parse((*file)->getBuffer());
  if (!result)
    return addContext(result.takeError(), path);
  return result;
}

/// Writes beside `path`, and takes its place only if all went well. A symbolic
/// link stays, and its target is replaced. What cannot be replaced, such as a
/// pipe, a device or /dev/stdout, is written directly.
llvm::Error tryWriteFile(StringRef path,
                         function_ref<llvm::Error(llvm::raw_ostream &)> write);

/// The same, for a `write` that cannot fail.
llvm::Error writeFile(StringRef path,
                      function_ref<void(llvm::raw_ostream &)> write);

/// From now on, a signal that ends the process removes unfinished files. This
/// installs signal handlers, so it is for tools and not for libraries.
void removeUnfinishedFilesOnSignal();

/// Checks, before any long work, that each of `outputs` can be made and is
/// neither another of them nor one of `inputs`, and that at most one of those
/// is standard input. Empty paths are ignored.
llvm::Error checkOutputPaths(ArrayRef<std::string> outputs,
                             ArrayRef<std::string> inputs);

/// Standard output, unless one of `outputs` goes there; then standard error.
llvm::raw_ostream &getSummaryStream(ArrayRef<std::string> outputs);

} // namespace tile

#endif // TILE_SUPPORT_FILE_H
