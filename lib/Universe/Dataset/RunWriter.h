//===- RunWriter.h - Writes the files of a run ------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_RUNWRITER_H
#define TILE_LIB_UNIVERSE_DATASET_RUNWRITER_H

#include "tile/Universe/RunDirectory.h"

#include <deque>
#include <future>
#include <mutex>

namespace tile::universe {

/// Returns how to start work that may go on beside the caller's.
std::launch getLaunchPolicy();

/// Checks that `path` is absent, or a directory that holds at most what a run
/// leaves if it is stopped before its first file is in place.
llvm::Error checkIsUnused(StringRef path);

/// Holds a directory for one process. Files are made in resume/ and then moved
/// into place, so that a kill leaves nothing partial anywhere else.
///
/// The first failure sticks: later writes do nothing, and `getError` and `wait`
/// report it. A checkpoint therefore never lists a file that was not written.
class RunWriter {
public:
  /// With `isNew`, the directory must be unused, and is made if absent.
  static llvm::Expected<std::unique_ptr<RunWriter>> open(StringRef path,
                                                         bool isNew);
  ~RunWriter();

  const RunDirectory &getDirectory() const { return directory; }

  void writeText(StringRef name, StringRef text);
  void writeJson(StringRef name, const llvm::json::Value &value);
  void writeBytesAsNpy(StringRef name, ArrayRef<int8_t> values);
  void writeArrays(StringRef name, const NpzWriter &arrays);

  /// Writes beside the caller's work. `arrays` must own or outlive its data.
  void writeArraysLater(StringRef name, NpzWriter arrays);

  /// Removes a file, if it is there.
  void remove(StringRef name);

  llvm::Error getError();

  /// Waits until everything is written.
  llvm::Error wait();

  /// Waits, then lists every file in the manifest.
  llvm::Error writeManifest();

  /// Waits, then removes the run's own files from resume/, and that folder if
  /// it is then empty.
  llvm::Error finish();

private:
  RunWriter(RunDirectory directory, int lock)
      : directory(std::move(directory)), lock(lock) {}

  llvm::Error makeFolder(StringRef folder) const;
  void write(StringRef name, function_ref<llvm::Error(StringRef)> writeTo);
  llvm::Error writeAndMove(StringRef name,
                           function_ref<llvm::Error(StringRef)> writeTo);
  void noteFailure(llvm::Error error);

  RunDirectory directory;
  int lock;
  std::deque<std::future<void>> pending;
  std::mutex mutex;
  std::string failure;
  llvm::StringMap<std::string> digests;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_RUNWRITER_H
