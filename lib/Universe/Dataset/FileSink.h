//===- FileSink.h - Where the files of a run go -----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_FILESINK_H
#define TILE_LIB_UNIVERSE_DATASET_FILESINK_H

#include "tile/Universe/RunDirectory.h"

#include "llvm/ADT/FunctionExtras.h"

#include <deque>
#include <future>
#include <mutex>

namespace tile::universe {

/// Takes the files that a run makes: a RunWriter stores them, and a Comparison
/// checks the stored ones against them. Any thread may call.
class FileSink {
public:
  /// A subclass must `wait` before it is gone.
  virtual ~FileSink() = default;

  const RunDirectory &getDirectory() const { return directory; }

  virtual void writeText(StringRef name, StringRef text) = 0;
  void writeJson(StringRef name, const Json &value);
  virtual void writeNpy(StringRef name, const NpyHeader &header,
                        const NpzWriter::Producer &producer) = 0;
  void writeNpy(StringRef name, const NpyHeader &header, ArrayRef<char> data);
  void writeNpy(StringRef name, ArrayRef<int8_t> values);
  virtual void writeArrays(StringRef name, const NpzWriter &arrays) = 0;

  /// Writes beside the caller's work. `arrays` must own or outlive its data.
  void writeArraysLater(StringRef name, NpzWriter arrays);

  /// Writes a text that users may edit, unless it is there.
  virtual void writeUnlessPresent(StringRef name, StringRef text) = 0;

  /// Writes a file whose presence says that all earlier ones are complete.
  virtual void seal(StringRef name, std::string text) = 0;

  /// Takes a failure to make a file; a success is ignored.
  virtual void noteFailure(llvm::Error error) = 0;

  /// Returns the failure that should end the run, if there was one.
  virtual llvm::Error getError() = 0;

  /// Waits for the arrays that were to be written later.
  llvm::Error wait();

protected:
  explicit FileSink(RunDirectory directory) : directory(std::move(directory)) {}

  /// Writes beside the caller's work, if that may use another thread. What
  /// `write` throws becomes a failure.
  std::future<void> startWriting(llvm::unique_function<void()> write);

  const RunDirectory directory;

private:
  std::mutex queueing;
  std::deque<std::future<void>> pending;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_FILESINK_H
