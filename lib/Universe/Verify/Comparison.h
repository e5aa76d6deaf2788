//===- Comparison.h - Stored files against expected -------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_VERIFY_COMPARISON_H
#define TILE_LIB_UNIVERSE_VERIFY_COMPARISON_H

#include "Dataset/FileSink.h"

#include "llvm/ADT/StringSet.h"

namespace tile::universe {

/// Takes files as a run writes them, and lists how the stored ones differ.
class Comparison : public FileSink {
public:
  explicit Comparison(const RunDirectory &run) : FileSink(run) {}
  ~Comparison() override { llvm::consumeError(wait()); }

  /// JSON is compared as values, and any other text as it is.
  void writeText(StringRef name, StringRef text) override;
  using FileSink::writeNpy;
  void writeNpy(StringRef name, const NpyHeader &header,
                const NpzWriter::Producer &producer) override;
  void writeArrays(StringRef name, const NpzWriter &arrays) override;
  /// Of such texts only JSON is compared, and only if it is there.
  void writeUnlessPresent(StringRef name, StringRef text) override;
  void seal(StringRef name, std::string text) override;
  void noteFailure(llvm::Error error) override;
  llvm::Error getError() override;

  void fail(StringRef file, const llvm::Twine &problem);

  /// Compare some of a file's arrays, or some keys of the object at `path`.
  void compareSome(StringRef file, const NpzWriter &expected);
  void compareSome(StringRef file, StringRef path, const Json &stored,
                   const Json &expected);

  /// Returns whether the run has made `file` so far.
  bool isExpected(StringRef file);

  bool hasFailures();
  /// Waits, then returns the failures in the order of their files.
  std::vector<std::string> takeFailures();

  /// How far a double may be off, relative to itself or to 1. Unless that is 0,
  /// floats also get a few units in their last place.
  double tolerance = 0;
  /// Whether stored files may have arrays and keys that are not expected.
  bool allowsMore = false;
  /// Whether stored files may lack the keys that are exempt.
  bool allowsFewer = false;
  /// Whether `getError` reports a difference, so that the work ends early.
  bool stopsAtFailure = false;

  /// Picks timings and free text. `key` is an array, whose type and shape still
  /// count, or a path without indices, such as "observers.role".
  std::function<bool(StringRef file, StringRef key)> isExempt =
      [](StringRef, StringRef) { return false; };

  /// May change what a JSON file is expected to hold, given what it does hold.
  std::function<void(StringRef file, const Json &stored, Json &expected)>
      reconcile;

private:
  class JsonWalk;

  /// Hands `consumer` the stored array.
  using Reader = function_ref<llvm::Error(NpyConsumer consumer)>;
  void compareArray(StringRef place, const NpyHeader &header,
                    const NpzWriter::Producer &producer, bool isExempt,
                    Reader read);
  void compareArchive(StringRef file, const NpzWriter &expected, bool isPart);
  void expect(StringRef file);

  std::mutex mutex;
  llvm::StringSet<> expectedFiles;
  std::vector<std::string> failures;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_VERIFY_COMPARISON_H
